# What each job asks of a cluster. On one machine only `gpu_jobs` limits anything.


def needs(minutes=5, mem_mb=1000, gpu=False):
    """A rule's resources. A retry, which goes on from the cache, asks for twice as much."""

    def doubling(amount):
        def asked(wildcards, attempt):
            first = amount(wildcards) if callable(amount) else amount
            return max(1, round(first)) * 2 ** (attempt - 1)

        return asked

    on_gpu = {"gpu": 1, "gpu_jobs": 1} if gpu else {}
    return {"runtime": doubling(minutes), "mem_mb": doubling(mem_mb), **on_gpu}

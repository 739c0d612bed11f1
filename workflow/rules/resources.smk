# What each job asks of a cluster. On one machine only `gpu_jobs` limits anything.


def needs(minutes=5, mem_mb=1000, gpu=False):
    """A rule's resources; each argument is a value or a function of the wildcards.

    A retry, which goes on from the cache, asks for twice the time and memory.
    """

    def value(given, wildcards):
        return given(wildcards) if callable(given) else given

    def doubling(amount):
        return lambda wildcards, attempt: round(value(amount, wildcards)) * 2 ** (attempt - 1)

    def gpus(wildcards):
        return int(value(gpu, wildcards))

    return {"runtime": doubling(minutes), "mem_mb": doubling(mem_mb), "gpu": gpus, "gpu_jobs": gpus}

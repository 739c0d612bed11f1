from optverify.tasks.images.data.locations import cifar10_file, data_folder
from optverify.tasks.images.data.kinds import TORCHVISION

DATA = str(data_folder(SETTINGS, SETTINGS.cache))
# For requests to a cluster. A user's own set is taken to have as many images as CIFAR-10.
DATA_MB = 0 if SETTINGS.data == "digits" else 60_000 * 3 * SETTINGS.image_size**2 / 1e6


rule download_cifar10:
    output:
        cifar10_file(SETTINGS.cache),
    log:
        f"{LOGS}/download_cifar10.log",
    localrule: True  # compute nodes often have no way out to the internet
    params:
        # Snakemake leaves a parameter derived from the output untracked. That is right here: every
        # source must give the same bytes, so naming another is no reason to download again.
        source=lambda wildcards, output: SETTINGS.cifar10_archive,
    script:
        "../scripts/download_cifar10.py"


rule read_data:
    input:
        [cifar10_file(SETTINGS.cache)] if SETTINGS.data == "cifar10" else [],
    output:
        images=f"{DATA}/images.npz",
        summary=f"{DATA}/summary.json",
    log:
        f"{LOGS}/read_data.log",
    priority: 20
    localrule: SETTINGS.data.startswith(TORCHVISION) and "root" not in SETTINGS.data_settings
    resources:
        **needs(minutes=5 if SETTINGS.data == "digits" else 30, mem_mb=1000 + 3 * DATA_MB),
    params:
        data=lambda w: SETTINGS.data,  # in plain text, braces would be wildcards
        size=SETTINGS.image_size,
        results=SETTINGS.results,
        data_settings=lambda w: SETTINGS.data_settings,
    script:
        "../scripts/read_data.py"


rule data:
    input:
        rules.read_data.output,

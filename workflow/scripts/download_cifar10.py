from pathlib import Path

from optverify.jobs import logged
from optverify.tasks.images.data.sources import download_cifar10

with logged(snakemake.log[0]):
    download_cifar10(snakemake.params.source, Path(snakemake.output[0]))

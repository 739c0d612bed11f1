from pathlib import Path

from optverify.jobs import logged
from optverify.tasks.images.data.download import fetch

with logged(snakemake.log[0]):
    fetch(snakemake.params.source, Path(snakemake.output[0]))

from pathlib import Path

from optverify.data.download import fetch
from optverify.jobs import logged

with logged(snakemake.log[0]):
    fetch(snakemake.params.source, Path(snakemake.output[0]))

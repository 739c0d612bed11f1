from pathlib import Path

from optverify.jobs import logged
from optverify.tasks.streams.sources import prepare

with logged(snakemake.log[0]):
    prepare(*snakemake.params.source, Path(snakemake.output[0]))

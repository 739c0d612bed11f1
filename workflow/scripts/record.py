from pathlib import Path

from optverify.jobs import logged
from optverify.studies.stage2.tables import record

with logged(snakemake.log[0]):
    record(Path(snakemake.params.root), Path(snakemake.params.destination))

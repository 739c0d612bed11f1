from pathlib import Path

from optverify.jobs import logged
from optverify.studies.qmamba.tables import record

with logged(snakemake.log[0]):
    record(Path(snakemake.input.claims).parent, Path(snakemake.params.destination))

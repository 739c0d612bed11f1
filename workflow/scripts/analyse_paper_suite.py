from pathlib import Path

from optverify.jobs import logged
from optverify.studies.paper_suite.analysis import analyse

with logged(snakemake.log[0]):
    analyse(Path(snakemake.input.provenance).parent, Path(snakemake.output.claims).parent)

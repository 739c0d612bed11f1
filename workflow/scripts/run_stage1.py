from pathlib import Path

from optverify.jobs import logged
from optverify.studies.stage1.run import run_experiments, write_stage1
from optverify.studies.stage1.settings import Stage1Settings

with logged(snakemake.log[0]):
    tables = run_experiments(Stage1Settings(**snakemake.params.settings))
    write_stage1(tables, Path(snakemake.output.claims).parent)

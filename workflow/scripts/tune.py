from pathlib import Path

from optverify.jobs import logged
from optverify.studies.stage2.tuning import choose_settings

with logged(snakemake.log[0]):
    jobs = [Path(job) for job in snakemake.input]
    choose_settings(jobs, Path(snakemake.output.table), Path(snakemake.output.chosen))

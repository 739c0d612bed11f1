from pathlib import Path

from optverify.jobs import logged
from optverify.studies.stage2.execute import run_job
from optverify.studies.stage2.plan import Plan

with logged(snakemake.log[0]):
    plan = Plan.model_validate_json(snakemake.params.plan)
    data, cache = Path(snakemake.params.data), Path(snakemake.params.cache)
    run_job(plan, data, cache, Path(snakemake.output[0]))

from pathlib import Path

from optverify.jobs import logged
from optverify.studies.qmamba.execute import run_job
from optverify.studies.qmamba.plan import Plan
from optverify.studies.qmamba.settings import QMambaSettings

with logged(snakemake.log[0]):
    settings, device = snakemake.params.settings
    job = Plan(QMambaSettings.model_validate_json(settings), device).jobs[snakemake.wildcards.job]
    run_job(job, Path(snakemake.params.cache), Path(snakemake.output[0]))

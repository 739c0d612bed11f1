from pathlib import Path

from optverify.jobs import logged
from optverify.studies.qmamba.settings import QMambaSettings
from optverify.studies.qmamba.tables import gather

with logged(snakemake.log[0]):
    settings, device = snakemake.params.settings
    jobs, folder = [Path(job) for job in snakemake.input], Path(snakemake.wildcards.study)
    gather(jobs, QMambaSettings.model_validate_json(settings), device, folder)

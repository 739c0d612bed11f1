from pathlib import Path

from optverify.jobs import logged
from optverify.studies.paper_suite.settings import PaperSuiteSettings
from optverify.studies.paper_suite.tables import gather

with logged(snakemake.log[0]):
    settings = PaperSuiteSettings.model_validate_json(snakemake.params.settings)
    gather([Path(job) for job in snakemake.input], settings, Path(snakemake.wildcards.grid))

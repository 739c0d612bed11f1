from pathlib import Path

from optverify.config.resolve import Config
from optverify.jobs import logged
from optverify.studies.stage2.tables import gather

with logged(snakemake.log[0]):
    config = Config.model_validate_json(snakemake.params.config)
    root = Path(snakemake.output.provenance).parent
    gather([Path(job) for job in snakemake.input], config, Path(snakemake.params.data), root)

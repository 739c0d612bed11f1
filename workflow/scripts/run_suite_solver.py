from pathlib import Path

from optverify.jobs import logged
from optverify.storage.files import write_json
from optverify.studies.paper_suite.grid import run_grid

with logged(snakemake.log[0]):
    job, p = snakemake.wildcards, snakemake.params
    rows = run_grid(job.solver, int(job.n), dict(p.strides), p.channels, p.seeds, Path(p.cache))
    write_json(Path(snakemake.output[0]), rows)

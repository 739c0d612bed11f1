from pathlib import Path

from optverify.jobs import logged
from optverify.report.assemble import write_report

with logged(snakemake.log[0]):
    records = [Path(record) for record in snakemake.params.records]
    write_report(snakemake.params.preset, Path(snakemake.output[0]).parent, records)

import gc
from pathlib import Path

from optverify.jobs import logged
from optverify.studies.assemble import write_report

gc.disable()  # every figure lives to the end, and looking them over takes a fifth of the time
with logged(snakemake.log[0]):
    given = snakemake.params
    write_report(given.studies, given.preset, Path(snakemake.output[0]).parent, given.manual)

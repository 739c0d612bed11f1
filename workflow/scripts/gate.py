import logging
from pathlib import Path

from optverify.jobs import logged
from optverify.stats.claims import why_closed
from optverify.studies.stage2.gate import write_gate

with logged(snakemake.log[0]):
    gate = Path(snakemake.output[0])
    write_gate(Path(snakemake.input[0]), gate, stale=list(gate.parent.glob("stage2/*.*")))
    logging.getLogger("optverify").info(why_closed(gate) or "The mechanism holds; Stage 2 may run.")

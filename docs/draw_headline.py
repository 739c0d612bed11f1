"""Draws the README's figure from the recorded GPU run: python docs/draw_headline.py"""

from pathlib import Path

from optverify.studies.stage2.analysis import analyse
from optverify.studies.stage2.figures import paired_differences
from optverify.studies.stage2.study import Stage2

DOCS = Path(__file__).parent

tables, _ = analyse(Stage2.stored(DOCS.parent / "results" / "recorded" / "gpu", Path()))
claimed = tables["tests"].dropna(subset="claim").query("measure != 'catastrophic_updates'")
paired_differences(tables["differences"], claimed, 100).savefig(DOCS / "headline.png", dpi=130)

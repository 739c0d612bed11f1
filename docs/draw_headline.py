"""Draws the README's figure from the recorded GPU run: python docs/draw_headline.py"""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from optverify.studies.stage2.analysis import analyse
from optverify.studies.stage2.figures import paired_differences

DOCS = Path(__file__).parent

with TemporaryDirectory() as folder:
    analyse(DOCS.parent / "results" / "recorded" / "gpu", Path(folder))
    pairs, tests = (pd.read_csv(Path(folder, f"{name}.csv")) for name in ("differences", "tests"))
figure = paired_differences(pairs, tests)
figure.savefig(DOCS / "headline.png", dpi=130)

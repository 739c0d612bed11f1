import re
from html import unescape

import pandas as pd
import pytest

from optverify.studies.stage2 import figures as plots
from optverify.studies.stage2.measures import CATASTROPHIC, FINAL

NAMES = ["_private", "$x^$", r"a $\frac$ b", r"\$5 or $6", "<b>bold</b> & more"]
ROWS = pd.DataFrame(
    {"method": name, "measure": measure}
    for name in NAMES
    for measure in (FINAL, CATASTROPHIC, "updates")
).assign(scenario="monotone", trial=0, budget=1)
ROWS[["value", "mean", "low", "high", "accuracy", "best_accuracy"]] = 0.5


@pytest.mark.parametrize(
    "draw", [plots.accuracy_against_trials, plots.final_accuracy, plots.catastrophic_updates]
)
def test_a_users_name_is_drawn_as_it_was_typed(draw):
    images = "".join(draw(ROWS, ROWS).drawn())
    assert set(NAMES) <= set(map(unescape, re.findall(r">([^<]*)</text>", images)))


def test_users_methods_get_colours_of_their_own():
    lines = plots.accuracy_against_trials(ROWS, ROWS).axes[0].lines
    assert len({line.get_color() for line in lines}) == len(NAMES)

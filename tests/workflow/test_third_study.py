"""A study that is one folder and one line in the registry."""

import json

import pytest

pytestmark = pytest.mark.xdist_group("installed")

COINS = {
    "__init__.py": "",
    "study.py": """
from optverify.config.settings import Settings
from optverify.studies.base import Job, Paper, Study

class CoinSettings(Settings):
    bias: float = 0.5

class Coins(Study):
    settings_type = CoinSettings
    paper = Paper("Coins", "It says that a bent coin shows more heads.")
    raw_tables = ("throws",)

    def plan(self):
        return {"all": Job({"seeds": list(range(8)), "bias": self.settings.bias})}
""",
    "execute.py": """
import numpy as np

def run(study, work):
    heads = [np.random.default_rng(s).binomial(99, [work["bias"], 0.5]) for s in work["seeds"]]
    return {"throws": [{"difference": int(bent - fair)} for bent, fair in heads]}
""",
    "analysis.py": """
from optverify.stats.hypotheses import Hypothesis, judge, tabulate

H = Hypothesis("bent", "A bent coin shows more heads", "paper", "coins", "bent", ("fair",), "heads")

def analyse(study):
    pairs = study.table("throws").assign(scope="", measure="heads", method="bent", baseline="fair")
    return {}, [H.claim(judge(H, tabulate(pairs, "scope", [H])), "Eight seeds.")]
""",
    "section.py": """
from optverify.report.blocks import Section, Table

def section(study):
    table = Table("Throws", "", study.table("throws"), ("bent",))
    return Section("Throwing coins", "", study.claims(), [table])
""",
}


def test_a_third_study_runs_and_is_reported_with_no_other_edit(new_clone):
    clone = new_clone()
    (folder := clone.root / "src" / "optverify" / "studies" / "coins").mkdir()
    for name, text in COINS.items():
        (folder / name).write_text(text)
    line = '\n    "optverify.studies.coins.study:Coins",'
    clone.edit("optverify/studies/registry.py", "CLASSES = [", f"CLASSES = [{line}")
    assert "analyse_coins" in clone.run("--dry-run")

    clone.run(config=["studies=[coins]", "coins={bias: 0.8}"])
    (claim,) = json.loads((clone.out / "claims.json").read_bytes())
    assert (claim["id"], claim["verdict"]) == ("bent", "supported")
    report = (clone.out / "report.html").read_text("utf-8")
    assert "Coins holds." in report and "Throwing coins" in report and "TOBYQA" not in report

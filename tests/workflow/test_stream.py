import json
import re
from pathlib import Path

import numpy as np
import pandas as pd

MANUAL = (Path(__file__).parents[2] / "docs" / "streams.md").read_text("utf-8")


def test_the_manuals_study_runs_on_a_spreadsheets_file(new_clone):
    clone, rng = new_clone(), np.random.default_rng(0)
    price = rng.uniform(1, 9, 700).round(2)
    rows = {"Date": pd.date_range("2020", periods=700), "Price": price, "Sales": 90 / price}
    saved = {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y", "encoding": "utf-8-sig"}
    pd.DataFrame(rows)[::-1].to_csv(clone.root / "sales.csv", index=False, **saved)
    (clone.root / "study.yaml").write_text(re.findall(r"```yaml\n(.*?)```", MANUAL, re.S)[0])
    smaller = ["seeds=0..3", "trials=6", "seeds_per_job=4", "scenarios=[rolling]"]
    clone.run("--cores", "1", "--configfile", "study.yaml", config=smaller)

    scores = clone.table("scores")
    assert len(scores) == 8 and scores.unit.nunique() == 4 and (scores.later > 0).all()
    assert clone.table("trials").loss.min() < np.std(90 / price) / 2
    claims = json.loads((clone.out / "claims.json").read_text("utf-8"))
    assert len(claims) == 1 and "later" in claims[0]["evidence"]

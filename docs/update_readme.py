"""Writes the README's verdicts from the records: python docs/update_readme.py"""

import re
import tempfile
from pathlib import Path

from optverify.studies import chain, summary
from optverify.studies.registry import STUDIES, records

ROOT = Path(__file__).parents[1]
TABLE = re.compile(r"^\| Claim \| Verdict .*\n(\|.*\n)+", re.M)


def updated() -> str:
    with tempfile.TemporaryDirectory() as folder:
        found = records(ROOT / "results" / "recorded", Path(folder), Path(folder))
        studies = [study for study in found if not study.is_own]
        studies.sort(key=lambda study: list(STUDIES).index(study.name))
        for study in studies:
            chain.analyse(study)
        table = summary.markdown(studies)
    text, count = TABLE.subn(lambda _: table + "\n", (ROOT / "README.md").read_text("utf-8"))
    if count != 1:
        raise SystemExit("README.md needs exactly one table that begins | Claim | Verdict |")
    return text


if __name__ == "__main__":
    (ROOT / "README.md").write_text(updated(), "utf-8")

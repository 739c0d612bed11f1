import runpy
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_its_verdicts_are_those_of_the_records():
    updated = runpy.run_path(str(ROOT / "docs" / "update_readme.py"))["updated"]
    assert (ROOT / "README.md").read_text("utf-8") == updated(), "run docs/update_readme.py"

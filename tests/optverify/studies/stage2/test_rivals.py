import importlib
import re
import sys
from pathlib import Path

import numpy as np
import pytest

from optverify.config.files import user_settings
from optverify.errors import InputError
from optverify.report import page
from optverify.storage import fingerprint
from optverify.storage.provenance import read_provenance
from optverify.studies.stage2 import section as stage2
from optverify.studies.stage2.analysis import analyse
from optverify.studies.stage2.execute import run_job
from optverify.studies.stage2.plan import Plan, benchmark_plan, tuning_plan
from optverify.studies.stage2.tables import gather, read_table
from optverify.studies.stage2.tuning import choose_settings

MANUAL = (Path(__file__).parents[4] / "config" / "README.md").read_text("utf-8")
MODULE, SETTINGS = re.findall(
    r"```(?:python|yaml)\n(.*?)```", MANUAL.split("## Your own rival")[1], re.S
)[:2]
SUBCLASS = "from my_rival import *\nclass Odd(Climber):\n    "


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Saves files in the working folder, and forgets their old code as a new process would."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write(files):
        for name, text in files.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(text, "utf-8")
        for name in ("my_rival", "odd", "kit", "kit.search", "kit.steps"):
            sys.modules.pop(name, None)
        importlib.invalidate_caches()
        for cached in (fingerprint._read, fingerprint._path, fingerprint._spec):
            cached.cache_clear()
        fingerprint.code_fingerprint.cache_clear()

    write({"my_rival.py": MODULE, "rival.yaml": SETTINGS})
    yield write
    write({})


def rivals_run(config):
    plan = benchmark_plan(config, "primary", 0)
    return Plan.model_validate_json(plan.model_dump_json()).runs[-1]


@pytest.mark.filterwarnings("ignore:.*budget")
def test_the_manuals_rival_is_benchmarked_tuned_and_reported(write, configure, digits, tmp_path):
    settings = user_settings([Path("rival.yaml")], {})
    names = ["hill climber", "None", "../<b>$x^$</b>"]
    settings["rivals"] |= dict.fromkeys(names[1:], "my_rival.Climber")
    methods = ["tobyqa-trust-region", "random"]
    config = configure(**settings, methods=methods, scenarios=["monotone"], seeds=[0], trials=4)
    job, root = tmp_path / "job.json", tmp_path / "out"
    run_job(benchmark_plan(config, "primary", 0), digits, tmp_path / "cache", job)
    gather([job], config, digits, root)
    analyse(root, root / "stage2")

    assert list(read_table(root / "stage2" / "scores.csv").method) == methods + names
    tests = read_table(root / "stage2" / "tests.csv").set_index("baseline")
    assert set(tests.family[names]) == {"exploratory"} and tests.p_holm[names].isna().all()
    html = page.render("smoke", [stage2.section(root / "stage2", read_provenance(root))])
    for text in ("hill climber", "None", "../&lt;b&gt;$x^$&lt;/b&gt;"):
        assert re.search(f"<td[^>]*>{re.escape(text)}</td>", html)

    plan = tuning_plan(config, 1000)
    runs = [run for run in plan.runs if run.rival]
    run_job(plan.model_copy(update={"runs": runs}), digits, tmp_path / "cache", job)
    choose_settings([job], root / "grid.csv", root / "chosen.yaml")
    grid = read_table(root / "grid.csv")
    best = grid.settings[grid.validation_accuracy.idxmax()]
    tuned = configure(**user_settings([Path("rival.yaml"), root / "chosen.yaml"], {}))
    assert len(grid) == 4 and best == f'{{"step": {tuned.settings_of("hill climber")["step"]}}}'


def test_text_settings_get_their_types(write, configure):
    signature = "start, budget, seed, tag='a', name: str | None = None, **rest"
    write({"odd.py": f"{SUBCLASS}def __init__(self, {signature}): self.got = tag, name, rest"})
    given = {"tag": "no", "name": "7", "restart": "no", "rates": ["1e-3", "2", "inf"], "kind": "ei"}
    config = configure(rivals={"odd": "odd:Odd"}, method_settings={"odd": given})
    rest = {"restart": False, "rates": [0.001, 2, np.inf], "kind": "ei"}
    assert rivals_run(config).new_method(np.zeros(6), 3, 0).theirs.got == ("no", "7", rest)


def test_an_edit_to_any_code_that_it_imports_outdates_only_its_searches(write, configure):
    def codes(files):
        write(files)
        plan = benchmark_plan(configure(rivals={"kit": "kit.search:Odd"}), "primary", 0)
        return [run.code for run in plan.runs]

    lazy = f"{SUBCLASS}def recommend(self):\n        from . import steps\n"
    first = codes({"kit/__init__.py": "", "kit/search.py": lazy, "kit/steps.py": "SIZE = 1"})
    assert codes({"kit/steps.py": "SIZE = 1  # why", "kit/unused.py": "x = 1"}) == first
    edits = {
        "kit/steps.py": "SIZE = (",
        "kit/__init__.py": "x = 1",
        "my_rival.py": MODULE.replace("0.2", "0.4"),
    }
    found = [first, *(codes({name: text}) for name, text in edits.items())]
    assert len({each[-1] for each in found}) == 4 and len({tuple(each[:-1]) for each in found}) == 1


def test_an_edit_between_plan_and_search_is_refused(write, configure):
    run = rivals_run(configure(rivals={"mine": "my_rival:Climber"}))
    write({"my_rival.py": MODULE.replace("0.2", "0.4")})
    with pytest.raises(InputError, match="edited while the workflow ran"):
        run.new_method(np.zeros(6), 3, 0)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rivals": {"a": "my_rivl:Climber"}}, "No module named 'my_rivl'"),
        ({"rivals": {"a": "my_rival:Climbr"}}, "has no attribute 'Climbr'"),
        ({"rivals": {"a": "my_rival.py:Climber"}}, "write module:Class"),
        ({"rivals": {"a": "my_rival:np"}}, "is not a subclass of"),
        ({"rivals": {"a": "my_rival:Method"}}, "abstract"),
        ({"rivals": {"a": "odd:Odd"}}, r"importing it raised ZeroDivisionError.*odd.py, line 2"),
        ({"rivals": {"a": "random:Climber"}}, "random.py has the name of an installed module"),
        ({"rivals": {"random": "my_rival:Climber"}}, "a built-in method has this name"),
        ({"rivals": {"=1+1": "my_rival:Climber"}}, "a name is one line"),
        ({"method_settings": {"a": {"stp": 1}}}, "unexpected keyword argument 'stp'"),
        ({"tuning": {"grids": {"a": {"stp": [1]}}}}, "unexpected keyword argument 'stp'"),
    ],
)
def test_a_rival_that_cannot_be_made_is_one_error_in_the_config(write, configure, changes, message):
    write({"odd.py": "\n1 / 0", "random.py": MODULE})
    with pytest.raises(InputError, match=message) as error:
        configure(**{"rivals": {"a": "my_rival:Climber"}} | changes)
    assert len(str(error.value).splitlines()) == 2


@pytest.mark.parametrize("function", ["ask", "recommend"])
@pytest.mark.parametrize(
    ("body", "message"),
    [
        *(
            (f"return {bad}", "must return 6 numbers from 0 to 1")
            for bad in ("[0.5] * 5", "[1.1] * 6", "[np.nan] * 6", "None", "{'x': 1}")
        ),
        ("raise SystemExit(0)", r"raised SystemExit: 0 \(.*odd.py, line 3\)"),
    ],
)
def test_a_rival_that_misbehaves_is_named(write, configure, function, body, message):
    write({"odd.py": f"{SUBCLASS}def {function}(self, *_): {body}"})
    method = rivals_run(configure(rivals={"a": "odd:Odd"})).new_method(np.zeros(6), 3, 0)
    with pytest.raises(InputError, match=f"odd:Odd: {function} {message}"):
        method.tell(method.ask(0), 0, 1.0)
        method.recommend()

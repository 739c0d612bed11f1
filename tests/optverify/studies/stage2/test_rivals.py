import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from optverify.config.files import user_settings
from optverify.errors import InputError
from optverify.report import page
from optverify.studies.assemble import part_of
from optverify.studies.stage2.plan import Plan
from optverify.studies.stage2.section import section
from optverify.studies.tuning.study import Tuning

MANUAL = (Path(__file__).parents[4] / "config" / "README.md").read_text("utf-8")
MODULE, SETTINGS = re.findall(
    r"```(?:python|yaml)\n(.*?)```", MANUAL.split("## Your own rival")[1], re.S
)[:2]
SUBCLASS = "from my_rival import *\nclass Odd(Climber):\n    "


@pytest.fixture(autouse=True)
def saved(write):
    write({"my_rival.py": MODULE, "rival.yaml": SETTINGS})


def runs_of(study):
    return Plan(**study.jobs["primary-0"].work).runs


def rivals_method(run):
    return run.new_method(None, np.zeros(6), 3, 0)


@pytest.mark.filterwarnings("ignore:.*budget")
def test_the_manuals_rival_is_benchmarked_tuned_and_reported(configure, carry_out):
    settings = user_settings([Path("rival.yaml")], {})
    names = ["hill climber", "None", "../<b>$x^$</b>"]
    settings["rivals"] |= dict.fromkeys(names[1:], "my_rival.Climber")
    methods = ["tobyqa-trust-region", "random"]
    study = carry_out(configure(**settings, methods=methods, scenarios=["monotone"], trials=4))

    assert list(study.table("scores").method) == methods + names
    tests = study.table("tests").set_index(["method", "baseline"])
    rivals = tests.loc[[pair for name in names for pair in ((methods[0], name), (name, "random"))]]
    assert set(rivals.family) == {"exploratory"} and rivals.p_holm.isna().all()
    html = page.render("smoke", [part_of(replace(study, gate=None))], {"TOBYQA": ""})
    for text in ("hill climber", "None", "../&lt;b&gt;$x^$&lt;/b&gt;"):
        assert re.search(f"<td[^>]*>{re.escape(text)}</td>", html)

    tuning = Tuning.configured(configure(**settings, methods=[], trials=4).settings)
    grid = carry_out(tuning, analyse=False).table("grid")
    best = grid.settings[grid.validation_accuracy.idxmax()]
    tuned = configure(**user_settings([Path("rival.yaml"), tuning.root / "chosen.yaml"], {}))
    step = tuned.settings.settings_of("hill climber")["step"]
    assert len(grid) == 4 and best == f'{{"step": {step}}}'


@pytest.mark.parametrize("compare", [[], [{"method": "mine", "against": ["random"]}]])
def test_a_rival_is_tested_with_no_method_of_ours_in_the_run(configure, carry_out, compare):
    rivals = {"mine": "my_rival:Climber"}
    study = configure(rivals=rivals, methods=["random"], scenarios=["monotone"], compare=compare)
    (test,) = carry_out(study).table("tests").itertuples()
    assert (test.method, test.baseline, test.measure) == ("mine", "random", "test_accuracy")
    judged = [claim.id for claim in section(study).claims if claim.verdict != "not run"]
    assert judged == ["mine-beats-random"] * len(compare)


def test_text_settings_get_their_types(write, configure):
    signature = "start, budget, seed, tag='a', name: str | None = None, **rest"
    write({"odd.py": f"{SUBCLASS}def __init__(self, {signature}): self.got = tag, name, rest"})
    given = {"tag": "no", "name": "7", "restart": "no", "rates": ["1e-3", "2", "inf"], "kind": "ei"}
    config = configure(rivals={"odd": "odd:Odd"}, method_settings={"odd": given})
    rest = {"restart": False, "rates": [0.001, 2, np.inf], "kind": "ei"}
    assert rivals_method(runs_of(config)[-1]).theirs.got == ("no", "7", rest)


def test_an_edit_to_any_code_that_it_imports_outdates_only_its_searches(write, configure):
    def codes(files):
        write(files)
        return [run.code for run in runs_of(configure(rivals={"kit": "kit.search:Odd"}))]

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
    run = runs_of(configure(rivals={"mine": "my_rival:Climber"}))[-1]
    write({"my_rival.py": MODULE.replace("0.2", "0.4")})
    with pytest.raises(InputError, match="edited while the workflow ran"):
        rivals_method(run)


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
    method = rivals_method(runs_of(configure(rivals={"a": "odd:Odd"}))[-1])
    with pytest.raises(InputError, match=f"odd:Odd: {function} {message}"):
        method.tell(method.ask(0), 0, 1.0)
        method.recommend()

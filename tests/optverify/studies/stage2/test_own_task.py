"""Users' tasks, from the config to the claims, with the chain of rules played in this process."""

from pathlib import Path

import numpy as np
import pytest

from optverify.errors import InputError
from optverify.methods.cube import Cube
from optverify.studies import chain
from optverify.studies.assemble import part_of
from optverify.studies.stage2.plan import Run
from optverify.studies.stage2.replay import replay
from optverify.studies.stage2.study import Stage2
from optverify.studies.tuning.study import Tuning
from optverify.tasks import own
from tobyqa import Choice, Float

BOWL = """\
import math, numpy as np, tobyqa
from optverify.methods.base import Method
from optverify.tasks import Task

def called(what):
    with open("calls", "a") as calls:
        calls.write(what)

class Bowl(Task):
    space = {"x": tobyqa.Float(0, 1)}
    def observe(self, params, trial):
        called("o")
        return (params["x"] - 0.7) ** 2
    def score(self, params):
        return (params["x"] - 0.7) ** 2

class Knows(Method):
    def ask(self, time):
        return np.full(len(self.start), 0.7)

class Mine(Bowl):
"""
MIXED = """
    space = {
        "method": tobyqa.Choice([math.sin, math.cos, None]),
        "x": tobyqa.Float(0.1, 1, log=True, when={"method": [math.sin]}),
        "pinned": tobyqa.Float(3, 3),
        "width": tobyqa.Int(16, 64, step=16),
        "batch": tobyqa.Ordered([2, 4, 8]),
    }
    def observe(self, params, trial):
        assert ("x" in params) == (params["method"] is math.sin) and params["pinned"] == 3
        assert params["width"] % 16 == 0 and params["batch"] in (2, 4, 8)
        return params.get("x", 1) + params["width"] / 64
    def score(self, params):
        return self.observe(params, 0)
"""
pytestmark = pytest.mark.filterwarnings("ignore:.*budget")


@pytest.fixture
def mine(write, configure):
    def mine(body="    pass", **changes):
        write({"mine.py": BOWL + body})
        return configure(**{"task": "mine:Mine", "checkpoints": []} | changes)

    return mine


def calls():
    count = len(Path("calls").read_text()) if Path("calls").exists() else 0
    Path("calls").write_text("")
    return count


def test_a_users_method_gets_verdicts_of_its_own(mine, carry_out):
    study = mine(seeds="0..16", methods=["random"], rivals={"knows": "mine:Knows"})
    (claim,) = carry_out(study).claims()
    assert (claim.id, claim.verdict, claim.owner) == ("knows-beats-random", "supported", "user")
    scores = study.table("scores")
    assert len(study.jobs) == 9 and np.allclose(scores.score, (scores.x - 0.7) ** 2)
    assert study.settings.studies == ["stage2"] and study.gate is None


def test_one_method_alone_has_a_report_and_no_claim(mine, carry_out):
    section = part_of(carry_out(mine(methods=["random"])))[1]
    assert not section.claims and "qmamba" not in section.blocks[-1].text


def test_every_method_works_on_a_mixed_space(mine, carry_out):
    methods = ["tobyqa", "tobyqa-trust-region", "random", "optuna-tpe", "quadratic-dfo"]
    study = mine(MIXED, methods=methods, trials=12, rivals={"knows": "mine:Knows"})
    trials = carry_out(study).table("trials")
    assert not trials.failed.any() and list(trials.method.unique()) == [*methods, "knows"]
    assert set(trials.param_method.dropna()) == {"sin", "cos"}
    assert trials.x.notna().equals(trials.param_method == "sin")
    assert len(trials[trials.trial == 0].query("method != 'knows'").drop_duplicates("width")) == 1


def test_our_methods_get_the_real_space_and_no_axis_for_a_pinned_parameter(mine):
    space = {"kind": Choice(["a", "b", "c"]), "pinned": Float(1, 1), "x": Float(0, 2)}
    cube, config = Cube(space), mine().settings
    ours, optuna = (
        Run.of(config, "main", name).new_method(cube, np.array([0.5, 0.25]), 30, 0)
        for name in ("tobyqa", "optuna-tpe")
    )
    assert ours.optimizer.ask().params == {"kind": "b", "pinned": 1, "x": 0.5}
    assert cube.params(optuna.ask(0)) == {"kind": "b", "pinned": 1, "x": 0.5}
    assert list(optuna.space["x0"].choices) == [0, 1, 2]


@pytest.mark.parametrize("failure", ["return math.nan", "return -math.inf", "1 / 0"])
def test_a_failure_is_a_failed_trial_and_a_failed_answer_is_the_worst(mine, carry_out, failure):
    body = f"""
    def observe(self, params, trial):
        if trial % 2: {failure}
        return -params["x"]
    def score(self, params):
        if params["x"] == 0.7: {failure}
        return params["x"]"""
    study = carry_out(mine(body, seeds="0..7", methods=["random"], rivals={"knows": "mine:Knows"}))
    trials, (claim,) = study.table("trials"), study.claims()
    assert trials.failed.equals(trials.trial % 2 == 1) and trials.loss.isna().equals(trials.failed)
    assert claim.verdict == "refuted" and "8 of the answers had no score" in claim.evidence


@pytest.mark.parametrize(
    ("body", "changes", "message"),
    [
        ("    pass", {"task": "mine:Min"}, "has no attribute 'Min'"),
        ("    pass", {"task": "mine:Knows"}, "is not a subclass of optverify.tasks"),
        ("    pass\nclass Half(Task): space = {}", {"task": "mine:Half"}, "abstract.*observe"),
        ("    pass", {"task_settings": {"nois": "1"}}, "unexpected keyword argument 'nois'"),
        ("    space = {'x': (0, 1)}", {}, "space: 'x' is .0, 1.; declare it as tobyqa.Float"),
        ("    space = {'x': tobyqa.Float(1, 1)}", {}, "every parameter is pinned"),
        ("    def __init__(self, seed): pass", {}, r"must call super\(\).__init__\(seed\)"),
        ("    def __init__(self, seed): open('absent')", {}, r"absent.*mine.py, line 22"),
        ("    def observe(self, params): pass", {}, r"observe\(self, params, trial\)"),
        ("    scenarios = 'calm'", {}, "scenarios must be a tuple"),
        ("    def", {}, "importing it raised SyntaxError"),
    ],
)
def test_a_mistake_is_named_before_any_job(mine, body, changes, message):
    with pytest.raises(InputError, match=message):
        mine(body, **changes)
    assert not calls()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("def observe(self, p, t): return p['y']", r"raised KeyError: 'y' \(.*mine.py, line 22"),
        ("def observe(self, p, t): raise ValueError('no')", "Every trial.*ValueError: no"),
        ("def observe(self, p, t): pass", "must return a number.*returned None"),
        ("def observe(self, p, t): return '1'", "must return a number.*returned '1'"),
        ("def observe(self, p, t): return {'error': 1}", "without `loss`"),
        ("def score(self, p): return {'seed': 1}", "may not name a value 'seed'"),
        ("def score(self, p): raise ValueError('no')", "No answer has a score.*ValueError: no"),
        ("def score(self, p): return math.nan", "No answer has a finite score"),
        ("def time(self, t): return 'noon'", "time must return a number"),
    ],
)
def test_a_mistake_in_a_job_is_one_error(mine, carry_out, body, message):
    with pytest.raises(InputError, match=message):
        carry_out(mine(f"    {body}"))


def test_only_a_change_of_code_settings_or_data_repeats_a_search(mine, carry_out):
    body = """
    def __init__(self, seed, depth=1):
        super().__init__(seed)
        self.table = open("table.txt").read()"""
    counts = []
    for table, edit, changes in [
        ("a", "", {}),
        ("a", "  # a comment", {"seeds_per_job": 5}),
        ("a", "", {"seeds": [0, 1]}),
        ("a", " * 2", {}),
        ("a", "", {"task_settings": {"depth": "2"}}),
        ("bb", "", {}),
    ]:
        if not Path("table.txt").exists() or Path("table.txt").read_text() != table:
            Path("table.txt").write_text(table)
        carry_out(mine(body + edit, methods=["random"], **changes), analyse=False)
        counts.append(calls())
    assert counts == [6, 0, 6, 6, 6, 6]


@pytest.mark.parametrize(("state", "made"), [("pass", 6), ("self.level = trial", 12)])
def test_costly_trials_are_shared_unless_the_task_has_a_state(
    mine, carry_out, monkeypatch, state, made
):
    monkeypatch.setattr(own, "WORTH_KEEPING_SECONDS", -1)
    body = (
        f"    def observe(self, params, trial):\n        {state}\n        return called('o') or 1"
    )
    carry_out(mine(body), analyse=False)  # random and start try the same points
    assert calls() == made


def test_scenarios_scores_units_and_subsets(mine, carry_out):
    body = """
    scenarios = ("calm", "rough")
    def score(self, params):
        loss = super().score(params)
        return {"later": loss, "now": -loss * (1 + (self.context.scenario == "rough"))}
    def independent_unit(self):
        return f"table {self.seed // 2}" """
    usual = {"method": "knows", "against": ["start"]}
    study = mine(
        body,
        seeds="0..15",
        methods=["start"],
        rivals={"knows": "mine:Knows"},
        subsets=[{"methods": ["start"], "scenarios": ["rough"], "seeds": 4}],
        compare=[usual, usual | {"measure": "now"}, usual | {"scenario": "rough"}],
    )
    claims = {claim.id: claim.verdict for claim in carry_out(study).claims()}
    assert claims == {
        "knows-beats-start": "supported",
        "knows-beats-start-by-now": "refuted",
        "knows-beats-start-on-rough": "inconclusive",
    }
    assert study.table("tests").pairs.tolist() == [8, 8, 2, 2]
    assert {name for block in part_of(study)[1].blocks for name in block.claims} == set(claims)


def test_it_is_tuned_by_its_score(mine, carry_out):
    body = """    pass
class Fixed(Method):
    def __init__(self, start, budget, seed, at=0):
        super().__init__(start, budget, seed)
        self.at = at
    def ask(self, time): return [self.at]"""
    grids = {"grids": {"fixed": {"at": [0.1, 0.6, 0.9]}}}
    tuning = Tuning.configured(mine(body, rivals={"fixed": "mine:Fixed"}, tuning=grids).settings)
    carry_out(tuning, analyse=False)
    assert "fixed: {at: 0.6}" in (tuning.root / "chosen.yaml").read_text()


def test_its_record_is_analysed_without_its_code_and_replayed_with_it(mine, carry_out, write):
    study = carry_out(mine(seeds="0..9", rivals={"knows": "mine:Knows"}))
    chain.record(study, Path("record"))
    record = Stage2.stored(Path("record"), study.cache, Path("again"))
    assert replay(record) == dict.fromkeys(["random", "start", "knows", "the task"], True)
    write({"mine.py": BOWL.replace("0.7", "0.6") + "    pass"})
    assert [part for part, same in replay(record).items() if not same] == ["knows", "the task"]
    Path("mine.py").unlink()
    write({})
    assert set(replay(record).values()) == {None}
    chain.analyse(record)
    assert record.claims() == study.claims()

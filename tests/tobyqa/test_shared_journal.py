"""Many workers on one journal, and the saved state that spares them a replay."""

import dataclasses
import itertools
import math
import multiprocessing
import os
import pickle
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import numpy as np
import pytest

from tobyqa import Choice, Float, JournalError, Optimizer, trial_log
from tobyqa.journal import replay, state
from tobyqa.search import Search
from tobyqa.vector_space import VectorSpace

SQUARE = {"a": Float(0, 1), "b": Float(0, 1)}
FORK = multiprocessing.get_context("fork")


def bowl(p):
    return (p["a"] - 0.3) ** 2 + (p["b"] - 0.6) ** 2


@pytest.fixture
def path(tmp_path):
    return tmp_path / "study.jsonl"


def reopen(path, budget=60, seed=0):
    return Optimizer(SQUARE, budget, seed, journal=path, rules="trust-region")


def test_a_trial_is_handed_out_again_only_once_its_worker_is_dead(path):
    ours, theirs = FORK.Pipe()

    def work():
        opt = reopen(path)
        trial = opt.ask()
        path.read_bytes()  # closing a handle frees a process's POSIX locks on that file
        theirs.send(trial)
        time.sleep(60)

    worker = FORK.Process(target=work, daemon=True)
    worker.start()
    lost, opt = ours.recv(), reopen(path)
    assert (opt.ask().number, opt.remaining) == (1, 58)
    worker.kill()
    worker.join()
    assert opt.remaining == 59 and opt.ask() == lost and opt.ask().number == 2


def test_processes_that_are_killed_lose_and_double_nothing(path, tmp_path):
    def work(fatal):
        def objective(params):
            if len(calls) == fatal:
                os.kill(os.getpid(), signal.SIGKILL)
            calls.append(params)
            with (tmp_path / "calls").open("a") as file:
                print(params, file=file)
            return bowl(params)

        calls = []
        reopen(path, seed=None).run(objective)

    for fates in ([0, 3, 5, 9], [2, None, None]):
        workers = [FORK.Process(target=work, args=[fatal]) for fatal in fates]
        for act in (FORK.Process.start, FORK.Process.join):
            list(map(act, workers))
    work(None)  # for a trial whose worker died after the others had ended
    trials = reopen(path).trials
    assert sorted(t.number for t in trials) == list(range(60))
    assert sorted(str(t.params) for t in trials) == sorted(
        (tmp_path / "calls").read_text().splitlines()
    )
    assert all(t.value == bowl(t.params) for t in trials) and '"setup"' not in path.read_text()


def test_optimizers_in_turn_make_the_run_that_one_would(path):
    alone, pair = reopen(None), [reopen(path), reopen(path)]
    for i in range(12):
        trials = [pair[0].ask(), pair[1].ask()]
        assert trials == [alone.ask(), alone.ask()]
        for trial in trials:
            for opt in (alone, pair[i % 2]):
                opt.tell(trial, bowl(trial.params))
    assert pair[0].recommend() == alone.recommend()


def test_another_thread_that_opens_the_journal_leaves_a_living_trial_alone(path):
    opt = reopen(path)
    opt.ask()
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(lambda: reopen(path).ask().number).result() == 1


@pytest.mark.parametrize("stored", [True, False])
def test_a_lease_outlives_its_optimizer_until_it_ends(path, monkeypatch, stored):
    opt = reopen(path if stored else None)
    forever, hour = opt.ask(lease=math.inf), opt.ask(lease=3600)
    opt.close()
    opt = reopen(path) if stored else opt
    assert opt.ask().number == 2
    monkeypatch.setattr(time, "time", lambda later=time.time() + 3601: later)  # noqa: B008
    assert opt.ask() == hour and opt.ask().number == 3
    opt.release(forever)
    assert opt.ask() == forever


def test_a_journal_that_is_deleted_or_replaced_is_noticed(path):
    opt = reopen(path)
    trial = opt.ask()
    path.unlink()
    with pytest.raises(JournalError, match="no journal"):
        opt.tell(trial, 1.0)
    reopen(path, seed=1).ask()
    with pytest.raises(JournalError, match="replaced"):
        opt.tell(trial, 1.0)


@pytest.fixture
def proposals(monkeypatch):
    """Lists the trials that are proposed, each of which seems to take as long as a save."""
    made, propose = [], Search.propose
    monkeypatch.setattr(replay, "thread_time", itertools.count().__next__)
    monkeypatch.setattr(Search, "propose", lambda self, n: made.append(n) or propose(self, n))
    return made


@pytest.mark.parametrize(
    "kind", ["adaptive", "trust-region", "cubic", "unbounded", "mixed", "track"]
)
def test_a_saved_state_spares_the_replay_and_goes_on_exactly(path, proposals, kind):
    space, rules = VectorSpace(np.zeros(2), [(-1, 1)] * 2, 1.0), kind
    if kind in ("cubic", "unbounded"):
        space = VectorSpace(np.zeros(2), None, 1.0)
    if kind in ("unbounded", "mixed", "track"):
        rules = "adaptive"
    options = {"rules": rules, "goal": "track" if kind == "track" else "final"}
    if kind == "mixed":
        space = {"x": Choice([(0, 0), (1, 0), (2, 1)]), "y": Float(0, 1, when={"x": (1, 0)})}

    def advance(opt, count):
        for _ in range(count):
            number = opt.ask().number  # one is always pending
            for trial in opt.pending[:-1]:
                value = np.sum(np.cos(np.add(trial.params["x"], 2))) + trial.params.get("y", 0)
                limits = {"sum": np.sum(trial.params["x"]) - 1.5}
                limits = limits if kind == "mixed" and opt.rules.takes_constraints else None
                opt.tell(trial, value + 0.01 * number, constraints=limits)
        return opt

    steps = 6 if kind in ("mixed", "track") else 30
    unbroken = advance(Optimizer(space, 4 * steps, journal=None, **options), 4 * steps)
    for session in range(4):
        proposals.clear()
        with Optimizer(space, 4 * steps, journal=path, **options) as opt:
            assert len(proposals) <= 1
            if session:
                assert opt.pending == [opt.ask()]
            advance(opt, steps)
    assert repr([opt.space.dump(t.params) for t in opt.trials]) == repr(
        [opt.space.dump(t.params) for t in unbroken.trials]
    )
    assert opt.summary().value == unbroken.summary().value


def test_a_state_gives_todays_objects_and_survives_a_long_history(path, proposals, monkeypatch):
    def opened(small, name=path):
        space = {
            "c": Choice({"f": min, "n": small, "t": (1, 2)}),
            "x": Float(0, 1, when={"c": "f"}),
        }
        return Optimizer(space, 40, journal=name, rules="trust-region")

    monkeypatch.setattr(trial_log, "BLOCK", 4)
    with opened(1) as opt:
        for day in range(30):
            trial = opt.ask()
            opt.tell(trial, trial.params.get("x", 2), datetime(2025, 1, 1 + day, tzinfo=UTC))
        opt.ask(lease=math.inf)
        opt.add({"c": "gone"}, 5.0, datetime(2025, 2, 1, tzinfo=UTC))
    proposals.clear()
    again = opened(1)
    assert not proposals and (again.trials, again.pending) == (opt.trials, opt.pending)
    assert again.recommend()["c"] is min and again.remaining == 9
    assert {trial.params["c"] for trial in opened(7).trials} == {min, 7, (1, 2), "gone"}
    with path.open("a") as file:
        print("nonsense", file=file)
    with pytest.raises(JournalError, match="line 64 "):
        opened(1)


def test_a_result_that_is_mended_by_hand_outdates_the_state(path, proposals):
    with reopen(path, 60) as opt:
        opt.run(bowl)
    path.write_text(path.read_text().replace('"value": 0.05', '"value": 0.07', 1))
    assert reopen(path).trials[0].value == pytest.approx(opt.trials[0].value + 0.02)


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize("fault", ["journal", "code", "torn", "flipped", "not data"])
def test_a_state_that_is_not_this_studys_is_ignored(path, proposals, monkeypatch, fault):
    other, saved = path.with_name("other"), path.with_name("study.jsonl.state")
    for each, objective in ((path, bowl), (other, lambda p: p["a"])):
        with reopen(each, 20) as opt:
            opt.run(objective)
    expected, content = reopen(path, 21).recommend(), saved.read_bytes()
    if fault == "code":
        monkeypatch.setattr(state, "code_digest", lambda: b"newer")
    faulty = {
        "journal": path.with_name("other.state").read_bytes(),
        "torn": content[:-9],
        "flipped": content[:200] + bytes([content[200] ^ 1]) + content[201:],
    }
    saved.write_bytes(faulty.get(fault, content))
    if fault == "not data":
        file, search = state.StateFile(path), pickle.dumps(Touch(path.with_name("touched")))
        file.save(dataclasses.replace(file.load(), search=search))
    proposals.clear()
    assert reopen(path, 21).recommend() == expected
    assert proposals == list(range(20)) and not path.with_name("touched").exists()

import numpy as np
import pytest
import torch

import qmamba
from qmamba import dataset, selection
from qmamba.controls import ConstantControl, RandomControl
from qmamba.problems import bbob
from qmamba.selection import Training, best_checkpoint, evaluate
from qmamba.snapshots import Snapshot
from qmamba.stages import Setup, collect, train_offline, train_online

TINY = {"generations": 3, "teacher_episodes": 8, "trajectories": 12, "updates": 5}


class Bowl:
    def __init__(self, centre=1):
        self.centre = centre

    def __call__(self, points):
        return ((points - self.centre) ** 2).sum(axis=1) - 7

    def problems(self):
        return [qmamba.Problem("bowl", 3, self)]


def same(first, second):
    pairs = zip(first.state_dict().values(), second.state_dict().values(), strict=True)
    return all(torch.equal(*pair) for pair in pairs)


def killed(work, monkeypatch, after):
    """Runs `work` with a snapshot at every step, and stops it at the one numbered `after`.

    Returns its result, or None if it was stopped, and the number of snapshots.
    """
    write, written = Snapshot.write, []

    def counted(snapshot, state):
        write(snapshot, state)
        written.append(state)
        if len(written) == after:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(selection, "SECONDS_BETWEEN_SNAPSHOTS", 0)
        patch.setattr(dataset, "EPISODES_AT_ONCE", 4)
        patch.setattr(Snapshot, "write", counted)
        try:
            return work(), len(written)
        except KeyboardInterrupt:
            return None, len(written)


def resumed(work, monkeypatch, every):
    """The result of `work` when it is killed again and again, and its steps in all."""
    result, total = None, 0
    while result is None:
        result, steps = killed(work, monkeypatch, every)
        total += steps
        assert total < 200, "it starts anew each time"
    return result, total


@pytest.mark.parametrize("method", ["lde", "gleet", "constant", "q-mamba", "qt"])
def test_a_stage_resumes_exactly_and_repeats_no_step(method, tmp_path, monkeypatch):
    setup = Setup("alg0", 3, 0, 2, 1, Bowl().problems(), Bowl().problems())
    data = collect(setup, [RandomControl("alg0")], 5, name="random")

    def work(folder=None):
        if method in ("q-mamba", "qt"):
            return train_offline(setup, method, data, updates=7, batch_size=2, folder=folder)
        return train_online(setup, method, episodes=48, folder=folder)

    whole, steps = killed(work, monkeypatch, None)
    pieced, total = resumed(lambda: work(tmp_path), monkeypatch, 2)
    assert same(whole.controller, pieced.controller)
    assert (pieced.scores, total) == (whole.scores, steps)


def test_train_resumes_by_default_needs_no_optimum_and_cleans_up(cache_folder, monkeypatch):
    def work():
        return qmamba.train("alg1", Bowl().problems(), **TINY)

    whole, steps = killed(work, monkeypatch, None)
    pieced, total = resumed(work, monkeypatch, 16)
    assert same(whole, pieced)
    assert total == steps > 32
    assert not list(cache_folder.iterdir())


def test_an_edited_function_does_not_resume(tmp_path, monkeypatch):
    for centre in 1, 1, 1.001:
        problems = Bowl(centre).problems()
        killed(lambda p=problems: qmamba.train("alg0", p, folder=tmp_path, **TINY), monkeypatch, 1)
    assert len(list(tmp_path.iterdir())) == 2


def test_a_snapshot_serves_only_its_own_inputs_and_only_if_whole(tmp_path):
    data = np.zeros(5000)
    Snapshot(tmp_path, "lde", data).write({"done": 3})
    assert Snapshot(tmp_path, "lde", data).read() == {"done": 3}
    assert Snapshot(tmp_path, "lde", data + np.eye(1, 5000, 2500)[0]).read() is None
    (path,) = tmp_path.iterdir()
    with pytest.warns(UserWarning, match="cannot resume"):
        Snapshot(path / "no folder", "lde").write({"done": 3})
    path.write_bytes(path.read_bytes()[:-64] + bytes(64))
    assert Snapshot(tmp_path, "lde", data).read() is None


@pytest.mark.parametrize("problem", [bbob(14), *Bowl().problems()])
def test_the_best_checkpoint_is_kept_though_training_goes_on(problem):
    live, good = ConstantControl("alg0"), [10, 5, 15]

    def steps(done):
        for bins in [0, 0, 0], good, [0, 0, 0]:
            live.bins[:] = torch.tensor(bins)
            yield True

    chosen = best_checkpoint(Training(steps, lambda: live, {}), [problem], [0, 1], 10)
    assert chosen.controller.bins.tolist() == good
    assert np.argmax(chosen.scores) == 1
    if problem.optimum is not None:
        perf = evaluate(chosen.controller, [problem], [0, 1], 10).perf.mean()
        assert chosen.scores[1] == pytest.approx(perf)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"updates": 1e3}, "updates must be"),
        ({"problems": [Bowl()]}, r"qmamba\.Problem"),
        ({"problems": [qmamba.Problem("f", 2, lambda x: np.nan * x[:, 0])]}, "no finite cost"),
        ({"problems": [qmamba.Problem("f", 2, lambda x: 0 * x[:, 0], 0)]}, "too easy"),
    ],
)
def test_what_cannot_be_trained_is_refused_at_once(arguments, message):
    with pytest.raises(ValueError, match=message):
        qmamba.train(**arguments)

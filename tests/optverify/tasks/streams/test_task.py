import hashlib
import lzma
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import numpy as np
import pandas as pd
import pytest

from optverify.config.resolve import resolve
from optverify.errors import InputError
from optverify.tasks.base import Context
from optverify.tasks.streams import sources
from optverify.tasks.streams.learners import Learner
from optverify.tasks.streams.public import PUBLIC, Public
from optverify.tasks.streams.table import load_table
from optverify.tasks.streams.task import StreamTask
from tobyqa.space import NamedSpace

PRESETS = Path(__file__).parents[4] / "config" / "presets"


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    load_table.cache_clear()


def frame(rows=600, classes=0, seed=0, tied=1):
    rng = np.random.default_rng(seed)
    x, shop = rng.normal(size=rows), rng.choice(["a", "b", "c"], rows)
    y = 3 * x + 2 * (shop == "a") + rng.normal(0, 0.1, rows)
    y = np.array(list("pqr"))[np.digitize(y, [0, 2][: classes - 1])] if classes else y
    gappy = np.where(rng.random(rows) < 0.2, np.nan, rng.normal(size=rows))
    return pd.DataFrame(
        {"t": np.arange(rows) // tied, "x": x, "gappy": gappy, "shop": shop, "y": y}
    )


def task_on(rows, seed=0, scenario="rolling", trials=30, **changes):
    if rows is not None:
        rows.to_csv("mine.csv", index=False)
        changes = {"table": "mine.csv", "target": "y", "time": "t"} | changes
    context = Context(trials, scenario, cache=Path("cache"))
    context = replace(context, inputs=StreamTask.job_needs(context, changes).inputs)
    task = StreamTask.in_context(context, seed, changes)
    if not (output := context.cache / context.inputs[task.place]).exists():
        sources.prepare(task.name, task.settings, output)
    return task


def point(task, share=0.5):
    return NamedSpace(task.space).from_unit(np.full(len(task.space), share))


def spied(task):
    """What the learner is given at each training. It predicts the mean, or even chances."""
    given = []

    def predict(params, x, y, classes, test, seed):
        given.append((x, y, test))
        return np.full((len(test), classes), 1 / classes) if classes else np.zeros(len(test))

    task.learner = Learner(task.learner.space, predict)
    return given


@pytest.mark.parametrize(("classes", "tied"), [(0, 1), (3, 1), (0, 7)])
def test_no_row_from_the_future_reaches_a_training_or_a_feature(classes, tied):
    def seen(rows):
        task = task_on(rows.sample(frac=1, random_state=0), window=24)
        given = spied(task)
        task.observe(point(task, 1.0), 9)
        return given[0]

    rows, other = frame(classes=classes, tied=tied), frame(classes=classes, seed=1, tied=tied)
    other = other.assign(x=other.x * 1000, shop=other.shop + "new")
    moment = 8 * 24 + 36  # the history, then nine sixths of a window
    x, y, test = seen(rows)
    for row in (moment, moment + 10, moment + 24):
        now = rows.t[row]
        changed = seen(rows.where(rows.t < now, other))
        earlier = (rows.t < now).sum() - moment
        np.testing.assert_array_equal(changed[0], x)
        np.testing.assert_array_equal(changed[1], y)
        np.testing.assert_array_equal(changed[2][: max(earlier, 0)], test[: max(earlier, 0)])
        assert np.array_equal(changed[2], test, equal_nan=True) == (earlier >= 24)
    if tied == 1:  # nor does a row's own target, though that of the row before does
        changed = seen(rows.assign(y=rows.y.where(rows.t < moment + 10, other.y)))[2]
        np.testing.assert_array_equal(changed[:11], test[:11])
        assert not np.array_equal(changed, test, equal_nan=True)


@pytest.mark.parametrize(
    ("scenario", "starts", "times"),
    [("rolling", [0, 4, 20, 116], [0, 1, 5, 29]), ("batches", [0, 0, 24, 120], [0, 0, 1, 5])],
)
def test_the_windows_and_their_losses(scenario, starts, times):
    rows = frame()
    task, y = task_on(rows, scenario=scenario, window=24), rows.y.to_numpy()
    spied(task)

    def loss(start, history):
        start += 8 * 24
        return np.sqrt(np.mean((y[start : start + 24] - y[start - history : start].mean()) ** 2))

    params = point(task) | {"history": 0.5}
    assert [task.time(trial) for trial in (0, 1, 5, 29)] == times
    observed = [task.observe(params, trial) for trial in (0, 1, 5, 29)]
    assert observed == pytest.approx([loss(start, 12) for start in starts])
    ours, centre = ([loss(starts[-1] + 24 * k, history) for k in range(4)] for history in (12, 48))
    expected = {"later": sum(ours[1:]) / sum(centre[1:]), "now": ours[0] / centre[0]}
    assert task.score(params) == pytest.approx(expected)


@pytest.mark.parametrize("learner", ["trees", "network"])
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_each_learner_learns_repeats_itself_and_takes_any_corner(learner, classes):
    rows = frame(1700, classes)
    task = task_on(rows, learner=learner, window=100)
    guessing = np.log(classes) if classes else rows.y.std()
    assert task.observe(point(task), 3) == task.observe(point(task), 3) < 0.6 * guessing
    assert all(np.isfinite(task.observe(point(task, share), 0)) for share in (0.0, 1.0))
    assert task.score(point(task)) == {"later": 1, "now": 1}


def test_a_class_that_no_training_row_has_costs_a_finite_loss():
    task = task_on(
        frame().assign(y=np.where(np.arange(600) < 8 * 24 + 12, "old", "new")), window=24
    )
    assert task.observe(point(task), 0) == pytest.approx(-(np.log(1e-3) + np.log(0.999)) / 2)


def test_only_stretches_that_share_no_scored_row_count_as_independent():
    task_on(frame(3000)), frame(3000, seed=1).to_csv("other.csv", index=False)
    given = {"target": "y", "part": [0.4, 1]}
    tasks = [task_on(None, seed, table="mine.csv", **given) for seed in range(12)]
    starts = {task.independent_unit(): task.stretch.start for task in tasks}
    assert list(starts.values()) == list(range(1200, 3000 - 215, 9 * 24))
    tasks = [task_on(None, seed, table=["mine.csv", "other.csv"], **given) for seed in range(4)]
    assert [task.independent_unit() for task in tasks] == ["mine.csv", "other.csv"] * 2
    assert len({task.stretch.start for task in tasks}) == 4


def test_an_edit_to_the_file_or_to_its_reading_is_a_new_input():
    tasks = [task_on(frame()), task_on(frame(seed=1)), task_on(frame(), ignore="x")]
    assert len({task.context.inputs for task in tasks}) == 3
    assert task_on(frame(), learner="network").context.inputs == tasks[0].context.inputs


@pytest.mark.parametrize(
    ("rows", "message"),
    [(frame(400), "400 usable rows.* need 408"), (frame(tied=300), "too few different times")],
)
def test_a_table_that_is_too_short_is_named(rows, message):
    with pytest.raises(InputError, match=message):
        task_on(rows).observe({}, 0)


def test_a_public_table_is_checked_wherever_it_comes_from(monkeypatch):
    content = frame().to_csv(index=False).encode()
    monkeypatch.setitem(PUBLIC, "bike", Public("a/b.csv", hashlib.sha256(content).hexdigest(), "y"))
    Path("host/a").mkdir(parents=True)
    Path("host/a/b.csv").write_bytes(content)
    handler = partial(SimpleHTTPRequestHandler, directory="host")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(sources, "HOST", f"http://127.0.0.1:{server.server_port}")
        np.testing.assert_array_equal(task_on(None, table="bike").stretch.table.target, frame().y)
        server.shutdown()
    Path("bike.csv.xz").write_bytes(lzma.compress(content))
    assert task_on(None, table="bike", copies=".", target="x").stretch.table.numbers.shape[1] == 2
    Path("bike.csv.xz").write_bytes(lzma.compress(content[:-9]))
    with pytest.raises(InputError, match="differs from the published bike"):
        task_on(None, table="bike", copies=".", target="gappy")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"table": "bikes"}, "task_settings.table.0: there is no such file; did you mean bike"),
        ({"table": __file__}, "name the column to predict"),
        ({"table": "bike", "windw": "9"}, "task_settings.windw: unknown key; did you mean window"),
    ],
)
def test_a_slip_is_named_before_any_job(settings, message):
    with pytest.raises(InputError, match=message) as error:
        resolve({"preset": "smoke", "task": "stream", "task_settings": settings}, PRESETS)
    assert "raised" not in str(error.value)


def test_a_column_may_have_a_name_like_a_number_or_a_no():
    settings = {"table": "bike", "target": "2024", "ignore": ["No"]}
    config, _ = resolve({"preset": "smoke", "task": "stream", "task_settings": settings}, PRESETS)
    assert config.task_keywords() == settings

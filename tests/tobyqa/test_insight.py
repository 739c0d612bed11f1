"""Constraints, predictions, gain and importance, between the user and rules that are known."""

import math
import pickle

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.stats import linregress

from tobyqa import Choice, Float, InfeasibleError, Int, JournalError, Optimizer, minimize
from tobyqa.rules.base import Estimate, Proposal, Rules
from tobyqa.rules.probes import random_point


class Known:
    """A model that is a given function of the coordinates."""

    def __init__(self, function):
        self.function = function

    def predict(self, points):
        return self.function(*points.T), np.full(len(points), 0.5)

    def compare(self, points, reference):
        return self.function(*points.T) - self.function(*reference), np.full(len(points), 0.1)


class Random(Rules):
    takes_constraints = True

    def __init__(self, domain, rng, *, function=lambda *x: sum(x)):
        super().__init__(domain, rng)
        self.model, self.seen = Known(function), []

    def propose(self, pending):
        return Proposal(random_point(self.domain, 1.0, self.rng), "step")

    def observe(self, observation):
        self.seen.append(observation)

    def estimate(self):
        def excess(o):
            return max([0, *o.constraints.values()])

        best = min(self.seen, key=lambda o: (excess(o), o.value))
        offsets = np.zeros(len(self.seen))
        return Estimate(best.point, best.value, 0, 1, offsets, 0.5, not excess(best), self.model)


def summary_of(space, function, objective=lambda p: 0.0, **options):
    opt = Optimizer(space, 20, rules=Random, function=function, **options)
    opt.run(objective)
    return opt.summary()


def test_importance_agrees_with_the_total_effects_of_ishigamis_function():
    def ishigami(*units):
        x, y, z, _ = 2 * np.pi * np.array(units) - np.pi
        return np.sin(x) * (1 + 0.1 * z**4) + 7 * np.sin(y) ** 2

    space = dict.fromkeys("xyzw", Float(0, 1)) | {"pinned": Int(1, 1)}
    joint = 8 * 0.01 * np.pi**8 / 225
    totals = np.array([(1 + 0.1 * np.pi**4 / 5) ** 2 / 2 + joint, 49 / 8, joint, 0, 0])
    importance = summary_of(space, ishigami).importance
    assert importance == pytest.approx(
        dict(zip(space, totals / totals.sum(), strict=True)), abs=0.02
    )
    assert set(summary_of(space, lambda *x: 0 * x[0] + 3).importance.values()) == {0}


def test_a_conditional_parameter_matters_only_where_it_is_active():
    space = {"c": Choice([0, 1]), "x": Float(0, 1, when={"c": 1}), "y": Float(0, 1)}
    # Of the variance, x makes 1/24 where it is active; c makes half of that, and y makes 1/12.
    importance = summary_of(space, lambda c0, c1, x, y: x + y).importance
    assert importance == pytest.approx({"c": 1 / 7, "x": 2 / 7, "y": 4 / 7}, abs=0.02)


@pytest.mark.parametrize("sign", [1, -1])
def test_predictions_and_the_gain_are_in_the_users_terms(sign):
    summary = summary_of(
        {"x": Float(1, 100, log=True)},
        lambda unit: 2 * unit,
        lambda p: sign * math.log10(p["x"]),
        start={"x": 50},
        maximize=sign < 0,
    )
    prediction = summary.predict({"x": np.float32(10)})
    assert prediction.interval == pytest.approx((sign - 0.98, sign + 0.98))
    assert summary.predict({"x": 1000}).value == pytest.approx(3 * sign)
    gain = math.log10(50 / summary.params["x"])
    assert (summary.gain.value, summary.gain.error) == pytest.approx((gain, 0.1)) and gain > 1
    assert f"Gain over the start: {gain:.3g} (95% interval {gain - 0.196:.3g}" in str(summary)
    with pytest.raises(ValueError, match=r"'x' = 1000000\.0 is outside"):
        summary.predict({"x": 1e6})


def test_a_vector_is_explained_by_entry_over_what_was_tried():
    bounds = [(None, None), (2, 2), (0, 4)]
    options = {"rules": Random, "function": lambda a, b: a + 6 * b, "scale": 1}
    summary = minimize(sum, [0, 2, 1], bounds, 200, **options).summary
    assert summary.importance == pytest.approx({"x[0]": 0.5, "x[1]": 0, "x[2]": 0.5}, abs=0.03)


def test_the_plot_shows_the_model_through_the_answer():
    space = {"c": Choice(["$a", "b$_"]), "x": Float(0, 2), "off": Float(0, 1, when={"c": "b$_"})}
    summary = summary_of(space, lambda a, b, x, off: b + 5 * x, lambda p: len(p) + p["x"])
    figure = summary.plot_model(Figure())
    figure.draw_without_rendering()
    assert [axes.get_xlabel().split()[0] for axes in figure.axes] == ["x", "c"]
    x, values = figure.axes[0].lines[0].get_data()
    assert values == pytest.approx(2.5 * np.array(x)) and (x[0], x[-1]) == (0, 2)
    assert [label.get_text() for label in figure.axes[1].get_xticklabels()] == ["$a", "b$_"]


def test_constraints_reach_the_rules_the_trials_and_the_journal(tmp_path):
    def reopen(rules=Random):
        return Optimizer({"x": Float(0, 1)}, 20, journal=tmp_path / "j", rules=rules)

    opt = reopen()
    opt.add({"x": 0.1}, 0.1, constraints={"size": np.float32(0.5), "ms": math.inf})
    with pytest.raises(InfeasibleError, match="constraints"):
        opt.recommend()
    assert "Nothing feasible was found" in str(opt.summary())
    with pytest.raises(TypeError, match="names to numbers"):
        opt.tell(trial := opt.ask(), 1.0, constraints=[0.5])
    opt.release(trial)
    opt.run(lambda p: (p["x"], {"size": 0.6 - p["x"]}))
    assert 0.6 <= reopen().recommend()["x"] < 0.7 and reopen().trials == opt.trials
    assert opt.summary().table()[0]["constraints.ms"] == math.inf
    with pytest.raises(JournalError, match="no constraints, such as 'size'"):
        reopen("trust-region")


def test_the_published_rules_say_what_they_lack():
    opt = Optimizer({"x": Float(0, 1)}, 9, rules="trust-region")
    with pytest.raises(ValueError, match="TrustRegion rules take no constraints, such as 'ms'"):
        opt.tell(opt.ask(), 1.0, constraints={"ms": 0})
    opt.tell(0, 1.0)
    with pytest.raises(RuntimeError, match="no model"):
        opt.predict({"x": 0.5})


def test_a_pinned_space_follows_its_value_and_its_constraint_in_time():
    opt, values = Optimizer({"x": Float(1, 1)}, 6), [0.0, 1.2, 1.9, 3.3, 3.9, 5.2]
    for number, value in enumerate(values):
        opt.tell(opt.ask(), value, constraints={"ms": number - 3.5})
        assert opt.summary().feasible == (number < 4)
    line, summary = linregress(range(-5, 1), values), pickle.loads(pickle.dumps(opt.summary()))
    expected = pytest.approx((line.intercept, line.intercept_stderr))
    assert (summary.value, summary.value_error) == expected
    assert tuple(vars(summary.predict({"x": 1})).values()) == expected


def test_a_goal_reaches_the_rules_that_have_it():
    class Tracking(Random):
        def __init__(self, domain, rng, goal="final"):
            super().__init__(domain, rng)
            self.goal = goal

    space = {"x": Float(0, 1)}
    assert Optimizer(space, None, goal="track", rules=Tracking).rules.goal == "track"
    with pytest.raises(ValueError, match="TrustRegion rules have no goal 'track'"):
        Optimizer(space, None, goal="track", rules="trust-region")
    with pytest.raises(ValueError, match="goal must be one of"):
        Optimizer(space, None, goal="tracking")

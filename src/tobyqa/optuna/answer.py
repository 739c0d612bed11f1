"""A search's summary in the terms of the study's objective."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from statistics import fmean
from typing import Any

from optuna.trial import FrozenTrial, TrialState

from tobyqa.insight import Insight, Prediction
from tobyqa.optuna.follower import Follower
from tobyqa.optuna.layout import Layout
from tobyqa.optuna.structure import as_number
from tobyqa.summary import Summary
from tobyqa.trial import Trial

RECENT = 10  # trials, from which the present level is mostly read


@dataclass(frozen=True, eq=False)
class StudyInsight(Insight):
    layout: Layout
    level_error: float

    def predict(self, params: Mapping[str, Any]) -> Prediction:
        """Takes the parameters that the objective would suggest, which may be fewer than ours."""
        if moving := [name for name in params if self.layout.moves(name)]:
            raise ValueError(
                f"cannot place {moving[0]!r}, since its range depends on other parameters "
                "in a way that only the objective knows"
            )
        found = super().predict(self.layout.fillers() | dict(params))
        return Prediction(found.value, math.hypot(found.error, self.level_error))


def summarise(follower: Follower) -> Summary:
    search, layout, finished = follower.search, follower.layout, follower.finished
    if search is None or layout is None:
        raise RuntimeError("there is nothing to recommend: no trial with parameters has finished")
    summary = search.summary()
    measured = [
        trial
        for trial in summary.trials
        if finished[trial.number].state == TrialState.COMPLETE
        and not trial.failed
        and not layout.is_outdated(finished[trial.number])
        and layout.space.holds(trial.params)
        and trial.params.keys() <= layout.parameters.keys()
    ]
    if not measured:
        raise RuntimeError("there is nothing to recommend: no trial in today's space has completed")
    tried = [(trial.params, finished[trial.number]) for trial in measured]
    if (answer := layout.whole_answer(summary.params, tried)) is None:
        summary, best = _from_best_trial(summary, measured, search.sign)
        theirs = finished[best.number]
        answer = layout.whole_answer(best.params, [(best.params, theirs)]) or dict(theirs.params)
    # The rules take inferred values to err independently, but all come from the same few curves.
    level_error = fmean(follower.errors[trial.number] for trial in summary.trials[-RECENT:])
    summary = replace(summary, value_error=math.hypot(summary.value_error, level_error))
    insight = summary.insight and StudyInsight(
        **{field.name: getattr(summary.insight, field.name) for field in fields(Insight)},
        layout=layout,
        level_error=level_error,
    )
    trials = tuple(_as_suggested(summary.trials, finished))
    unit = summary.time_unit if follower.settings.time else "trial"
    return replace(summary, params=answer, trials=trials, time_unit=unit, insight=insight)


def _as_suggested(trials: Sequence[Trial], study: Mapping[int, FrozenTrial]) -> Iterator[Trial]:
    """Repeats are told from the study, since other workers' reasons are not known here."""
    seen = set()
    for trial in trials:
        theirs = study[trial.number]
        numbers = (as_number(theirs.distributions[n], v) for n, v in theirs.params.items())
        point = frozenset(zip(theirs.params, numbers, strict=True))
        kind = "repeat" if point in seen else trial.kind.replace("repeat", "step")
        seen.add(point)
        kind = "pruned" if theirs.state == TrialState.PRUNED else kind
        yield replace(trial, params=dict(theirs.params), kind=kind)


def _from_best_trial(summary: Summary, trials: list[Trial], sign: float) -> tuple[Summary, Trial]:
    """The summary with the best of these trials as its answer, feasible ones first."""
    insight = summary.insight
    corrected = {t.number: v for t, v in zip(summary.trials, summary.corrected, strict=True)}
    expected = {
        trial.number: insight.predict(trial.params)
        if insight
        else Prediction(float(corrected[trial.number]), math.inf)
        for trial in trials
    }
    best = min(trials, key=lambda trial: (_violation(trial), sign * expected[trial.number].value))
    return replace(
        summary,
        value=expected[best.number].value,
        value_error=expected[best.number].error,
        feasible=not _violation(best),
        insight=insight and replace(insight, answer=best.params),
    ), best


def _violation(trial: Trial) -> float:
    return max([0.0, *trial.constraints.values()])

"""From tests to verdicts, and to a sentence or two of evidence."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from optverify.labels import label
from optverify.stats.claims import Claim, Verdict
from optverify.stats.hypotheses import Hypothesis, judge, outcome
from optverify.stats.paired import ALPHA, can_reject
from optverify.stats.wording import Scale, deciding, effect
from optverify.studies.qmamba.hypotheses import ABLATED, SCORED, TIMED
from optverify.studies.qmamba.measures import GAIN, LOG_ERROR, PERF, SPEED, WITH_TEACHERS
from optverify.studies.qmamba.published import is_reduced
from optverify.studies.qmamba.settings import LONG, MAIN, OURS
from optverify.studies.qmamba.study import QMamba
from optverify.studies.qmamba.variants import LABELS
from qmamba.registry import OFFLINE, ONLINE

NO_SIMULATOR = "MuJoCo is not installed: pip install 'optverify[mujoco]', then run again."
PERF_SCALE = Scale(1, "Perf", 4)
SCALES = {
    SPEED: Scale(1, "log₂ speed", 2),
    GAIN: Scale(100, "% of the gain", 0),
    LOG_ERROR: Scale(1, "decades of error", 2, sign=-1),
}
# How a comparison that is won, lost or open is put.
_RACE = {
    "supported": "Ahead of",
    "refuted": "No gain worth having over",
    "inconclusive": "Not told apart from",
}
_MARGIN = {"supported": "Met against", "refuted": "Missed against", "inconclusive": "Open against"}


def claims(run: QMamba, tests: pd.DataFrame) -> Iterator[Claim]:
    for h in (*SCORED, *TIMED):
        rows = tests[tests.family == h.id]
        if rows.empty:
            yield h.claim("not run", _why_not_run(h, run))
            continue
        verdict, said = _judged(h, rows, run, tests)
        yield h.claim(verdict, said, effect(h, deciding(rows), SCALES.get(h.measure, PERF_SCALE)))


def _judged(
    h: Hypothesis, rows: pd.DataFrame, run: QMamba, tests: pd.DataFrame
) -> tuple[Verdict, str]:
    """A doubt keeps a claim from being supported, and a small scale from being refuted.

    Few updates are no obstacle if a training of the paper's length loses the same comparison.
    """
    verdict, outcomes = judge(h, rows), [outcome(row) for row in rows.itertuples()]
    seeds = rows.seeds.iloc[0]
    if can_reject(seeds, ALPHA / len(h.baselines)):
        words = _MARGIN if h.lead else _RACE
        groups = {words[name]: rows[[o == name for o in outcomes]] for name in words}
        said = [f"{verb} {_listed(h, group)}." for verb, group in groups.items() if len(group)]
    else:
        said = [f"Descriptive: too few seeds ({seeds}) to reject. Against {_listed(h, rows)}."]
    doubts = list(_doubts(h, rows, tests))
    said += [*doubts, *_context(h, run, tests)]
    if len(long := _long_training(h, tests)):
        few, many = run.settings.budgets()[h.scope].updates, run.settings.long_updates
        said.append(f"These seeds had {few:,} updates.")
        said.append(f"One seed at its best in {many:,} updates: {_listed(h, long)}.")
    if verdict != "refuted":
        return "inconclusive" if doubts else verdict, " ".join(said)
    lost = rows.baseline[[o == "refuted" for o in outcomes]]
    lost_again = long.baseline.isin(lost) & (long.gain < (h.margin or 0))
    reduced = partial(is_reduced, run.settings, h.scope, transfer=h.measure == GAIN)
    if h.method != OURS and reduced() and (reduced(long=True) or not lost_again.any()):
        failed = "missed that mark" if h.lead > 0 else "fell short"
        said.append(f"Q-Mamba {failed} at this scale, which is too small to refute the paper.")
        return "inconclusive", " ".join(said)
    return "refuted", " ".join(said)


def _long_training(h: Hypothesis, tests: pd.DataFrame) -> pd.DataFrame:
    """Its comparisons in Q-Mamba's place, but not with offline methods, which had fewer updates."""
    fair = [b for b in h.baselines if h.method == MAIN and b not in (*OFFLINE, *LABELS)]
    rows = tests[(tests.algorithm == h.scope) & (tests.measure == h.measure)]
    return rows[(rows.method == LONG) & rows.baseline.isin(fair)]


def _listed(h: Hypothesis, rows: pd.DataFrame) -> str:
    def shown(difference: float) -> str:
        if h.measure == SPEED:
            return f"{2**-difference:.2f}×"
        return f"{difference:+z.0%}" if h.measure == GAIN else scale(difference)

    scale = SCALES.get(h.measure, PERF_SCALE)
    unit = {SPEED: " the time", GAIN: " of the mean gain"}.get(h.measure, f" {scale.unit}")
    parts = []
    for number, row in enumerate(rows.itertuples()):
        detail = shown(row.mean_difference) + unit * (number == 0)
        if len(h.baselines) == 1 and row.family == h.id and can_reject(row.seeds, ALPHA):
            low, high = (row.ci_low, row.ci_high)[:: -1 if h.measure == SPEED else 1]
            detail += f"; 95%: {shown(low)} to {shown(high)}; p = {row.p_holm:.2g}"
        parts.append(f"{LABELS.get(row.baseline) or label(row.baseline)} ({detail})")
    return ", ".join(parts)


def _doubts(h: Hypothesis, rows: pd.DataFrame, tests: pd.DataFrame) -> Iterator[str]:
    """What keeps a claim from being supported even if every test is won."""
    if absent := [name for name in h.baselines if name not in set(rows.baseline)]:
        yield f"The config leaves out {', '.join(absent)}."
    if h.measure == SPEED and h.baselines == ONLINE:  # any method is quick if it stops early
        perf = _differences(tests, h.scope, PERF)
        if unscored := [name for name in ONLINE if name not in perf]:
            yield f"The config does not score {', '.join(unscored)}."
        elif ahead := [name for name in ONLINE if perf[name] < 0]:
            yield f"Its mean Perf is below that of {', '.join(map(label, ahead))}."


def _context(h: Hypothesis, run: QMamba, tests: pd.DataFrame) -> Iterator[str]:
    if once := [label(name) for name in h.baselines if name in run.settings.trained_once()]:
        yield f"Trained once, for all seeds: {', '.join(once)}."
    if h.method == WITH_TEACHERS:
        yield "Those rivals are its teachers, so no budget could bring this below 1×."
    elif h.measure == SPEED and h.baselines == ONLINE:
        yield "The config sets both budgets, and so the ratio."
    elif h.measure == GAIN:
        yield f"The margin is {h.lead:.0%}."
        if "random" in (gain := _differences(tests, h.scope, GAIN)):
            yield f"Against random control: {gain['random']:+.0%}."
    if h.measure == SPEED and run.provenance["device"] != "cpu":
        yield "These are the host's CPU seconds, not the GPU's."


def _differences(tests: pd.DataFrame, algorithm: str, measure: str) -> dict[str, float]:
    rows = tests.query("algorithm == @algorithm and measure == @measure and method == @MAIN")
    return dict(zip(rows.baseline, rows.mean_difference, strict=True))


def _why_not_run(h: Hypothesis, run: QMamba) -> str:
    settings = run.settings
    if h.scope not in settings.budgets():
        return f"qmamba.{h.scope}.seeds is empty."
    if h in ABLATED:
        return "qmamba.ablation_seeds is 0."
    if h.measure == GAIN and not settings.transfer.seeds:
        return "qmamba.transfer.seeds is 0."
    if h.measure == GAIN and not run.provenance["simulator"]:
        return NO_SIMULATOR
    absent = [name for name in (h.method, *h.baselines) if name not in settings.methods]
    return f"qmamba.methods leaves out {', '.join(absent)}."

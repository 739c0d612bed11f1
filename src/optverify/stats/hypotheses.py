"""Hypotheses about paired differences, their corrected tests, and the judge of every one."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from optverify.stats.claims import Claim, Effect, Owner, Verdict
from optverify.stats.paired import ALPHA, holm, paired_test, seeds_to_settle

EXPLORATORY = "exploratory"  # the family of a comparison that no claim rests on
NUMBERS = (
    *("mean_difference", "ci_low", "ci_high", "p_value", "p_holm", "seeds_to_settle"),
    *("median_difference", "share_won", "pairs", "gain", "least_gain", "p_least_gain"),
)


@dataclass(frozen=True)
class Hypothesis:
    """`method` is ahead of every one of `baselines` by more than `lead`, or `within` it."""

    id: str
    statement: str
    owner: Owner
    family: str  # all its comparisons are corrected together, whether they were run or not
    method: str
    baselines: tuple[str, ...]
    measure: str
    scope: str = ""  # the part of the study that it is about, such as a scenario
    lead: float = 0.0
    within: bool = False
    margin: float | None = None  # the least gain beyond the lead that is worth having

    def claim(self, verdict: Verdict, evidence: str, effect: Effect | None = None) -> Claim:
        methods = self.method, *self.baselines
        return Claim(self.id, self.statement, verdict, evidence, self.owner, effect, methods)


def family_sizes(hypotheses: Sequence[Hypothesis]) -> Counter[str]:
    return Counter(h.family for h in hypotheses for _ in h.baselines)


def compare(
    differences: ArrayLike, h: Hypothesis | None, sign: int = 1, level: float | None = None
) -> dict[str, float]:
    """The uncorrected tests of method minus baseline. `sign` is −1 where lower is better.

    `gain` is positive where the data lean the claim's way. With `level`, the seeds are counted
    that would settle it there.
    """
    values = np.asarray(differences, dtype=float)
    lead, within, margin = (h.lead, h.within, h.margin) if h else (0.0, False, None)
    edge = np.copysign(lead, values.mean()) if within else sign * lead  # the nearer end, if two
    test, gains = paired_test(values - edge), sign * (values - edge)
    needed = [seeds_to_settle(gains, level)] if level else []
    if level and margin is not None and gains.mean() < margin:
        needed.append(seeds_to_settle(gains - margin, 2 * level))  # that test is one-sided
    return {
        "mean_difference": test.mean + edge,
        "ci_low": test.low + edge,
        "ci_high": test.high + edge,
        "p_value": test.p_value,
        "p_holm": np.nan,
        "seeds_to_settle": min(filter(None, needed), default=np.nan),
        "median_difference": float(np.median(values)),
        "share_won": float(np.mean(sign * values > 0)),
        "pairs": len(values),
        "gain": lead - abs(values.mean()) if within else gains.mean(),
        "least_gain": np.nan if margin is None else margin,
        "p_least_gain": np.nan if margin is None else paired_test(gains - margin).p_below,
    }


def corrected(tests: pd.DataFrame, hypotheses: Sequence[Hypothesis]) -> pd.DataFrame:
    """Holm's correction of both tests, in families whose size no config can change."""
    tests = tests.copy()
    for family, size in family_sizes(hypotheses).items():
        for raw, adjusted in (("p_value", "p_holm"), ("p_least_gain", "p_least_gain")):
            members = (tests.family == family) & tests[raw].notna()
            tests.loc[members, adjusted] = holm(tests[raw][members], size)
    return tests


def tabulate(
    pairs: pd.DataFrame,
    scope: str,
    hypotheses: Sequence[Hypothesis],
    lower_is_better: Collection[str] = (),
    exploratory_level: float | None = None,
) -> pd.DataFrame:
    """A row for each comparison in `pairs`, whose column `scope` holds the hypotheses' scopes."""
    keys, sizes = [scope, "measure", "method", "baseline"], family_sizes(hypotheses)
    claimed = {(h.scope, h.measure, h.method, b): h for h in hypotheses for b in h.baselines}
    rows = []
    for key, differences in pairs.groupby(keys, sort=False).difference:
        h = claimed.get(key)
        level = ALPHA / sizes[h.family] if h else exploratory_level
        numbers = compare(differences, h, -1 if key[1] in lower_is_better else 1, level)
        rows.append((h.family if h else EXPLORATORY, *key, *numbers.values(), h and h.id))
    tests = pd.DataFrame(rows, columns=["family", *keys, *NUMBERS, "claim"])
    return corrected(tests.astype(dict.fromkeys(NUMBERS, float) | {"pairs": int}), hypotheses)


def too_small(test: Any) -> bool:
    """Whether a row of corrected tests rules out a gain that is worth having."""
    return bool(test.p_least_gain <= ALPHA)


def outcome(test: Any) -> Verdict:
    """Of one comparison: a row of corrected tests."""
    if too_small(test):
        return "refuted"
    if test.p_holm > ALPHA:
        return "inconclusive"
    return "supported" if test.gain > 0 else "refuted"


def judge(h: Hypothesis, tests: pd.DataFrame) -> Verdict:
    """Supported if every comparison was run and won; refuted if one is lost."""
    outcomes = [outcome(test) for test in tests[tests.claim == h.id].itertuples()]
    if not outcomes:
        return "not run"
    if "refuted" in outcomes:
        return "refuted"
    return "supported" if outcomes.count("supported") == len(h.baselines) else "inconclusive"

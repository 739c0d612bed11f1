"""From tables to verdicts."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from optverify.stats.claims import Claim, Owner, Verdict
from optverify.storage.tables import Tables
from optverify.studies.base import Study
from optverify.studies.stage1.criteria import CLAIMS, Criterion


def analyse(study: Study) -> tuple[Tables, list[Claim]]:
    tables = {name: study.table(name) for name in study.raw_tables}
    claims, checks = [], []
    for name, (statement, criteria) in CLAIMS.items():
        measured = [measure(criterion, tables) for criterion in criteria]
        claims.append(judge(name, statement, measured))
        checks += [{"claim": name, **row} for row in measured]
    return {"checks": pd.DataFrame(checks)}, claims


def measure(criterion: Criterion, tables: Tables) -> dict[str, Any]:
    table = tables[criterion.table]
    value, control_value = (
        criterion.statistic(table[table.variant == variant])
        for variant in (criterion.subject, criterion.control)
    )
    return {
        "measure": criterion.measure,
        "threshold": criterion.threshold,
        "subject": criterion.subject,
        "value": value,
        "met": value < criterion.threshold,
        "control": criterion.control,
        "control_value": control_value,
        "control_met": control_value < criterion.threshold,
        "cases": table.case.nunique(),
    }


def judge(name: str, statement: str, measured: Sequence[Mapping[str, Any]]) -> Claim:
    """A check that its control passes too has shown nothing."""
    verdict: Verdict = "supported"
    if not all(row["met"] for row in measured):
        verdict = "refuted"
    elif any(row["control_met"] for row in measured):
        verdict = "inconclusive"
    evidence = " ".join(
        f"{row['measure'][0].upper()}{row['measure'][1:]}: {row['value']:.2g} (must be below "
        f"{row['threshold']:g}; {row['control']}: {row['control_value']:.2g})."
        for row in measured
    )
    owner: Owner = "proposal" if name.endswith("-as-written") else "paper"
    return Claim(name, statement, verdict, f"{evidence} {measured[0]['cases']} cases.", owner)

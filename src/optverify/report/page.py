"""Renders sections as one HTML file that needs nothing else."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from optverify.report.blocks import Section
from optverify.stats.claims import Claim

TEMPLATE = Path(__file__).with_name("page.html.j2")
THEIRS = "Published method"
OURS = ("Our extension", "Our check")  # how a statement begins if the paper does not make it
PAPERS = {
    "TOBYQA": "arXiv:2608.18124 fits a quadratic model with a linear term in time, to optimize "
    "objectives that drift.",
    "Q-Mamba": "arXiv:2505.02010 learns offline how to set an evolutionary algorithm's parameters "
    "at each generation.",
}


def render(preset: str, sections: list[Section]) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"cell": _cell, "kind": lambda block: type(block).__name__}
    environment.globals |= {"tallies": _tallies, "papers": PAPERS}
    template = environment.from_string(TEMPLATE.read_text("utf-8"))
    return template.render(preset=preset, sections=sections, links=_evidence_links(sections))


def _tallies(claims: list[Claim]) -> dict[str, Counter[str]]:
    """Verdicts are counted apart, so that our own wins are never taken for the paper's."""
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for claim in claims:
        whose = next(filter(claim.statement.startswith, OURS), THEIRS)
        tallies[whose][claim.verdict] += 1
    return {whose: tallies[whose] for whose in (THEIRS, *OURS) if whose in tallies}


def _evidence_links(sections: list[Section]) -> dict[str, str]:
    """For each claim, the anchor of the first block that shows its evidence."""
    links: dict[str, str] = {}
    for section in sections:
        for number, block in enumerate(section.blocks, 1):
            for claim in block.claims:
                links.setdefault(claim, f"{section.id}-{number}")
    return links


def _cell(value: Any) -> str:
    if pd.isna(value):
        return "–"
    if isinstance(value, float):
        return f"{value:,.0f}" if 1000 <= abs(value) < 1e7 else f"{value:.3g}"
    return str(value)

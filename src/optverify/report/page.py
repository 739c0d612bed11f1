"""Renders sections as one HTML file that needs nothing else."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from optverify.report.blocks import Section
from optverify.stats.claims import Claim

TEMPLATE = Path(__file__).with_name("page.html.j2")
OWNERS = {
    "paper": "Published method",
    "proposal": "The proposal's text",
    "extension": "Our extension",
    "check": "Our check",
    "user": "Your claims",
}


def render(preset: str, sections: list[Section], papers: Mapping[str, str]) -> str:
    """`papers` says what each is about."""
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"cell": _cell, "kind": lambda block: type(block).__name__}
    environment.globals |= {"tallies": _tallies, "papers": papers}
    template = environment.from_string(TEMPLATE.read_text("utf-8"))
    return template.render(preset=preset, sections=sections, links=_evidence_links(sections))


def _tallies(claims: list[Claim]) -> dict[str, Counter[str]]:
    """Verdicts are counted apart, so that our own wins are never taken for the paper's."""
    tallies = {o: Counter[str](c.verdict for c in claims if c.owner == o) for o in OWNERS}
    return {OWNERS[owner]: tally for owner, tally in tallies.items() if tally}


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

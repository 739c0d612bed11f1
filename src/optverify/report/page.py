"""Renders answers and their evidence as one HTML file that needs nothing else."""

import base64
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from optverify.labels import LABELS, label
from optverify.report.blocks import Block, Section
from optverify.stats import answers as found
from optverify.stats.answers import Answer, Run
from optverify.stats.claims import Effect
from optverify.stats.replay import replay_sentence

TEMPLATE, STYLE = Path(__file__).with_name("page.html.j2"), Path(__file__).with_name("page.css")
OWNERS = {
    "paper": "The paper's claim",
    "proposal": "The proposal's claim, which the paper does not make",
    "extension": "Our claim about our extension",
    "check": "Our check, which the paper does not claim",
    "user": "Your claim",
}
TAGS = {"proposal": "the proposal's", "check": "our check"}
ZERO, REACH = 42.0, (-39.0, 55.0)  # in per cent of the width of an effect's picture

Part = tuple[Run, Section]


def render(
    preset: str, parts: Sequence[Part], papers: Mapping[str, str], departures: Sequence[Block] = ()
) -> str:
    """`papers` says what each is about."""
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"cell": _cell, "kind": lambda block: type(block).__name__}
    environment.filters |= {"uri": _uri, "slug": _slug, "labelled": _labelled}
    answers = found.answers(run for run, _ in parts)
    studies: dict[str, list[Part]] = {}
    for run, section in sorted(parts, key=lambda part: -part[0].size):
        studies.setdefault(section.title, []).append((run, section))
    main = [answer for answer in answers if answer.is_main]
    return environment.from_string(TEMPLATE.read_text("utf-8")).render(
        preset=preset,
        papers=papers,
        style=STYLE.read_text("utf-8"),
        notices=[section.notice for _, section in parts if section.notice],
        main=found.by_subject(main),
        further=found.by_subject(answer for answer in answers if not answer.is_main),
        studies={section.title: studies[section.title] for _, section in parts},
        titles={run.id: section.title for run, section in parts},
        links=_evidence_links(parts),
        places=_Places(answers),
        departures=departures,
        owners=OWNERS,
        tags=TAGS,
        found=found,
        replay_sentence=lambda run: replay_sentence({label(p): s for p, s in run.replayed.items()}),
    )


class _Places:
    """Where effects lie in their pictures. Those in one unit share a scale, and all one zero."""

    def __init__(self, answers: Iterable[Answer]) -> None:
        self.widths: dict[tuple[bool, str], float] = {}
        for answer in answers:
            if effect := answer.claim.effect:
                key, numbers = (answer.is_main, effect.unit), _oriented(effect)
                needed = max(*(n / edge for n in numbers for edge in REACH), 1e-300)
                self.widths[key] = max(self.widths.get(key, 0.0), needed)

    def __call__(self, answer: Answer, number: float) -> str:
        effect = answer.claim.effect
        assert effect is not None
        return f"{ZERO + effect.sign * number / self.widths[answer.is_main, effect.unit]:.1f}%"


def _oriented(effect: Effect) -> list[float]:
    return [effect.sign * n for n in (effect.value, *(effect.interval or ()), *effect.margins)]


def _evidence_links(parts: Iterable[Part]) -> dict[tuple[str, str], str]:
    """For each run and claim, the anchor of the first block that shows its evidence."""
    links: dict[tuple[str, str], str] = {}
    for run, section in parts:
        for number, block in enumerate(section.blocks, 1):
            for claim in block.claims:
                links.setdefault((run.id, claim), f"{run.id}-{number}")
    return links


def _labelled(rows: pd.DataFrame) -> pd.DataFrame:
    names = rows.columns.intersection(["method", "baseline", "solver"])
    return rows.replace(dict.fromkeys(names, LABELS)) if len(names) else rows


def _uri(text: str, kind: str) -> str:
    return f"data:{kind};charset=utf-8;base64,{base64.b64encode(text.encode()).decode()}"


def _slug(text: str) -> str:
    return re.sub(r"\W+", "-", text).strip("-").lower()


def _cell(value: Any) -> str:
    if pd.isna(value):
        return "–"
    if isinstance(value, float):
        return f"{value:,.0f}" if 1000 <= abs(value) < 1e7 else f"{value:z.3g}"
    return str(value)

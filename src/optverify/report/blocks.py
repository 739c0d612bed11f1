"""The pieces that a report is made of. All text in them is escaped when the page is rendered."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from optverify.report.style import Panels
from optverify.stats.claims import Claim


@dataclass(frozen=True)
class Text:
    text: str
    claims: tuple[str, ...] = ()  # ids of the claims whose "evidence" link leads here


@dataclass(frozen=True)
class Plot:
    title: str
    caption: str
    figure: Panels
    claims: tuple[str, ...] = ()


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    rows: pd.DataFrame  # shown without its index; floats get three significant digits
    claims: tuple[str, ...] = ()
    folded: bool = False  # long tables open on a click


@dataclass(frozen=True)
class Download:
    title: str
    rows: pd.DataFrame  # offered as CSV, and not shown
    claims: tuple[str, ...] = ()


@dataclass(frozen=True)
class Listing:
    title: str
    text: str  # shown as typed, after a click
    claims: tuple[str, ...] = ()


@dataclass(frozen=True)
class Markup:
    title: str
    html: str  # the one text that is not escaped, so never a user's; shown after a click
    claims: tuple[str, ...] = ()


Block = Text | Plot | Table | Download | Listing | Markup


@dataclass(frozen=True)
class Section:
    """The evidence of one run."""

    title: str  # of the study, so the same for all its runs
    scale: str  # a line on what was run
    claims: list[Claim] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    facts: dict[str, str] = field(default_factory=dict)  # for its table of provenance
    config: dict[str, Any] | None = None  # to be shown in place of the whole one
    design: str = ""  # of the study, shown once for all its runs
    remedies: dict[str, str] = field(default_factory=dict)  # by claim: what would settle it
    notice: str = ""  # for the top of the page
    keeps_ids: bool = False  # whether its tables name methods as a user typed them

"""The pieces that a report is made of. All text in them is escaped when the page is rendered."""

import base64
import io
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from optverify.stats.claims import Claim


@dataclass(frozen=True)
class Text:
    text: str
    claims: tuple[str, ...] = ()  # ids of the claims whose "evidence" link leads here


@dataclass(frozen=True)
class Plot:
    title: str
    caption: str
    figure: Figure  # from style.panels
    claims: tuple[str, ...] = ()

    def data_uri(self) -> str:
        image = io.BytesIO()
        # Not savefig, which goes through a figure with a layout twice.
        FigureCanvasAgg(self.figure).print_png(image, metadata={"Software": None})
        return "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    rows: pd.DataFrame  # shown without its index; floats get three significant digits
    claims: tuple[str, ...] = ()
    folded: bool = False  # long tables open on a click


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


Block = Text | Plot | Table | Listing | Markup


@dataclass(frozen=True)
class Section:
    id: str
    title: str
    scale: str  # one line on what was run, for the first screen
    claims: list[Claim] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    facts: dict[str, str] = field(default_factory=dict)  # for its table of provenance
    config: dict[str, Any] | None = None  # to be shown in place of the whole one
    paper: str = ""  # the one whose claims these are

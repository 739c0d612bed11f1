"""One look for every figure, and one colour for each method."""

import io
from collections.abc import Sequence
from functools import cache
from itertools import cycle
from math import ceil

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.layout_engine import TightLayoutEngine

from optverify.labels import label

WIDTH = 4.0  # inches, at which the text can still be read on a phone

# From Okabe and Ito's and Paul Tol's palettes, which colour-blind readers can tell apart.
BLUE, SKY, GREEN, ORANGE = "#0072B2", "#56B4E9", "#009E73", "#E69F00"
RED, PINK, INDIGO, WINE = "#D55E00", "#CC79A7", "#332288", "#882255"
OLIVE, TEAL, GREY, BLACK = "#999933", "#44AA99", "#888888", "#222222"

COLOURS = {
    "tobyqa-trust-region": BLUE,
    "tobyqa": GREEN,
    "random": GREY,
    "gp-bo": ORANGE,
    "quadratic-dfo": PINK,
    "no-time": RED,
    "ratio-as-written": SKY,
    "start": BLACK,
    "random-detrended": OLIVE,
    "gp-time": INDIGO,
    "optuna-gp": WINE,
    "optuna-tpe": TEAL,
    "botorch-time": INDIGO,
    "tobyqa-control": OLIVE,
    "frozen": RED,
    "hindsight": SKY,
    "centre": BLACK,
    "cubic": BLUE,
    "adaptive": GREEN,
    "py-bobyqa": PINK,
    "cubic-hessian": SKY,
    "cubic-plain-ratio": RED,
    "cubic-no-kernel": OLIVE,
    "newuoa": ORANGE,
    "bobyqa": WINE,
    "cobyqa": INDIGO,
    "nelder-mead": GREY,
    "bfgs": BLACK,
    "q-mamba": BLUE,
    "q-transformer": SKY,
    "dt": ORANGE,
    "dema": RED,
    "qdt": PINK,
    "qt": WINE,
    "rlpso": GREEN,
    "lde": OLIVE,
    "gleet": INDIGO,
    "constant": BLACK,
    "schedule": TEAL,
    "q-mamba-long": SKY,
    "feedback": RED,
    "log-constant": ORANGE,
}
SPARE_COLOURS = cycle(("#117733", "#AA4499", "#661100", "#6699CC", "#DDCC77", "#EE8866"))

matplotlib.rcParams.update(
    {
        "svg.fonttype": "none",
        "svg.hashsalt": "optverify",  # or its ids would differ from run to run
        "figure.facecolor": "none",
        "axes.facecolor": "none",
        "font.size": 9,
        "axes.titlesize": 9.5,
        "axes.titley": 1.0,  # finding the place would measure every tick label again
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.grid": True,
        "axes.axisbelow": True,
        "grid.color": "#e8e8e8",
        "legend.frameon": False,
        "legend.fontsize": 8,
    }
)


@cache
def colour(method: str) -> str:
    """Users' own methods take the spare colours in turn, and keep them."""
    return COLOURS.get(method) or next(SPARE_COLOURS)


def plain(name: str) -> str:
    """A user's name for a label: matplotlib would read what is between two $ as a formula."""
    return name.replace("$", r"\$")


def named(method: str) -> str:
    return plain(label(method))


class Panels:
    """A figure whose panels are separate images, to be set side by side or in a column."""

    def __init__(self, axes: list[Axes], share_y: bool) -> None:
        self.axes, self._share_y = axes, share_y
        self._legends: list[Figure] = []

    def legend(self, handles: Sequence[Artist], labels: Sequence[str]) -> None:
        figure = Figure(figsize=(WIDTH, 0.1 + 0.18 * ceil(len(labels) / 2)))
        figure.legend(handles, labels, loc="center", ncols=2, columnspacing=1)
        self._legends.append(figure)

    def drawn(self) -> list[str]:
        """As SVG."""
        for axis in self.axes[1:] if self._share_y else ():
            axis.set_ylabel(self.axes[0].get_ylabel())
        images = []
        for figure in (*(axis.figure for axis in self.axes), *self._legends):
            assert isinstance(figure, Figure)
            image = io.StringIO()
            # Not savefig, which goes through a figure with a layout twice.
            FigureCanvasSVG(figure).print_svg(image, metadata={"Date": None, "Creator": None})
            images.append(image.getvalue())
        return images


def panels(count: int = 1, height: float = 3.0, share_y: bool = False) -> tuple[Panels, list[Axes]]:
    axes: list[Axes] = []
    for _ in range(count):
        figure = Figure(figsize=(WIDTH, height), layout=TightLayoutEngine(pad=0.4))
        axes.append(figure.add_subplot(sharey=axes[0] if axes and share_y else None))
    return Panels(axes, share_y), axes

"""One look for every figure, and one colour for each method."""

from functools import cache
from itertools import cycle

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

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
}
SPARE_COLOURS = cycle(("#117733", "#AA4499", "#661100", "#6699CC", "#DDCC77", "#EE8866"))

matplotlib.rcParams.update(
    {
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


def panels(
    columns: int = 1, rows: int = 1, height: float = 3.0, share_y: bool = False
) -> tuple[Figure, list[Axes]]:
    """A figure as wide as the page's column, and its axes row by row. `height` is per row."""
    figure = Figure(figsize=(8.0, height * rows), dpi=130, layout="constrained")
    return figure, list(figure.subplots(rows, columns, sharey=share_y, squeeze=False).flat)

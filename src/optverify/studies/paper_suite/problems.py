"""The 65 problems: CUTEst's formulas, from the manuscript's starting points."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from optverify.studies.paper_suite.formulas import equations, polynomials, valleys, waves
from optverify.studies.paper_suite.formulas.parts import Objective, one_to
from tobyqa.arrays import Array

Formula = Callable[[int], Objective]
Start = Callable[[int], Array]


@dataclass(frozen=True)
class Problem:
    formula: Formula
    start: Start


def _all_at(value: float) -> Start:
    return lambda n: np.full(n, value)


def _from(start: Start, *formulas: Formula, **named: Formula) -> dict[str, Problem]:
    named |= {formula.__name__: formula for formula in formulas}
    return {name: Problem(formula, start) for name, formula in named.items()}


_BY_START = (
    _from(
        lambda n: np.resize([-1.2, 1.0], n),
        *(valleys.genrose, valleys.srosenbr, valleys.chnrosnb, valleys.woods, valleys.chainwoo),
        polynomials.nondquar,
    )
    | _from(
        _all_at(-1.0),
        *(valleys.extrosnb, valleys.nondia, polynomials.dixon3dq, waves.genhumps),
        *(equations.broydn3d, equations.broydn7d, equations.brybnd, equations.sbrybnd),
    )
    | _from(_all_at(0.0), valleys.fletchcr, polynomials.edensch, waves.eg2)
    | _from(
        _all_at(0.5),
        *(valleys.tquartic, waves.schmvett, waves.sparsine, polynomials.sparsqur),
        *(equations.morebv, equations.penalty2, equations.freuroth, equations.brownal),
    )
    | _from(
        _all_at(1.0),
        *(polynomials.tridia, polynomials.power, polynomials.arwhead, polynomials.bdqrtic),
        *(waves.cragglvy, waves.cosine, waves.scosine),
        *(equations.arglina, equations.arglinb, equations.arglinc),
    )
    | _from(
        _all_at(2.0),
        *(valleys.liarwhd, polynomials.quartc, polynomials.engval1),
        dqrtic=polynomials.quartc,
        **{
            f"dixmaan{letter}": partial(polynomials.dixmaan, letter=letter)
            for letter in polynomials.DIXMAAN_LETTERS
        },
    )
    | _from(
        lambda n: np.full(n, 1 / n),
        *(waves.sinquad, waves.fletcbv2, waves.fletcbv3, equations.trigon),
        **{f"curly{band}": partial(polynomials.curly, band=band) for band in (10, 20, 30)},
    )
    | _from(
        lambda n: 1 - one_to(n) / n,
        *(equations.integreq, polynomials.penalty1, polynomials.vardim, waves.noncvxu2),
    )
    | _from(
        lambda n: np.linspace(-1.5, 1.2, n),
        *(polynomials.dqdrtic, polynomials.powellsg, waves.tointgss),
    )
)
PROBLEMS = dict(sorted(_BY_START.items()))

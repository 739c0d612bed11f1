"""The report's section on Stage 1."""

from optverify.report.blocks import Block, Plot, Section, Table
from optverify.studies.base import Study
from optverify.studies.stage1 import figures as draw

INTRODUCTION = (
    "The model is Q = c + g·d + ½ dᵀGd + γθ, where d is the offset from the centre, θ the time "
    "since the centre's trial, and ρ the ridge. Each claim is measured on seeded random problems "
    "against a threshold fixed in the code, beside a control that has to come out the other way. "
    "Three formulas are tested both as the proposal writes them and in corrected form. What is "
    "refuted is the proposal's text: the authors' own manuscript has the corrected ratio, and a "
    "consistent convention for the ridge. Lines are medians over cases, and bands span the 10th "
    "to the 90th percentile, unless a caption says otherwise."
)


def section(study: Study) -> Section:
    tables = {name: study.table(name) for name in (*study.raw_tables, "checks")}
    scale = (
        f"{tables['invariance'].case.nunique()} random problems for each claim about one fit, and "
        f"{tables['closed_loop'].case.nunique()} toys for each claim about whole searches."
    )
    checks = tables["checks"][
        ["claim", "measure", "threshold", "value", "control", "control_value"]
    ]
    blocks: list[Block] = [
        *_fit_plots(tables),
        *_search_plots(tables),
        Table("Every check", "A value has to be below its threshold.", checks, folded=True),
    ]
    return Section("Stage 1: the mechanism", scale, study.claims(), blocks, design=INTRODUCTION)


def _fit_plots(tables: draw.Tables) -> list[Plot]:
    return [
        Plot(
            "Drift recovery",
            "The same values are fitted with and without βt added. Exact cancellation leaves only "
            "rounding. Without the time column the error is of the size of β.",
            draw.invariance(tables),
            ("affine-invariance",),
        ),
        Plot(
            "Repeated points, and what the ridge does",
            "First: the matrix is singular to working precision where the ratio is near 1e-16. "
            "Second: residuals, relative to the values. Third: the errors of g (solid) and G "
            "(dashed) over those of plain interpolation, on designs one point short of fixing G; "
            "the dotted line is the ridge that matches the noise, at which the claim is judged.",
            draw.ridge(tables),
            ("well-posed", "interpolation-limit"),
        ),
        Plot(
            "The residual and the objective, against a direct solve",
            "Each dot is one problem, solved again by least squares in the coefficients of G. The "
            "proposal's objective can be read in three ways, and is given the best of them in "
            "each problem. The dotted line is the threshold.",
            draw.formulas(tables),
            tuple(
                f"{a}-{b}" for a in ("residual", "objective") for b in ("as-written", "corrected")
            ),
        ),
        Plot(
            "Ratio decisions",
            "Shares of all steps. About half are truly good, which bounds either kind of "
            "mistake. All three ratios share one well-determined model, so that only "
            "the formula differs; in a real search the error of γ adds mistakes of its own.",
            draw.ratio(tables),
            ("ratio-as-written", "ratio-corrected"),
        ),
        Plot(
            "Drift that is no line, and the meaning of Φ",
            "First and second: the points stay fixed while their times are stretched to span τ; "
            "the claimed slopes are 1 and 2. Third: the sampled covariance of ½dᵀHd against the "
            "nearest multiple of Φ. H = zI is rotation-invariant too, yet does not give Φ.",
            draw.bias_and_kernel(tables),
            ("nonlinear-bias", "kernel-covariance"),
        ),
    ]


def _search_plots(tables: draw.Tables) -> list[Plot]:
    return [
        Plot(
            "Whole searches under linear drift",
            "A bowl in three dimensions, 1 at the start and 0 at the optimum. A bad step is an "
            "accepted one that truly worsens f by more than the noise; the second panel gives "
            "means, and the claim pools the four non-zero rates. Read the two signs apart: a "
            "search that ignores rising drift rejects nearly everything, so it takes few bad "
            "steps and gets nowhere.",
            draw.closed_loop(tables),
            ("closed-loop",),
        ),
        Plot(
            "Search paths on a two-dimensional toy",
            "The first toy drawn, not a chosen one. Dots are trials, the line is the path of the "
            "centre, the square is the start and the star is the answer.",
            draw.paths(tables),
        ),
        Plot(
            "The drift taken out of one search",
            "The trust-region searches above: what was observed, and what is left once the last "
            "model's γt is subtracted, beside the true values.",
            draw.recovery(tables),
        ),
        Plot(
            "Where the mechanism ends",
            "Only βt is cancelled. First: the level is drawn anew every five trials. Second: "
            "the optimum moves steadily, and regret is taken against where it ends.",
            draw.limits(tables),
        ),
    ]

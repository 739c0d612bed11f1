"""The report's section on the manuscript's own benchmark."""

from typing import Any

import pandas as pd

from optverify.labels import label
from optverify.report.blocks import Block, Download, Plot, Section, Table, Text
from optverify.report.tests_table import estimates
from optverify.studies.paper_suite import figures as draw
from optverify.studies.paper_suite import published
from optverify.studies.paper_suite.hypotheses import FAMILIES, HYPOTHESES, SCALE
from optverify.studies.paper_suite.problems import PROBLEMS
from optverify.studies.paper_suite.settings import PaperSuiteSettings
from optverify.studies.paper_suite.study import PaperSuite

INTRODUCTION = (
    "A run solves an instance at τ if its noise-free value is at most f_L + τ·(f(x0) − f_L), where "
    "f_L is the least that any of the manuscript's solvers queried there. The manuscript scores "
    "the best queried point, which a user cannot pick out of noisy, drifting values, so the "
    "returned point is scored too. Rates are per cent, and 95% intervals resample problems. "
    "The formulas are CUTEst's, and several of the authors' differ, so expect the published "
    "ranking to repeat but not its digits. Under Hetero the observed minimum moves to x0 as time "
    "passes, so a solver that follows what it observes returns a point that scores badly."
)
TITLE = "The manuscript's benchmark"
REMEDY = (
    "The manuscript has 65 problems, and no seed adds one, so an effect near its margin may stay "
    "open. Five noise seeds would narrow the interval somewhat: optverify paper_suite on the whole "
    "grid of docs/paper-suite.md, which takes about 20 core-hours."
)
SCOPES = {"whole": "this run's grid", "subset": "shared subset"}


def section(study: PaperSuite) -> Section:
    pooled, profiles, endings, tests = map(study.table, ("pooled", "profiles", "endings", "tests"))
    # The ablations run only on the largest budget, so that is where the published method is shown.
    theirs = (pooled.solver != "adaptive") & (pooled.budget == pooled.budget.max())
    blocks: list[Block] = _tests(tests, "published")
    if theirs.any():
        blocks += _published_method(pooled[theirs & (pooled.reference == "published")])
    blocks += _tests(tests, "extension")
    blocks += _every_solver(pooled, profiles)
    blocks.append(
        Table(
            "How the runs ended",
            "A solver that crashes or stops early keeps what it had reached, and is counted.",
            endings.rename(columns=lambda name: name.replace("_", " ")),
            folded=True,
        )
    )
    blocks.append(Download("Solve rates by channel and dimension", study.table("solve_rates")))
    scale, claims = _scale(study.settings), study.claims()
    remedies = dict.fromkeys((claim.id for claim in claims), REMEDY)
    return Section(TITLE, scale, claims, blocks, design=INTRODUCTION, remedies=remedies)


def _scale(settings: PaperSuiteSettings) -> str:
    def listed(items: tuple[Any, ...]) -> str:
        return ", ".join(map(str, items))

    problems = list(PROBLEMS)[:: settings.problem_stride]
    subsets = [
        f" {listed(tuple(map(label, subset.solvers)))}"
        + (f" at {subset.from_budget} evaluations" * (subset.from_budget > min(settings.budgets)))
        + f": {len(problems[:: subset.problem_stride])} problems, only at "
        f"n = {listed(subset.dimensions)}."
        for subset in settings.subsets
    ]
    subsets += [
        f" For the tests alone, {listed(tuple(map(label, more.solvers)))} ran {more.seeds} seed(s) "
        f"of {listed(more.channels)} in every dimension."
        for more in settings.additions
    ]
    return (
        f"{len(problems)} of the {len(PROBLEMS)} problems × {len(settings.channels)} channels × "
        f"n = {listed(settings.dimensions)} × {settings.seeds} noise seed(s); budgets of "
        f"{listed(settings.budgets)} evaluations.{''.join(subsets)}"
    )


def _tests(tests: pd.DataFrame, family: str) -> list[Block]:
    ids = tuple(h.id for h in HYPOTHESES if h.family == family)
    rows = tests[(tests.family == family) & tests.decisive]
    if rows.empty:
        return [Text(f"{FAMILIES[family]}: the config leaves out the runs to compare.", ids)]
    caption = (
        "Solve rates at τ = 1e-3 on the instances that both sides ran, each problem counting once. "
        "The test is against the claim's margin, over problems (the Linear rate: over seeds). "
    )
    if family == "extension":
        caption += "By returned point, the difference is from twice the baseline's rate, and the "
        caption += "least favourable of all baselines is shown."
    shown = pd.DataFrame(
        {
            "claim": rows.claim.map({h.id: h.statement for h in HYPOTHESES}),
            "baseline": rows.baseline,
            "evaluations": rows.budget.astype(str) + " and " + rows.baseline_budget.astype(str),
            "instances": rows.instances,
            "rate": rows.rate.map("{:.1f}".format),
            "baseline's rate": rows.baseline_rate.map("{:.1f}".format),
            **estimates(rows.assign(mean_difference=rows.difference), lambda c: c.map(SCALE)),
            "Holm p": rows.p_holm,
        }
    )
    return [Table(f"{FAMILIES[family]}: the tests", caption, shown, ids)]


def _published_method(pooled: pd.DataFrame) -> list[Block]:
    by_dimension = pooled.part.str.startswith("n = ")
    channels = pooled[~by_dimension & (pooled.tau == published.TAU)]
    queried = pooled.scored == "queried"
    beside = (
        "Where the manuscript gives a rate for this budget, it is in brackets. It is over all 65 "
        "problems and five seeds; by channel, also over n = 6, 10 and 20."
    ) * bool(pooled.published.notna().any()) + " Compare solvers only within one scope."
    return [
        Plot(
            "Published method: our rates beside the manuscript's",
            "Solve rates at τ = 1e-3. Bars are by best queried point, with 95% intervals. Solvers "
            "marked * ran only on the shared subset."
            + " Published rates are for the whole published grid."
            * bool(pooled.published.notna().any()),
            draw.beside_published(channels[channels.part != "all"]),
        ),
        _rates(
            "Published method: by channel, best queried point",
            beside,
            channels[channels.scored == "queried"],
        ),
        _rates(
            "Published method: by channel, returned point",
            "",
            channels[channels.scored != "queried"],
        ),
        _rates(
            "Published method: by dimension and tolerance, best queried point",
            beside,
            pooled[by_dimension & queried],
            ("tau",),
        ),
        _rates(
            "Published method: by dimension and tolerance, returned point",
            "",
            pooled[by_dimension & ~queried],
            ("tau",),
        ),
    ]


def _every_solver(pooled: pd.DataFrame, profiles: pd.DataFrame) -> list[Block]:
    at_tau = pooled[pooled.tau == published.TAU]
    usual = at_tau[at_tau.reference == "published"]
    ours = pooled[(pooled.solver == "adaptive") & (pooled.reference == "published")]
    overall = pooled[pooled.part == "all"]
    blocks: list[Block] = [
        Plot(
            "Our extension beside every solver: data profiles",
            "The share solved at τ = 1e-3 by best queried point, pooled over channels. The "
            "published method and its ablations are told the noise level; our extension is not.",
            draw.data_profiles(profiles),
        ),
        Plot(
            "Our extension beside every solver: queried and returned",
            "Solve rates at τ = 1e-3, pooled over channels and dimensions, with 95% intervals. "
            "Budgets are in brackets.",
            draw.queried_and_returned(usual[usual.part == "all"]),
        ),
        _rates(
            "Every solver, with f_L from all of them",
            "Here the extension's queries lower f_L too, which is the stricter test.",
            overall[overall.reference == "all"].assign(part=overall.scored, published=None),
            ("tau",),
        ),
    ]
    if len(ours):
        blocks.append(
            _rates(
                "Our extension: by channel, dimension and tolerance", "", ours, ("scored", "tau")
            )
        )
    return blocks


def _rates(title: str, caption: str, rows: pd.DataFrame, down: tuple[str, ...] = ()) -> Table:
    cells = rows.rate.map("{:.1f}".format) + rows.published.map(
        lambda rate: "" if pd.isna(rate) else f" [{rate:.1f}]"
    )
    index = ["scope", "solver", "budget", *down]
    table = rows.assign(cell=cells, scope=rows.scope.map(SCOPES)).pivot(
        index=index, columns="part", values="cell"
    )
    order = sorted(
        table.columns, key=lambda part: (part[0] == "n", len(part) * (part[0] == "n"), part)
    )
    table = table[order].sort_index(level="scope", ascending=False, sort_remaining=False)
    shown = table.reset_index().rename(columns={"tau": "τ"})
    return Table(title, caption, shown, folded=bool(down) or not caption)

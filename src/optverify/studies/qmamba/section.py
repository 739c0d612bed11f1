"""The report's section on one Q-Mamba study, made here or recorded."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from optverify.report.blocks import Block, Download, Plot, Section, Table, Text
from optverify.stats.hypotheses import EXPLORATORY, Hypothesis
from optverify.studies.qmamba import figures as draw
from optverify.studies.qmamba import published
from optverify.studies.qmamba import section_tables as tabulate
from optverify.studies.qmamba.hypotheses import (
    ABLATED,
    BY_LOG_ERROR,
    EXTENDED,
    LEARNS,
    RIVALS,
    TIMED,
    TRANSFERS,
)
from optverify.studies.qmamba.measures import GAIN, HELD_OUT_PERF, LOG_ERROR, PERF, RANK
from optverify.studies.qmamba.settings import CONTROLLER_FILE, LONG, OURS, QMambaSettings
from optverify.studies.qmamba.study import QMamba

Tables = Mapping[str, pd.DataFrame]

DESIGN = (
    "A controller sets an evolutionary algorithm's 3, 10 or 16 parameters (Alg0, Alg1, Alg2) at "
    "every generation. Perf, the paper's measure, is the share of the first population's error "
    "that a run removes. It saturates, so log₁₀ of the remaining error (floored at 1e-8) and ranks "
    "stand beside it. {trained} Every method's checkpoint is chosen on four held-out training "
    "functions, and all methods of a seed share their run seeds. Each claim is one family of tests "
    "over training seeds, and is supported only if every comparison in it is won."
)
TRAINED = {
    False: "Each training seed trains everything anew, teachers and data included.",
    True: "The teachers, their data and the tuned controls are made once, and every seed scores "
    "them on runs of its own. So the tests hold for these rivals as trained, and leave out how "
    "another training of them would differ.",
}
REMEDY = (
    "Only a run as large as the paper's can refute it, with every rival: optverify qmamba "
    "--configfile config/qmamba-paper.yaml. On a CPU each training of Q-Mamba on Alg0 takes 1.5 "
    "core-hours, its teachers and data about 1 more, and each rival built on attention 15. A test "
    "needs eight seeds."
)
SEEDS = (
    "Dots are training seeds; the diamond and bar are the mean and its 95% interval, which needs "
    "six seeds."
)
RIGHT = f"{SEEDS} Right of zero favours Q-Mamba."


def section(study: QMamba) -> Section:
    settings, tables = study.settings, {name: study.table(name) for name in study.analysis_tables}
    tests, scores = tables["tests"], study.table("scores")
    blocks = [
        *_rivals(tables, scores),
        *_learning(tables, settings),
        *_extension(tables),
        *_ablations(tables, settings),
        *_transfer(tables, settings),
        *_costs(tables, settings),
        Table(
            "Exploratory comparisons",
            "Not corrected for their number: leads, not findings. A lower error or rank is better.",
            tabulate.tested(tests, [EXPLORATORY]),
            folded=True,
        ),
        Download("Each seed's scores", scores),
    ]
    title, facts = "Q-Mamba on the BBOB functions", _particulars(study.provenance)
    claims = study.claims()
    remedies = dict.fromkeys((claim.id for claim in claims if claim.id != EXTENDED.id), REMEDY)
    design = DESIGN.format(trained=TRAINED[settings.shared])
    return Section(title, _scale(settings), claims, blocks, facts, design=design, remedies=remedies)


def _particulars(provenance: Mapping[str, Any]) -> dict[str, str]:
    kept = provenance["controller_seeds"].items()
    simulator = ", ".join(f"{name} {v}" for name, v in provenance["simulator"].items())
    return {
        "simulator": simulator or "not installed",
        "offline training on": provenance["device"],
        "run time": f"{provenance['cpu_seconds'] / 60:.1f} CPU minutes, cached work included",
        "controllers kept": ", ".join(f"{CONTROLLER_FILE.format(a)} (seed {s})" for a, s in kept),
    }


def _scale(settings: QMambaSettings) -> str:
    budgets = "; ".join(
        f"{name.title()}: {len(b.seeds)} seed(s), {b.trajectories:,} trajectories, "
        f"{b.updates:,} updates of {b.batch_size}, {b.episodes:,} online episodes"
        for name, b in settings.budgets().items()
    )
    scale = f"{settings.generations} generations, {settings.runs} runs a function. {budgets}."
    if LONG in settings.methods:
        scale += f" One long training has {settings.long_updates:,} updates."
    reduced = partial(published.is_reduced, settings)
    if any(reduced(name) and reduced(name, long=True) for name in settings.budgets()):
        return (
            f"Reduced scale, so it cannot refute the paper ({published.GENERATIONS} generations, "
            f"{published.TRAJECTORIES:,} trajectories, {published.EPOCHS} epochs). Here: {scale}"
        )
    return scale


def _ids(hypotheses: Sequence[Hypothesis]) -> tuple[str, ...]:
    return tuple(h.id for h in hypotheses)


def _tests(title: str, tests: pd.DataFrame, hypotheses: Sequence[Hypothesis]) -> Table:
    caption = "Intervals hold the shifts that the uncorrected test does not reject."
    return Table(
        f"{title}: the tests", caption, tabulate.tested(tests, _ids(hypotheses)), folded=True
    )


def _rivals(tables: Tables, scores: pd.DataFrame) -> list[Block]:
    return [
        Plot(
            "Q-Mamba against every rival, on the test functions",
            RIGHT,
            draw.against_rivals(tables["differences"], tables["tests"], PERF),
            _ids(RIVALS),
        ),
        Plot(
            "The same by log error",
            "Left of zero favours Q-Mamba, which is not trained on this measure.",
            draw.against_rivals(tables["differences"], tables["tests"], LOG_ERROR),
            _ids(BY_LOG_ERROR),
        ),
        _tests("Against every rival", tables["tests"], [*RIVALS, *BY_LOG_ERROR]),
        Table(
            "Our figures beside the published table",
            "Means over the eight test functions and all seeds. The published Perf is for 500 "
            "generations on other instances, so compare the order and not the digits. Methods are "
            "ranked by error on each function and seed; lower is better.",
            tabulate.beside_published(tables["means"]),
        ),
        *(
            Table(f"{title} by function", "Means over seeds.", table, folded=True)
            for title, table in (
                ("Perf", tabulate.by_function(scores, PERF, 4)),
                ("Ranks", tabulate.by_function(tables["ranks"], RANK, 1)),
            )
        ),
        Plot(
            "Convergence on the test functions",
            "Means over functions, runs and seeds. Offline methods are solid, online ones dashed "
            "and the controls dotted.",
            draw.curves(tables["progress"], "generation", "log_error", "log₁₀ of the error"),
        ),
    ]


def _learning(tables: Tables, settings: QMambaSettings) -> list[Block]:
    learning = tables["learning"]
    blocks: list[Block] = [
        Plot(
            "Q-Mamba against every rival, on the held-out training functions",
            "Only our extension and its constant train on f4, f11, f14 or f18, and on other "
            "instances. These choose the checkpoints, with other run seeds than here, and our "
            f"implementations were developed on them. {RIGHT}",
            draw.against_rivals(tables["differences"], tables["tests"], HELD_OUT_PERF),
            (LEARNS.id,),
        ),
        Plot(
            "Training, checkpoint by checkpoint",
            "Means over seeds. A line that still rises at the end marks a method that a larger "
            "budget would help.",
            draw.curves(
                learning[learning.method != LONG],
                "checkpoint",
                "perf",
                "Perf on the held-out functions",
            ),
        ),
    ]
    if LONG in settings.methods:
        caption = (
            "One seed, whose highest point here is the controller that is tested. The vertical "
            "line is the budget of every seed's Q-Mamba, and the horizontal ones are the others' "
            "best checkpoints."
        )
        blocks.append(Plot("The long training", caption, draw.long_training(learning, settings)))
    return blocks


def _extension(tables: Tables) -> list[Block]:
    tests = tables["tests"]
    if not (tests.method == OURS).any():
        return [Text("This run does not compare our feedback controller.", (EXTENDED.id,))]
    return [
        Plot(
            "Our extension: a feedback controller that learns from log error",
            "It is no evidence for the paper. It trains on more instances and dimensions of the "
            f"training functions, as does the constant tuned on log error. {SEEDS} Left of zero "
            "favours ours.",
            draw.against_rivals(tables["differences"], tests, LOG_ERROR, OURS),
            (EXTENDED.id,),
        ),
        _tests("Our extension", tests, [EXTENDED]),
    ]


def _ablations(tables: Tables, settings: QMambaSettings) -> list[Block]:
    if not settings.ablation_seeds:
        return [Text("The config leaves out the ablations.", _ids(ABLATED))]
    return [
        Plot(
            "Ablations on Alg0",
            f"λ pulls the values of untried actions to 0, β weights the last parameter's error, "
            f"and μ is the teachers' share of the data. {RIGHT}",
            draw.against_ablations(tables["differences"], tables["tests"]),
            _ids(ABLATED),
        ),
        Table(
            "Ablations beside the published figures",
            "Means over seeds. The paper's own setting is the main model, with all of its seeds.",
            tabulate.ablations(tables["means"]),
        ),
        _tests("Ablations", tables["tests"], ABLATED),
    ]


def _transfer(tables: Tables, settings: QMambaSettings) -> list[Block]:
    tests, task = tables["tests"], settings.transfer
    if not (tests.measure == GAIN).any():
        return [Text("This run compares no controllers on MuJoCo.", (TRANSFERS.id,))]
    return [
        Plot(
            "Transfer to neuroevolution",
            f"Alg0's controllers, not retrained, evolve a policy's weights with 10 members for "
            f"{task.generations} generations, on episodes of {task.steps} steps (the paper: "
            f"{published.TRANSFER_GENERATIONS} and {published.TRANSFER_STEPS:,}). The gain is the "
            "rise of the best return over all methods' mean rise, averaged over tasks. The claim "
            f"is that Q-Mamba is less than {-TRANSFERS.lead:.0%} behind each online rival. "
            "Keeping up means little unless they beat the controls.",
            draw.transfer(tables["differences"], tests),
            (TRANSFERS.id,),
        ),
        Table(
            "Best return on each task",
            f"Means over seeds, with {task.runs} run(s) each.",
            tabulate.returns(tables["returns"]),
        ),
        _tests("Transfer", tests, [TRANSFERS]),
    ]


def _costs(tables: Tables, settings: QMambaSettings) -> list[Block]:
    return [
        Table(
            "The cost of training",
            "CPU seconds on one core, and episodes simulated, for one seed; choosing a checkpoint "
            "is left out. Offline methods share their data, updates and batch size, so their times "
            "compare networks and losses, at this length of episode. An online method's time "
            "follows from the episodes that the config gives it. So the ratio to Q-Mamba's shows "
            "what these budgets cost, beside the Perf that they bought, and not the least time "
            "that either needs. The claims are tested on Alg0.",
            tabulate.costs(tables["seconds_means"], settings),
            _ids(TIMED),
        ),
        _tests("Cost", tables["seconds_tests"], TIMED),
    ]

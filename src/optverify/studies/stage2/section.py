"""The report's section on one Stage 2 run, made here or recorded."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from optverify.report import marks
from optverify.report.blocks import Block, Plot, Section, Table, Text
from optverify.stats.hypotheses import EXPLORATORY
from optverify.studies.stage2 import figures as plots
from optverify.studies.stage2.hypotheses import HYPOTHESES, POINTS
from optverify.studies.stage2.measures import CATASTROPHIC, FINAL
from optverify.studies.stage2.section_own import downloads, own_section, remedies, tests_table
from optverify.studies.stage2.study import Stage2

TITLE = "Stage 2: tuning a network under drift"
DESIGN = (
    "Each method tunes six hyperparameters and sees only validation loss and time. Its answer is "
    "retrained with three fresh seeds and scored on the test images under the final drift. All "
    "claims are tested on the monotone scenario, in which we make the validation images noisier at "
    "every trial. They form three families of three."
)
FAMILY_TITLES = {
    "proposal": "The published method against its rivals",
    "mechanism": "The proposal's three promises",
    "default": "Our extension against the same rivals",
}
FAMILY_CAPTIONS = {
    "proposal": "The method as the proposal gives it, with its acceptance ratio corrected.",
    "mechanism": "The published method against itself without the time column. Faster "
    "improvement is the answer's test accuracy averaged over the budgets plotted below.",
    "default": "These rows say nothing about the paper.",
}
DRIFT_COLUMNS = {
    "scenario": "scenario",
    "centre_movement": "centre's loss moves by",
    "median_to_best_gap": "median − best loss",
    "accuracy_kept": "share of accuracy kept",
    "change_spread": "s.d. of the change",
    "rank_correlation": "ranks, first to last",
    "loss_accuracy_correlation": "ranks, loss to accuracy",
}


def not_run(reason: str) -> Section:
    claims = [hypothesis.claim("not run", reason) for hypothesis in HYPOTHESES]
    blocks: list[Block] = [Text(reason, tuple(claim.id for claim in claims))]
    return Section(TITLE, "", claims, blocks, design=DESIGN, notice=reason)


def section(study: Stage2) -> Section:
    provenance = study.provenance
    if study.is_own:
        return own_section(study, _scale(provenance) if study.on_images else None)
    tables = {name: study.table(name) for name in study.analysis_tables}
    blocks = [
        *_verdict_blocks(tables),
        *_search_blocks(tables),
        *_drift_blocks(tables),
        *_exploratory_blocks(tables, has_rivals=bool(study.settings.rivals)),
        *downloads(study),
    ]
    scale = f"{_scale(provenance)} {_power(tables['power'].iloc[0])}"
    facts, more = _particulars(provenance), remedies(study)
    return Section(TITLE, scale, study.claims(), blocks, facts, design=DESIGN, remedies=more)


def _particulars(provenance: Mapping[str, Any]) -> dict[str, str]:
    data = provenance["data"]
    return {
        "trained on": " and ".join(provenance["devices"]),
        "data": f"{data['description']}: {data['train_count']:,} training and "
        f"{data['test_count']:,} test images, {len(data['classes'])} classes; "
        f"fingerprint {data['fingerprint']}",
        "trainings": f"{provenance['trainings']:,} distinct ones",
        "run time": f"{provenance['wall_seconds'] / 60:.1f} minutes with a search job running; "
        "work that was already cached is not counted",
    }


def _scale(provenance: Mapping[str, Any]) -> str:
    config = provenance["config"]
    training, size = config["training"], config["image_size"]
    return (
        f"{provenance['data']['description']} at {size}×{size}; {provenance['network']}, "
        f"{training['steps']} steps of {training['batch_size']} images; "
        f"{' and '.join(provenance['devices'])}; {len(config['seeds'])} paired seeds × "
        f"{config['trials']} trainings; scenarios: {', '.join(provenance['runs'])}."
    )


def _power(power: pd.Series) -> str:
    if power.power == 0:
        return "With so few seeds no test can reject: this run is no evidence."
    return (
        f"At the strictest level, {power.level:.3f}, it detects an effect of one standard "
        f"deviation about {power.power:.0%} of the time."
    )


def _verdict_blocks(tables: Mapping[str, pd.DataFrame]) -> list[Block]:
    tests = tables["tests"]
    families = [_family(tests[tests.family == family], family) for family in FAMILY_TITLES]
    if tests.claim.isna().all():
        return families
    accuracies = tests[tests.claim.notna() & (tests.measure != CATASTROPHIC)]
    statements = accuracies.claim.map({h.id: h.statement for h in HYPOTHESES})
    return [
        Plot(
            "Paired differences in test accuracy",
            "Dots are seeds, in order from the top; the diamond and bar are the mean and its 95% "
            "interval, and the dotted mark is the margin. Right of zero favours the claim.",
            marks.differences(tables["differences"], accuracies, POINTS, list(statements)),
        ),
        *families,
        Plot(
            "Permutation distributions",
            "The mean difference under each pattern of signs. The solid line is the observed "
            "mean; p, before Holm's correction, is the share of patterns on or beyond the lines.",
            plots.permutation_distributions(tables["nulls"], tests),
        ),
    ]


def _family(tests: pd.DataFrame, family: str) -> Block:
    title, ids = FAMILY_TITLES[family], tuple(h.id for h in HYPOTHESES if h.family == family)
    if tests.empty:
        return Text(f"{title}: the config leaves out the runs to compare.", ids)
    rows = tests_table(tests, True).drop(columns=["scenario", "method"])
    return Table(title, FAMILY_CAPTIONS[family], rows, ids)


def _search_blocks(tables: Mapping[str, pd.DataFrame]) -> list[Block]:
    return [
        Plot(
            "Final accuracy in every scenario",
            "Dots are seeds; the diamond and bar are the mean and its 95% interval."
            + " “Random (detrended)” picks from random search after a line in time is removed."
            * ("random-detrended" in set(tables["means"].method)),
            plots.final_accuracy(tables["measures"], tables["means"]),
        ),
        Plot(
            "Accuracy against trials",
            "Means over seeds under monotone drift. The first panel is the proposal's own measure; "
            "it stalls because later trials face harder data. The last one scores every answer "
            "on the same data.",
            plots.accuracy_against_trials(tables["progress"], tables["budget_means"]),
        ),
        Plot(
            "Catastrophic updates",
            "An update moves a method's answer to another trial. It is catastrophic if, on the "
            "same validation data, the loss rises by more than twice the standard deviation of "
            "the difference between two trainings. A method that seldom moves makes few of them. "
            "Bars are means, dots are seeds; methods that may answer with an untried point are "
            "left out.",
            plots.catastrophic_updates(tables["measures"], tables["means"]),
        ),
    ]


def _drift_blocks(tables: Mapping[str, pd.DataFrame]) -> list[Block]:
    summary = tables["drift_summary"]
    return [
        Plot(
            "The drift as measured",
            "The middle configuration, trained three times for each seed and scored on the "
            "validation data of each moment. One line per seed.",
            plots.drift_curves(tables["drift_curves"]),
        ),
        Plot(
            "How far the drift is from additive",
            "Random configurations under monotone drift. If the drift were additive, as the method "
            "assumes, the first panel would be a level line. The second shows how well the "
            "loss, which methods see, tracks accuracy, by which they are scored.",
            plots.drift_additivity(tables["drift_changes"]),
        ),
        Table(
            "Strength and shape of the drift",
            "Means over seeds. The gap, the spread of the change from first to last moment and "
            "the rank correlations are over each seed's random configurations. Training the "
            f"centre again changes its loss by {summary.training_noise.iloc[0]:.3f} (s.d.).",
            summary[list(DRIFT_COLUMNS)].rename(columns=DRIFT_COLUMNS),
        ),
    ]


def _exploratory_blocks(tables: Mapping[str, pd.DataFrame], has_rivals: bool) -> list[Block]:
    tests, means = tables["tests"], tables["means"]
    accuracy = means[means.measure == FINAL].pivot(
        index="method", columns="scenario", values="mean"
    )
    failed = means[(means.measure == "failed_trials")].set_index("method")
    costs = tables["optimizer_seconds"].set_index("method")
    methods = (100 * accuracy[means.scenario.unique()]).assign(
        **{
            "failed trials a run (monotone)": failed[failed.scenario == "monotone"]["mean"],
            "optimizer ms a trial": 1000 * costs.optimizer_seconds,
        }
    )
    return [
        Table(
            "Methods at a glance",
            "Mean test accuracy (%) by scenario, diverged trainings, and the CPU time that the "
            "method itself takes.",
            methods.loc[costs.index].reset_index(),
        ),
        Table(
            "Exploratory comparisons",
            "Not fixed in advance and not corrected for their number: leads, not findings.",
            tests_table(tests[tests.family == EXPLORATORY], True).drop(
                columns=["measure", "Holm p"]
            ),
            folded=not has_rivals,  # a user's own rival is compared only here
        ),
    ]

"""The short section on a study of one's own."""

from math import ceil

import pandas as pd

from optverify.report import marks
from optverify.report.blocks import Block, Download, Plot, Section, Table
from optverify.report.tests_table import readable
from optverify.stats.hypotheses import EXPLORATORY
from optverify.studies.stage2.hypotheses import SCALES, scale_of
from optverify.studies.stage2.measures import FINAL
from optverify.studies.stage2.settings import Stage2Settings
from optverify.studies.stage2.study import Stage2
from optverify.tasks.images.settings import ImageSettings

DESIGN = (
    "Every method meets the same seeds, sees only loss and time, and gives an answer that the task "
    "scores."
)


def own_section(study: Stage2, scale: str | None) -> Section:
    config, tests, pairs = study.settings, study.table("tests"), study.table("differences")
    claimed, exploratory = (tests[(tests.family == EXPLORATORY) == lead] for lead in (False, True))
    statements = {claim.id: claim.statement for claim in study.claims()}
    blocks: list[Block] = []
    for measure, rows in claimed.groupby("measure", sort=False):
        shown = scale_of(measure, study.on_images)
        caption = (
            "Dots are pairs; the diamond and bar are the mean and its 95% interval, and a dotted "
            f"mark is the margin. {'Right' if shown.sign > 0 else 'Left'} of zero favours it."
        )
        figure = marks.differences(pairs, rows, shown, list(rows.claim.map(statements)))
        blocks.append(Plot(f"Paired differences in {measure}", caption, figure, tuple(rows.claim)))
    blocks.append(_methods(study))
    if len(claimed):
        blocks.append(Table("The tests", "", tests_table(claimed, study.on_images), folded=True))
    if len(exploratory):
        caption = "Not corrected for their number: leads, not findings."
        rows = tests_table(exploratory, study.on_images).drop(columns="Holm p")
        blocks.append(Table("Exploratory comparisons", caption, rows, folded=True))
    usual = f"{len(config.seeds):,} paired seeds × {config.trials} trials; a lower score is better."
    unused = {"tuning", *(() if study.on_images else ImageSettings.model_fields)}
    used = config.model_dump(mode="json", include=Stage2Settings.model_fields.keys() - unused)
    return Section(
        f"The task {config.task}",
        scale or usual,
        study.claims(),
        [*blocks, *downloads(study)],
        config=used,
        design=DESIGN,
        remedies=remedies(study),
        keeps_ids=True,
    )


def tests_table(tests: pd.DataFrame, on_images: bool) -> pd.DataFrame:
    headings = {
        name: f"{name.replace('_', ' ')} ({s.unit.removeprefix('accuracy ')})"
        for name, s in SCALES.items()
    }
    return readable(
        tests, lambda d, name: scale_of(name, on_images)(d), headings if on_images else {}
    )


def downloads(study: Stage2) -> list[Block]:
    return [Download("Each seed's answer and score", study.table("scores"))]


def remedies(study: Stage2) -> dict[str, str]:
    """Fresh seeds, since a run must not grow because of how its test came out."""
    config, made, found = study.settings, study.provenance, {}
    seconds = made.get("training_seconds", made["wall_seconds"]) / len(config.seeds)
    first = max(*config.seeds, *config.tuning.seeds) + 1
    for test in study.table("tests").dropna(subset="claim").itertuples():
        if not test.seeds_to_settle > 0:
            found[test.claim] = "No run that we could afford would, if the effect is as measured."
            continue
        count = ceil(test.seeds_to_settle * len(config.seeds) / test.pairs)
        found[test.claim] = (
            f"Run this config again with --config name=more seeds={first}..{first + count - 1}. "
            f"That takes about {ceil(count * seconds / 60):,} minutes on this run's device."
        )
    return found


def _methods(study: Stage2) -> Table:
    means = study.table("means").rename(columns={"low": "95% from", "high": "to"})
    if study.on_images:
        return Table(
            "The methods", "Test accuracy.", means[means.measure == FINAL].drop(columns="measure")
        )
    costs = (
        study.table("scores")
        .groupby(["scenario", "method"], as_index=False)
        .agg(
            **{
                "failed trials a run": ("failed_trials", "mean"),
                "optimizer ms a trial": (
                    "optimizer_seconds",
                    lambda seconds: 1000 * seconds.mean(),
                ),
            }
        )
    )
    rows = means.merge(costs)
    varied = [
        name for name in rows if name not in ("scenario", "measure") or rows[name].nunique() > 1
    ]
    return Table("The methods", "The scores of their answers, over all their seeds.", rows[varied])

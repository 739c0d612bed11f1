"""The short section on a study of one's own."""

from functools import partial

import pandas as pd

from optverify.report.blocks import Block, Plot, Section, Table, Text
from optverify.report.tests_table import readable
from optverify.stats.hypotheses import EXPLORATORY
from optverify.studies.stage2.figures import paired_differences
from optverify.studies.stage2.hypotheses import UNITS, shown
from optverify.studies.stage2.measures import FINAL
from optverify.studies.stage2.settings import Stage2Settings
from optverify.studies.stage2.study import Stage2
from optverify.tasks.images.settings import ImageSettings

DESIGN = (
    "Every method meets the same seeds, sees only loss and time, and gives an answer that the task "
    "scores. A claim is supported if the two-sided sign-flip test of the paired differences "
    "rejects in its favour, with Holm's correction at 5% within its family. It is refuted if "
    "that test rejects against it, or if a one-sided test rules out a gain as large as its "
    "margin. “Inconclusive” does not mean “no effect”."
)


def own_section(study: Stage2, scale: str | None) -> Section:
    config, tests, pairs = study.settings, study.table("tests"), study.table("differences")
    claimed, exploratory = (tests[(tests.family == EXPLORATORY) == lead] for lead in (False, True))
    blocks: list[Block] = [Text(DESIGN)]
    for measure, rows in claimed.groupby("measure", sort=False):
        factor = UNITS[measure][0] if study.on_images else 1
        side = "Right" if factor > 1 else "Left"
        caption = (
            "Dots are pairs; the diamond and bar are the mean and its 95% interval, and a dotted "
            f"mark is the margin. {side} of zero favours the first method named."
        )
        figure = paired_differences(pairs, rows, factor)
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
    title = f"The task {config.task}"
    return Section("stage2", title, scale or usual, study.claims(), blocks, config=used)


def tests_table(tests: pd.DataFrame, on_images: bool) -> pd.DataFrame:
    headings = {name: f"{name.replace('_', ' ')} ({unit})" for name, (_, unit) in UNITS.items()}
    return readable(tests, partial(shown, on_images=on_images), headings if on_images else {})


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

"""The report's section on one run of the study on natural drift."""

import numpy as np
import pandas as pd

from optverify.labels import label
from optverify.report import marks
from optverify.report.blocks import Block, Download, Plot, Section, Table, Text
from optverify.report.tests_table import readable
from optverify.stats.hypotheses import EXPLORATORY
from optverify.studies.stage2.tables import RUN
from optverify.studies.streams.analysis import SCALE
from optverify.studies.streams.hypotheses import MEASURES, POOLED
from optverify.studies.streams.study import Streams

TITLE = "Real drift: tuning a learner on time-ordered tables"
DESIGN = (
    "No drift here is of our making. Each trial trains a quick learner on the rows before a moment "
    "and validates it on the window after, and the moment moves on. The answer is scored on the "
    "three windows after the search (“later”, which a claim is about unless it says otherwise) and "
    "on the last one (“now”, or “for the present”). A difference is 100 times that of the "
    "logarithms of the losses, so about per cent. "
    "A series is one column of a table, and its stretches count as one in a test; "
    "with a lone series, they share no scored row and count singly. “Frozen window” is Optuna's GP "
    "on the first window throughout. “Hindsight” is the same search on eight moments at each trial."
)
REMEDY = (
    "More series would, and more stretches only in part. Name further tables under "
    "streams.task_settings and run optverify streams. The recorded design costs about 5 "
    "core-minutes a series."
)
HEADINGS = {"loss": "loss, % of no tuning", "excess": "above hindsight, %"}


def section(study: Streams) -> Section:
    config, tests, claims = study.settings, study.table("tests"), study.claims()
    claimed, blocks = tests[tests.family != EXPLORATORY], list[Block]()
    for measure, rows in claimed.groupby("measure", sort=False):
        names = list(rows.method.map(label) + " − " + rows.baseline.map(label))
        blocks.append(
            Plot(
                f"Paired differences in loss, {measure}",
                "Dots are the units of the test; the diamond and bar are the mean and its 95% "
                "interval, and the dotted mark is the margin. Left of zero favours the first.",
                marks.differences(study.table("differences"), rows, SCALE, names),
                tuple(rows.claim),
            )
        )
    if absent := tuple(claim.id for claim in claims if claim.verdict == "not run"):
        blocks.append(Text("The config leaves out the runs that some claims need.", absent))
    blocks += [
        _methods(study.table("methods")),
        *(_by_series(study.table("series"), measure) for measure in MEASURES),
        Table("The tests", "", _tests(claimed), folded=True),
        Table(
            "Exploratory comparisons",
            "Not corrected for their number: leads, not findings.",
            _tests(tests[tests.family == EXPLORATORY]).drop(columns="Holm p"),
            folded=True,
        ),
        Download("Each search's scores", study.table("scores")[[*RUN, "unit", *MEASURES]]),
    ]
    scale = (
        f"{', '.join(study.series)}; {len(config.seeds)} stretches × {config.trials} trials; "
        f"scenarios: {', '.join(config.scenarios)}."
    )
    used = config.model_dump(
        mode="json", include={*study.table_type.model_fields, "method_settings"}
    )
    remedies = dict.fromkeys((claim.id for claim in claims), REMEDY)
    return Section(TITLE, scale, claims, blocks, config=used, design=DESIGN, remedies=remedies)


def _tests(tests: pd.DataFrame) -> pd.DataFrame:
    table = readable(tests, lambda difference, _: SCALE(difference), {})
    return table.replace({"scenario": {POOLED: "all"}})


def _methods(methods: pd.DataFrame) -> Table:
    rows = methods.sort_values(["measure", "loss"])
    shown = rows[["measure", "method", "runs"]].assign(
        **{text: (100 * rows[name]).round(1) for name, text in HEADINGS.items() if name in rows}
    )
    if "ratio" in rows:
        ends = [rows[name].map("{:.2f}".format) for name in ("ratio", "ratio_low", "ratio_high")]
        ratios = ends[0] + " (" + ends[1] + " to " + ends[2] + ")"
        shown["our extension's excess over its"] = ratios.where(rows.ratio.notna())
    caption = "Geometric means, each series counting once. The intervals resample series."
    return Table("The methods", caption, shown)


def _by_series(series: pd.DataFrame, measure: str) -> Table:
    rows = series[series.measure == measure].pivot(index="method", columns="unit", values="value")
    rows = rows[series.unit.unique()]  # in the config's order, not the alphabet's
    shown = (100 * np.exp(rows)).round().astype("Int64").reset_index()
    return Table(f"Each series, {measure}", "The loss, in per cent of no tuning's.", shown)

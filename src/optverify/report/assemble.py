"""Puts a run's stages, and the recorded runs, into one report and one list of claims."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from optverify.report import background, departures, page
from optverify.report.blocks import Section
from optverify.stats.claims import write_claims
from optverify.storage.files import replacing
from optverify.storage.provenance import read_provenance
from optverify.studies.paper_suite import section as paper_suite
from optverify.studies.qmamba import section as qmamba
from optverify.studies.stage1 import section as stage1
from optverify.studies.stage2 import section as stage2
from optverify.studies.stage2.gate import why_closed

Draw = Callable[[Path, Mapping[str, Any]], Section]


def write_report(preset: str, root: Path, records: list[Path]) -> None:
    """`records` are the folders of recorded runs, already analysed under `root`."""

    def recorded(draw: Draw, record: Path, tables: str = "") -> Section:
        provenance = read_provenance(record)
        section = draw(root / "recorded" / record.name / tables, provenance)
        return background.as_recorded(section, record.name, provenance)

    def recorded_and_own(draw: Draw, record_name: str, stage: str) -> list[Section]:
        earlier = [recorded(draw, record) for record in records if record.name == record_name]
        return [*earlier, draw(root / stage, read_provenance(root / stage))]

    if reason := why_closed(root / "gate.json"):
        benchmark = stage2.not_run(reason)
    else:
        benchmark = stage2.section(root / "stage2", read_provenance(root))
    sections = [
        benchmark,
        *(recorded(stage2.section, r, "stage2") for r in records if (r / "stage2").is_dir()),
        stage1.section(root / "stage1"),
        *recorded_and_own(paper_suite.section, "paper-suite", "paper_suite"),
        *recorded_and_own(qmamba.section, "qmamba", "qmamba"),
        departures.section(),
    ]
    write_claims(root / "claims.json", [claim for s in sections for claim in s.claims])
    with replacing(root / "report.html") as scratch:
        scratch.write_text(page.render(preset, sections), "utf-8")

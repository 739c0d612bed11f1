"""Puts a run's stages, and the recorded runs, into one report and one list of claims."""

from pathlib import Path

from optverify.claims import write_claims
from optverify.files import replacing
from optverify.provenance import read_provenance
from optverify.report import background, page, paper_suite, stage1, stage2
from optverify.report.blocks import Section
from optverify.stage2.gate import why_closed


def write_report(preset: str, root: Path, records: list[Path]) -> None:
    """`records` are the folders of recorded runs, already analysed under `root`."""
    if reason := why_closed(root / "gate.json"):
        benchmark = stage2.not_run(reason)
    else:
        benchmark = _benchmark(root, root)
    sections = [
        benchmark,
        *(_recorded(record, root) for record in records if (record / "stage2").is_dir()),
        stage1.section(root / "stage1"),
        *(_recorded(record, root) for record in records if not (record / "stage2").is_dir()),
        _suite(root / "paper_suite", root / "paper_suite"),
        background.departures(),
    ]
    write_claims(root / "claims.json", [claim for s in sections for claim in s.claims])
    with replacing(root / "report.html") as scratch:
        scratch.write_text(page.render(preset, sections), "utf-8")


def _benchmark(made: Path, analysed: Path) -> Section:
    provenance = read_provenance(made)
    return background.with_provenance(stage2.section(analysed / "stage2", provenance), provenance)


def _suite(made: Path, analysed: Path) -> Section:
    return paper_suite.section(analysed, read_provenance(made))


def _recorded(record: Path, root: Path) -> Section:
    draw = _benchmark if (record / "stage2").is_dir() else _suite
    section = draw(record, root / "recorded" / record.name)
    return background.as_recorded(section, record.name, read_provenance(record))

"""Puts the studies of a run, and the recorded runs, into one report and one list of claims."""

from dataclasses import replace
from pathlib import Path

from optverify.report import background, departures, page
from optverify.report.blocks import Section
from optverify.stats.claims import why_closed, write_claims
from optverify.storage.files import read_json, replacing
from optverify.studies.base import Study
from optverify.studies.chain import step


def write_report(studies: list[Study], preset: str, folder: Path, manual: Path) -> None:
    """Every study is analysed already, and every record replayed."""
    papers = dict(study.paper for study in studies if study.paper and not study.is_own)
    sections = [*map(section_of, studies), *departures.sections(manual, papers)]
    write_claims(folder / "claims.json", [claim for s in sections for claim in s.claims])
    with replacing(folder / "report.html") as scratch:
        scratch.write_text(page.render(preset, sections, papers), "utf-8")


def section_of(study: Study) -> Section:
    if study.gate and (reason := why_closed(study.gate)):
        section = step(study, "section").not_run(reason)
    else:
        section = background.with_provenance(
            step(study, "section").section(study), study.provenance
        )
    if study.analysed_in:
        replayed = read_json(study.analysed_in / "replay.json")
        section = background.as_recorded(section, study.root.name, study.provenance, replayed)
    return replace(section, paper=study.paper.name if study.paper and not study.is_own else "")

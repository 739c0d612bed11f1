"""Puts the studies of a run, and the recorded runs, into one report and one list of claims."""

from dataclasses import replace
from pathlib import Path

from optverify.report import background, departures, page
from optverify.report.blocks import Section
from optverify.stats.answers import Run
from optverify.stats.claims import why_closed, write_claims
from optverify.storage.files import replacing
from optverify.studies.base import Study
from optverify.studies.chain import step
from optverify.studies.summary import run_of


def write_report(studies: list[Study], preset: str, folder: Path, manual: Path) -> None:
    """Every study is analysed already."""
    papers = dict(study.paper for study in studies if study.paper and not study.is_own)
    parts = [part_of(study) for study in studies]
    claims = [
        replace(claim, id=run.id.removesuffix(study.name) + claim.id)
        for study, (run, _) in zip(studies, parts, strict=True)
        for claim in run.claims
    ]
    write_claims(folder / "claims.json", claims)
    text = page.render(preset, parts, papers, departures.blocks(manual, papers))
    with replacing(folder / "report.html") as scratch:
        scratch.write_text(text, "utf-8")


def part_of(study: Study) -> tuple[Run, Section]:
    if study.gate and (reason := why_closed(study.gate)):
        section = step(study, "section").not_run(reason)
    else:
        section = step(study, "section").section(study)
        section = background.with_provenance(section, study.provenance)
    return replace(run_of(study, section.claims), remedies=section.remedies), section

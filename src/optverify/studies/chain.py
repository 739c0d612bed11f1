"""The steps that every study goes through: run, gather, analyse, replay and record."""

import logging
import shutil
import time
from collections import defaultdict
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

from optverify.stats.claims import write_claims
from optverify.stats.replay import replay_sentence
from optverify.storage.files import read_json, replacing, write_json
from optverify.storage.provenance import write_provenance
from optverify.studies.base import Rows, Study

log = logging.getLogger(__name__)


def step(study: Study, module: str) -> Any:
    """None if the study has no such module."""
    name = study.module(module)
    return import_module(name) if name else None


def run(study: Study, work: Any, output: Path) -> None:
    began = time.time()
    tables = step(study, "execute").run(study, work)
    write_json(output, {"tables": tables, "span": [began, time.time()]}, indent=None)


def gather(study: Study, job_files: Iterable[Path]) -> None:
    import pandas as pd  # here, since most jobs only run

    rows: Rows = defaultdict(list)
    spans = []
    for job in map(read_json, job_files):
        spans.append(job["span"])
        for name, more in job["tables"].items():
            rows[name] += more
    if own := step(study, "tables"):
        tables, facts = own.gather(study, rows)
    else:
        tables, facts = {name: pd.DataFrame(rows[name]) for name in study.raw_tables}, {}
    _write(study, study.raw_tables, tables)
    write_provenance(
        study.root,
        [str(study.module("execute")), *study.code()],
        study=study.name,
        config=study.settings.model_dump(mode="json"),
        **facts,
        wall_seconds=round(_covered(spans), 1),
    )


def analyse(study: Study) -> None:
    tables, claims = step(study, "analysis").analyse(study)
    _write(study, study.analysis_tables, tables)
    write_claims(study.claims_file, claims)


def replay(study: Study, output: Path) -> None:
    """For each part of a record, whether it repeats with today's code."""
    own = step(study, "replay")
    write_json(output, found := own.replay(study) if own else {})
    log.info("The record %s: %s", study.root.name, replay_sentence(found))


def record(study: Study, destination: Path) -> None:
    """The provenance goes first and comes back last, so that half a record is no record."""
    provenance = study.root / "provenance.json"
    files = {destination / path.relative_to(study.root): path for path in study.kept()}
    if missing := [path for path in (*files.values(), provenance) if not path.exists()]:
        raise FileNotFoundError(f"{missing[0]} is missing, so nothing was recorded")
    (destination / provenance.name).unlink(missing_ok=True)
    for copy, path in (*files.items(), (destination / provenance.name, provenance)):
        with replacing(copy) as scratch:
            shutil.copyfile(path, scratch)


def _write(study: Study, names: Iterable[str], tables: dict[str, Any]) -> None:
    from optverify.storage.tables import write_table

    for name in names:
        write_table(tables[name], study.path(name), study.float_format)


def _covered(spans: list[list[float]]) -> float:
    """The time during which at least one job ran."""
    total, reached = 0.0, 0.0
    for began, ended in sorted(spans):
        total += max(0.0, ended - max(began, reached))
        reached = max(reached, ended)
    return total

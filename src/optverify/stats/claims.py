"""Claims and their verdicts, as stored in claims.json."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from optverify.storage.files import read_json, write_json

Verdict = Literal["supported", "refuted", "inconclusive", "not run"]


@dataclass(frozen=True)
class Claim:
    id: str
    statement: str  # one short line
    verdict: Verdict
    evidence: str  # the measured effect beside its threshold or interval, in a sentence or two


def write_claims(path: Path, claims: Iterable[Claim]) -> None:
    write_json(path, [asdict(claim) for claim in claims])


def read_claims(path: Path) -> list[Claim]:
    return [Claim(**entry) for entry in read_json(path)]

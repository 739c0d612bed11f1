"""Claims and their verdicts, as stored in claims.json."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from optverify.storage.files import read_json, write_json

Verdict = Literal["supported", "refuted", "inconclusive", "not run"]
Owner = Literal["paper", "proposal", "extension", "check", "user"]


@dataclass(frozen=True)
class Claim:
    id: str
    statement: str  # one short line
    verdict: Verdict
    evidence: str  # the measured effect beside its threshold or interval, in a sentence or two
    owner: Owner = "paper"  # who makes the claim; `extension` and `check` are this project's


def write_claims(path: Path, claims: Iterable[Claim]) -> None:
    write_json(path, [asdict(claim) for claim in claims])


def read_claims(path: Path) -> list[Claim]:
    return [Claim(**entry) for entry in read_json(path)]


def why_closed(gate: Path) -> str:
    """A gate holds the claims that a study rests on and that did not hold. Empty if none."""
    failed = ", ".join(f"{claim.id} is {claim.verdict}" for claim in read_claims(gate))
    return failed and f"Stage 2 was not run, because in Stage 1 {failed}."

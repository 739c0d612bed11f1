"""Claims and their verdicts, as stored in claims.json."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

from optverify.storage.files import read_json, write_json

Verdict = Literal["supported", "refuted", "inconclusive", "not run"]
Owner = Literal["paper", "proposal", "extension", "check", "user"]


def signed(number: float, digits: int | None) -> str:
    """A number that rounds to 0 gets no sign, which could be the wrong one."""
    text = f"{number:+z.3g}" if digits is None else f"{number:+z.{digits}f}"
    return text if float(text) else text[1:]


def with_unit(number: str, unit: str) -> str:
    return number + " " * (unit[0] != "%") + unit


@dataclass(frozen=True)
class Effect:
    """The difference that decides a claim."""

    value: float
    interval: tuple[float, float] | None  # 95%
    margins: tuple[float, ...]  # what it is measured against, besides zero
    sign: int  # of a difference that favours the method
    unit: str
    digits: int | None
    against: str = ""  # which rival, if the claim has several

    def __str__(self) -> str:
        ends = " to ".join(signed(end, self.digits) for end in self.interval or ())
        return with_unit(signed(self.value, self.digits), self.unit) + f" ({ends})" * bool(ends)


@dataclass(frozen=True)
class Claim:
    id: str
    statement: str  # one short line
    verdict: Verdict
    evidence: str  # the measured effect beside its threshold or interval, in a sentence or two
    owner: Owner = "paper"  # who makes the claim; `extension` and `check` are this project's
    effect: Effect | None = None
    methods: tuple[str, ...] = ()  # those that it compares


def write_claims(path: Path, claims: Iterable[Claim]) -> None:
    write_json(path, [asdict(claim) for claim in claims])


def read_claims(path: Path) -> list[Claim]:
    return TypeAdapter(list[Claim]).validate_python(read_json(path))


def why_closed(gate: Path) -> str:
    """A gate holds the claims that a study rests on and that did not hold. Empty if none."""
    failed = ", ".join(f"{claim.id} is {claim.verdict}" for claim in read_claims(gate))
    return failed and f"Stage 2 was not run, because in Stage 1 {failed}."

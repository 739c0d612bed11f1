"""One answer for each claim, from the largest of the runs that tested it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from optverify.stats.claims import Claim
from optverify.stats.replay import Replayed

DECIDED = ("supported", "refuted")
EXTENSION = "Our extension"


@dataclass(frozen=True)
class Run:
    """A run of a study, as far as its verdicts need."""

    id: str  # of its section in the report
    paper: str  # empty for a user's own study
    data: str  # a few words on what it ran on
    size: float  # orders the runs of one study. It comes from their design, never their outcome
    claims: list[Claim]
    main: tuple[str, ...] | None = None  # the claims that answer for the paper; all by default
    origin: str = "made here"
    replayed: Replayed | None = None  # None unless it is a record
    remedies: Mapping[str, str] = field(default_factory=dict)  # what would settle an open claim


@dataclass(frozen=True)
class Answer:
    claim: Claim
    run: Run
    others: list[tuple[Claim, Run]]

    @property
    def is_main(self) -> bool:
        return self.run.main is None or self.claim.id in self.run.main

    @property
    def subject(self) -> str:
        """Our extension stands apart, so that its wins are never taken for the paper's."""
        return EXTENSION if self.claim.owner == "extension" else self.run.paper

    @property
    def is_disputed(self) -> bool:
        verdicts = {self.claim.verdict, *(claim.verdict for claim, _ in self.others)}
        return verdicts >= set(DECIDED)


def answers(runs: Iterable[Run]) -> list[Answer]:
    tested: dict[tuple[str, str], list[tuple[Claim, Run]]] = {}
    for run in runs:
        for claim in run.claims:
            tested.setdefault((run.paper, claim.id), []).append((claim, run))
    found = []
    for pairs in tested.values():
        first, *rest = sorted(pairs, key=lambda pair: (pair[0].verdict == "not run", -pair[1].size))
        found.append(Answer(*first, [pair for pair in rest if pair[0].verdict != "not run"]))
    return found


def by_subject(found: Iterable[Answer]) -> dict[str, list[Answer]]:
    """The papers in their order, each with our checks last, and then our extension."""
    groups: dict[str, list[Answer]] = {}
    for answer in sorted(found, key=lambda answer: answer.subject == EXTENSION):
        groups.setdefault(answer.subject, []).append(answer)
    return {
        name: sorted(rows, key=lambda a: a.claim.owner == "check") for name, rows in groups.items()
    }


def overall(main: Iterable[Answer]) -> str:
    """Of a paper's main claims. Our own checks have no say in it."""
    verdicts = {answer.claim.verdict for answer in main if answer.claim.owner == "paper"}
    decided, is_open = verdicts & set(DECIDED), bool(verdicts - set(DECIDED))
    if not decided:
        return "is not settled"
    if len(decided) == 2:
        return "holds in part"
    if "supported" in decided:
        return "holds in part, and is partly open" if is_open else "holds"
    return "fails in part, and is partly open" if is_open else "does not hold"


def replay_state(claim: Claim, run: Run) -> str:
    """By the parts of a record that this claim rests on: its methods, and all that is no method."""
    if run.replayed is None:
        return ""
    parts = {p: same for p, same in run.replayed.items() if p in claim.methods or p[:4] == "the "}
    if False in parts.values():
        return "earlier version"
    if True not in parts.values():
        return "not replayed"
    return "repeats in part" if None in parts.values() else "repeats"

"""The answers of some analysed studies, as the terminal and the README give them."""

from collections.abc import Iterable, Iterator

from optverify.stats.answers import EXTENSION, Answer, Run, answers, by_subject, overall
from optverify.stats.claims import Claim, why_closed
from optverify.storage.files import read_json
from optverify.studies.base import Study


def run_of(study: Study, claims: list[Claim]) -> Run:
    paper = study.paper.name if study.paper and not study.is_own else ""
    main = study.main_claims if paper else None
    if study.gate and why_closed(study.gate):
        return Run(study.name, paper, "not run here", 0, claims, main)
    made, commit = study.provenance, study.provenance["commit"]
    if study.analysed_in is None:
        return Run(study.name, paper, *study.scale(), claims, main, f"made here at commit {commit}")
    return Run(
        f"recorded-{study.root.name}-{study.name}",
        *(paper, *study.scale()),
        claims,
        main,
        f"recorded on {made['date']} at commit {commit}",
        read_json(study.analysed_in / "replay.json") if study.replayed else {},
    )


def main_answers(studies: Iterable[Study]) -> dict[str, list[Answer]]:
    opened = (study for study in studies if not (study.gate and why_closed(study.gate)))
    found = answers(run_of(study, study.claims()) for study in opened)
    return by_subject(answer for answer in found if answer.is_main)


def heading(subject: str, main: list[Answer]) -> str:
    if subject == EXTENSION:
        return f"{EXTENSION}, which is no evidence for any paper"
    return f"{subject} {overall(main)}"


def lines(studies: Iterable[Study]) -> Iterator[str]:
    for subject, main in main_answers(studies).items():
        yield from [f"\n{heading(subject, main)}"] * bool(subject)
        for answer in main:
            claim = answer.claim
            if subject:
                known = "; ".join(map(str, filter(None, [claim.effect, answer.run.data])))
                yield f"  {claim.verdict:<13}{_statement(claim)} [{known}]"
            else:
                yield f"{claim.verdict}: {claim.statement}. {claim.evidence}"


def markdown(studies: Iterable[Study]) -> str:
    rows = ["| Claim | Verdict | Effect (95% interval) | Data |", "|---|---|---|---|"]
    for subject, main in main_answers(studies).items():
        rows.append(f"| **{heading(subject, main)}** | | | |")
        for answer in main:
            claim = answer.claim
            cells = _statement(claim), claim.verdict, str(claim.effect or ""), answer.run.data
            rows.append(f"| {' | '.join(cells)} |")
    return "\n".join(rows)


def _statement(claim: Claim) -> str:
    return claim.statement + " (our check)" * (claim.owner == "check")

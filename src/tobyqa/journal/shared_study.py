"""A study whose one true record is the journal, so that any number of processes can share it."""

import logging
import os
import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from tobyqa.errors import JournalError
from tobyqa.journal import setups
from tobyqa.journal.holds import Holds
from tobyqa.journal.records import (
    FORMAT,
    VERSION,
    Journal,
    Record,
    dump_number,
    dump_result,
    is_version_1,
)
from tobyqa.journal.replay import Origin, Replay
from tobyqa.journal.translation import Translation
from tobyqa.search import Plan, Search
from tobyqa.space import NamedSpace, Params
from tobyqa.study import Study, check_budget
from tobyqa.trial import SUPPLIED, Result, Trial

logger = logging.getLogger("tobyqa")


def journal_path(path: str | os.PathLike[str]) -> Path:
    return Path(path).expanduser().resolve()  # so that all its names share the side files


class SharedStudy(Study):
    """Opening writes nothing: a changed setup goes into the file with the first new trial.

    Results are taken even if another process has changed the study, so that none is lost.
    """

    def __init__(
        self, path: str | os.PathLike[str], plan: Plan, budget: int | None, assume: Params
    ) -> None:
        setups.check_labels(plan.space)
        self._journal = Journal(journal_path(path))
        if not self._journal.path.exists():
            self._journal.path.parent.mkdir(parents=True, exist_ok=True)
            self._journal.path.touch()
        self._holds = Holds(self._journal.path)
        self._plan, self._budget, self._assume = plan, budget, assume
        self._closed = False
        self._replay: Replay | None = None
        with self._journal.turn():
            self._setups_seen = len(self._journal.tally.setups)
        self._caught_up().save()

    @property
    def search(self) -> Search:
        with self._turn():
            pass  # the rules work outside the lock
        return self._caught_up().search

    @property
    def assume(self) -> Params:
        return self._translation.assume

    def counts(self) -> tuple[int, int, int]:
        with self._turn():
            tally = self._journal.tally
            return tally.asked, len(tally.pending), len(self._free())

    def params(self, number: int) -> Params:
        with self._turn():
            return self._translation.params(self._journal.pending(number))

    def ask(self, budget: int | None, lease: float | None, given: Params | None = None) -> Trial:
        journal = self._journal
        with self._turn(writing=True):
            replay, free = self._caught_up(), [] if given else self._free()
            until = {} if lease is None else {"until": dump_number(time.time() + lease)}
            if free:
                trial = replay.search.pending[free[0]].trial
                if until or journal.pending(trial.number)["until"] is not None:
                    journal.write({"event": "again", "number": trial.number} | until)
            else:
                check_budget(budget, journal.tally.asked)
                trial = self._ask_anew(replay, budget, given, until)
            self._holds.keep(journal.tally.pending)
            if lease is None:
                self._holds.take(trial.number)
        replay.save()
        return trial

    def tell(self, number: int, result: Result) -> None:
        self._check_open()
        self._journal.tell(number, result)
        self._holds.release(number)

    def add(self, results: Sequence[tuple[Params, Result]]) -> None:
        with self._turn(writing=True):
            replay = self._caught_up()
            search = replay.search
            search.check_results([result for _, result in results])
            records = [
                {"event": "add", "number": number, "kind": SUPPLIED}
                | {"params": search.space.dump(params)}
                | dump_result(result)
                for number, (params, result) in enumerate(results, start=search.count)
            ]
            self._write(replay, *records)

    def release(self, number: int) -> None:
        if self._journal.tally.pending.get(number, {}).get("until") is not None:
            with self._turn(writing=True):
                if number in self._journal.tally.pending:
                    self._journal.write({"event": "again", "number": number})
        self._holds.release(number)

    def close(self) -> None:
        if self._replay and not self._closed:
            with suppress(JournalError):
                self._caught_up().save(closing=True)
        self._holds.keep(())
        self._closed = True

    def __reduce__(self) -> str:
        raise TypeError("an optimizer with a journal cannot be copied; open the journal again")

    @contextmanager
    def _turn(self, writing: bool = False) -> Iterator[None]:
        if writing:
            self._check_open()
        if self._closed:  # what it knew can still be read
            yield
            return
        with self._journal.turn(writing):
            yield

    def _check_open(self) -> None:
        if self._closed:
            raise JournalError(f"the journal {self._journal.path} has been closed")

    def _free(self) -> list[int]:
        """The trials whose worker is gone, but for those that the space has left behind."""
        now, space = time.time(), self._plan.space
        return [
            number
            for number, record in self._journal.tally.pending.items()
            if (self._holds.is_free(number) if record["until"] is None else record["until"] <= now)
            and space.holds(self._translation.params(record))
        ]

    def _ask_anew(
        self, replay: Replay, budget: int | None, given: Params | None, until: Record
    ) -> Trial:
        self._replay = None  # until the file has the trial that the search has
        records: list[Record] = []
        if budget != replay.budget:
            records.append({"event": "budget", "budget": budget})
        trial = replay.propose(budget, given).trial
        record = {"event": "ask", "number": trial.number, "kind": trial.kind}
        record |= {"params": replay.search.space.dump(trial.params)} | until
        self._write(replay, *records, record | ({"given": True} if given else {}))
        replay.written()
        self._replay = replay
        return trial

    def _write(self, replay: Replay, *records: Record) -> None:
        self._journal.write(*([] if replay.recorded else [self._unwritten]), *records)
        replay.recorded, self._setups_seen = True, len(self._journal.tally.setups)

    def _caught_up(self) -> Replay:
        journal, replay, self._replay = self._journal, self._replay, None  # in case it is cut short
        recorded = journal.tally.setups
        changed = len(recorded) > self._setups_seen
        if changed and not setups.agrees(recorded[-1], self._described):
            raise JournalError(
                f"another process has changed the space, start or rules of {journal.path}; "
                "open it again to go on"
            )
        overtaken = replay and not replay.recorded and journal.tally.asked > self._asked_at_opening
        if not replay or changed or overtaken or not replay.catch_up():
            replay = self._open()
        journal.drop_records()
        self._replay = replay
        return replay

    def _open(self) -> Replay:
        journal, plan, tally = self._journal, self._plan, self._journal.tally
        if tally.setups and tally.setups[0]["maximize"] != plan.maximize:
            raise JournalError(f"{journal.path} was written with maximize={not plan.maximize}")
        self._translation, space = Translation(journal, plan.space, self._assume), plan.space
        if isinstance(space, NamedSpace) and not space.start_was_given:
            plan = replace(plan, space=NamedSpace(space.parameters, self._translation.start()))
        self._described = setups.describe(plan, self._translation.assume)
        self._setups_seen, self._asked_at_opening = len(tally.setups), tally.asked
        plan = replace(plan, seed=self._seed())
        for origin in self._origins():
            replay = Replay(journal, self._translation, plan, origin)
            if replay.catch_up():
                break
        header = {"format": FORMAT, "version": VERSION, "maximize": plan.maximize}
        self._unwritten = {"event": "setup"} if tally.setups else header
        self._unwritten |= {"seed": plan.seed, "budget": origin.budget} | self._described
        if origin.since < tally.records and not origin.recorded:
            self._unwritten["continues"] = True
        elif tally.trials and not origin.recorded:
            logger.warning(
                "The space, settings or code differ from those that wrote the journal. "
                "All its %d trials are used, but new ones will differ from an unbroken run's.",
                tally.trials,
            )
        return replay

    def _seed(self) -> int:
        """The journal's, so that workers with seeds of their own still share one search."""
        if recorded := [setup["seed"] for setup in self._journal.tally.setups if "seed" in setup]:
            return int(recorded[-1])
        return secrets.randbits(52) if self._plan.seed is None else self._plan.seed

    def _origins(self) -> Iterator[Origin]:
        """What may have made the recorded trials. The last are new rules, which always fit."""
        tally, budget = self._journal.tally, self._budget
        # Where only the code has changed, the answer must not depend on today's budget.
        if tally.setups and is_version_1(tally.setups[-1]):
            yield Origin(budget, tally.since, tally.spent, False)  # it does not record the plan
            budget = tally.asked or budget
            yield Origin(budget, tally.since, tally.spent, False)
        elif tally.setups and setups.agrees(tally.setups[-1], self._described):
            yield Origin(tally.setups[-1]["budget"], tally.since, tally.spent, True)
            budget = tally.budget
        yield Origin(budget, max(tally.records, 1), tally.asked, False)

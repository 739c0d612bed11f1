"""The search that a journal's records lead to."""

from dataclasses import replace
from time import thread_time

from tobyqa.errors import JournalError
from tobyqa.journal.records import Journal, Record
from tobyqa.journal.state import SavedState
from tobyqa.journal.translation import Translation
from tobyqa.search import Pending, Plan, Search
from tobyqa.space import Params
from tobyqa.study import horizon, next_trial
from tobyqa.trial import Trial

# Time only decides how the state is reached, never what it is.
LEAST_WORTH_SAVING = 0.02  # seconds of proposals
WORK_PER_SAVE = 5  # which keeps saving under a fifth of the time


class Replay:
    """Rules that are given the trials before record `since`, and propose the later ones again.

    `budget` is the one that they were made with. Unless the journal has `recorded` that these
    are its rules, no saved state is used or left.
    """

    def __init__(
        self,
        journal: Journal,
        translation: Translation,
        plan: Plan,
        budget: int | None,
        since: int,
        recorded: bool,
    ) -> None:
        self._journal, self._translation = journal, translation
        self._since, self.recorded = since, recorded
        self._saved = SavedState(journal.path)
        spent = self._count("ask", 0, since)
        self.search = Search(replace(plan, budget=horizon(budget, spent)), spent)
        self.budget, self._asked, self._done = budget, 0, 0
        self._trials: list[Trial] = []  # as far as the latest saved state needed them
        self._unsaved = 0.0  # seconds that the proposals since the last saved state took
        self._per_proposal, self._per_state = float("inf"), 0.0

    def catch_up(self) -> bool:
        """False if the rules do not propose what was recorded. The search is then of no use."""
        records = self._journal.records
        if self.recorded and self._count("ask", self._done, len(records)):
            self._skip_ahead()
        while self._done < len(records):
            if not self._apply(records[self._done], replayed=self._done >= self._since):
                return False
            self._done += 1
        return True

    def propose(self, budget: int | None, given: Params | None) -> Pending:
        began = thread_time()
        number = self.search.count
        pending = next_trial(self.search, number, self._asked, budget, given)
        self._per_proposal = thread_time() - began
        self._unsaved += self._per_proposal
        self.budget, self._asked = budget, self._asked + 1
        return pending

    def written(self) -> None:
        """The journal's latest records are those of `propose`."""
        self._done = len(self._journal.records)

    def save(self, closing: bool = False) -> None:
        worth = max(LEAST_WORTH_SAVING, self._per_state * (1 if closing else WORK_PER_SAVE))
        if self.recorded and self._unsaved > worth and self._done == len(self._journal.records):
            began, search = thread_time(), self.search
            state = search.state(), self.budget, self._asked
            self._saved.save(state, search.space, self._journal.file.content, self._done)
            self._unsaved, self._per_state = 0.0, thread_time() - began

    def _skip_ahead(self) -> None:
        covered = self._saved.records()
        spared = self._count("ask", max(self._done, self._since), covered)
        if not spared or spared * self._per_proposal < self._per_state:
            return
        began, journal = thread_time(), self._journal
        loaded = self._saved.load(self.search.space, journal.file.content)
        if loaded and loaded[1] == covered:
            (state, self.budget, self._asked), self._done = loaded
            self._per_state = thread_time() - began
            self._trials += map(self._trial, range(len(self._trials), len(journal.opened)))
            self.search.restore(state, self._trials, journal.results)
            self._unsaved = 0.0

    def _apply(self, record: Record, replayed: bool) -> bool:
        event, search = record.get("event"), self.search
        if event == "budget" and replayed:
            self.budget = record["budget"]
        elif event == "ask" and replayed:
            trial, dump = self._trial(record["number"]), search.space.dump
            pending = self.propose(self.budget, trial.params if record.get("given") else None)
            return dump(pending.trial.params) == dump(trial.params)
        elif event in ("ask", "add"):
            trial = self._trial(record["number"])
            search.open(search.foreign(trial.number, trial.params, trial.kind))
            self._asked += event == "ask"
        if event in ("tell", "add"):
            result = self._journal.results[record["number"]]
            try:
                search.check_constraints(result.constraints)
            except ValueError as error:
                raise JournalError(f"{self._journal.path} holds constraints, but {error}") from None
            search.close(record["number"], *result)
        return True

    def _trial(self, number: int) -> Trial:
        kind = self._journal.opened[number][0]["kind"]
        return Trial(number, self._translation.params(number), kind)

    def _count(self, event: str, first: int, last: int) -> int:
        return sum(record.get("event") == event for record in self._journal.records[first:last])

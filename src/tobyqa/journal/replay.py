"""The search that a journal's records lead to."""

from dataclasses import replace
from time import thread_time
from typing import Any, NamedTuple

from tobyqa.errors import JournalError
from tobyqa.journal import data_pickle
from tobyqa.journal.records import Journal, Record, load_result
from tobyqa.journal.state import State
from tobyqa.journal.translation import Translation
from tobyqa.options import label
from tobyqa.parameters import SCALARS
from tobyqa.search import Pending, Plan, Search
from tobyqa.space import Params, Space
from tobyqa.study import horizon, next_trial

# Time only decides how the state is reached, never what it is.
LEAST_WORTH_SAVING = 0.02  # seconds of work
WORK_PER_SAVE = 5  # which keeps saving under a fifth of the time


class Origin(NamedTuple):
    """Rules that were given the trials before record `since`, and proposed the later ones."""

    budget: int | None  # that they were made with
    since: int
    spent: int  # the trials asked for before
    recorded: bool  # whether the journal names these rules; only then is a state used or saved


class Replay:
    def __init__(
        self, journal: Journal, translation: Translation, plan: Plan, origin: Origin
    ) -> None:
        self._journal, self._translation = journal, translation
        self._since, self.recorded, self.budget = origin.since, origin.recorded, origin.budget
        planned = horizon(origin.budget, origin.spent)
        self.search = Search(replace(plan, budget=planned), origin.spent)
        self._shared, self._contents = _users_objects(plan.space)
        self._asked, self._done = 0, 0  # trials and records that the search has had
        self._unsaved = 0.0  # seconds of work since the last saved state
        self._per_proposal, self._per_state = float("inf"), 0.0

    def catch_up(self) -> bool:
        """False if the rules do not propose what was recorded. The search is then of no use."""
        if self.recorded and self._journal.tally.asked + (not self._done) > self._asked:
            self._skip_ahead()
        began = thread_time()
        for record in self._journal.records_from(self._done):
            if not self._apply(record, replayed=self._done >= self._since):
                return False
            self._done += 1
        self._unsaved += thread_time() - began
        return True

    def propose(self, budget: int | None, given: Params | None) -> Pending:
        began = thread_time()
        pending = next_trial(self.search, self.search.count, self._asked, budget, given)
        self.budget, self._asked = budget, self._asked + 1
        self._per_proposal = thread_time() - began
        return pending

    def written(self) -> None:
        """The journal's latest records are those of `propose`."""
        self._done = self._journal.tally.records
        self._unsaved += self._per_proposal

    def save(self, closing: bool = False) -> None:
        journal = self._journal
        worth = max(LEAST_WORTH_SAVING, self._per_state * (1 if closing else WORK_PER_SAVE))
        if self.recorded and self._unsaved > worth and self._done == journal.tally.records:
            began, data = thread_time(), (self.search.state(), self.budget, self._contents)
            if search := data_pickle.dumps(data, self._shared):
                journal.state_file.save(State(journal.file.read, vars(journal.tally), search))
            self._unsaved, self._per_state = 0.0, thread_time() - began

    def _skip_ahead(self) -> None:
        began, journal = thread_time(), self._journal
        state = None if self._done else journal.resumed
        if state is None:
            spared = journal.state_file.asked() - self._asked
            if spared <= 0 or spared * self._per_proposal < self._per_state:
                return
            state = journal.state_file.load()
        if not state or state.tally["setups"] != journal.tally.setups:
            return
        if self._done < state.tally["records"] <= journal.tally.records:
            data = data_pickle.loads(state.search, self._shared)
            if data and data[2] == self._contents:
                self.search.restore(data[0])
                self.budget, self._asked = data[1], state.tally["asked"]
                self._done, self._unsaved = state.tally["records"], 0.0
                self._per_state = thread_time() - began

    def _apply(self, record: Record, replayed: bool) -> bool:
        event, search = record.get("event"), self.search
        if event == "budget" and replayed:
            self.budget = record["budget"]
        elif event == "ask" and replayed:
            params, dump = self._translation.params(record), search.space.dump
            pending = self.propose(self.budget, params if record.get("given") else None)
            return dump(pending.trial.params) == dump(params)
        elif event in ("ask", "add"):
            params = self._translation.params(record)
            search.open(search.foreign(record["number"], params, record["kind"]))
            self._asked += event == "ask"
        if event in ("tell", "add"):
            result = load_result(record)
            try:
                search.check_constraints(result.constraints)
            except ValueError as error:
                raise JournalError(f"{self._journal.path} holds constraints, but {error}") from None
            search.close(record["number"], *result)
        return True


def _users_objects(space: Space) -> tuple[list[Any], list[str]]:
    """What a state refers to and does not hold; and the plain data that names may hide."""
    kinds = getattr(space, "parameters", {}).values()
    options = [option for kind in kinds for option in getattr(kind, "options", ())]
    plain = [label(o) if type(o).__module__ == "builtins" else "" for o in options]
    return [space, *(option for option in options if type(option) not in SCALARS)], plain

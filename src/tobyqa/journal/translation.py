"""Reading what was recorded under earlier spaces in the terms of today's."""

import re
from collections.abc import Callable
from typing import Any

from tobyqa.errors import JournalError
from tobyqa.journal.records import Journal, Record, is_version_1
from tobyqa.journal.setups import needs_names
from tobyqa.options import ADDRESS, RETYPED, Labelled, distance, from_label, label, nearest
from tobyqa.parameters import Listed
from tobyqa.space import Params, Space


class Translation:
    """`assume` is the user's, on top of what earlier sessions assumed."""

    def __init__(self, journal: Journal, space: Space, assume: Params) -> None:
        self._journal, self._space = journal, space
        self._kinds = getattr(space, "parameters", {})
        self._options: dict[tuple[int, str], list[Any]] = {}
        setups = journal.tally.setups
        recorded = self._values(setups[-1].get("assume", {}), len(setups) - 1) if setups else {}
        self.assume = {
            name: self._kinds[name].accept(name, value)
            for name, value in (recorded | assume).items()
            if name in self._kinds
        }

    def params(self, record: Record) -> Params:
        """A recorded trial's, which may lie outside the space."""
        try:
            return self._space.accept(self._values(record["params"], record["setup"]), self.assume)
        except JournalError:
            raise
        except (ValueError, TypeError, LookupError) as error:
            raise JournalError(self._refusal(record["number"], record["params"], error)) from error

    def start(self) -> Params | None:
        """The recorded start, if it is still in the space."""
        setups = self._journal.tally.setups
        if not (setups and setups[-1].get("start")):
            return None
        try:
            values = self._values(setups[-1]["start"], len(setups) - 1)
            return self._space.admit(self.assume | values)
        except (ValueError, TypeError):
            return None

    def _refusal(self, number: int, stored: Record, error: Exception) -> str:
        names = self._space.describe()
        advice = "Use a new journal; `add` brings old results into it"
        if gone := [name for name in stored if name not in names]:
            advice = f"To stop searching {gone}, pin it to one value"
        elif "no value is given" in str(error):
            advice = "Say what earlier trials used for it, with assume={name: value}"
        return f"trial {number} of {self._journal.path} does not fit this space: {error}. {advice}"

    def _values(self, stored: Record, setup: int) -> Params:
        described, values = self._journal.tally.setups[setup]["space"], {}
        for name, value in stored.items():
            if "options" not in described[name]:
                values[name] = value
            elif isinstance(value, str):  # the label of what was no option then
                values[name] = self._option(name, value, [])
            else:
                if (setup, name) not in self._options:
                    self._options[setup, name] = self._todays_options(setup, name)
                values[name] = self._options[setup, name][value]
        return values

    def _todays_options(self, setup: int, name: str) -> list[Any]:
        setups, kind = self._journal.tally.setups, self._kinds.get(name)
        labels = setups[setup]["space"][name]["options"]
        if not isinstance(kind, Listed):
            return list(map(from_label, labels))
        opaque = [text for text in labels if isinstance(from_label(text), Labelled)]
        if is_version_1(setups[setup]) and len(set(opaque)) < len(opaque):
            # Only their order tells them apart, and the first names that they get vouch for it.
            if len(setups) > 1:
                return self._todays_options(1, name)
            if not (kind.names and labels == list(map(_plain_repr, kind.options))):
                raise needs_names(name, f"it knows them as {labels!r:.200}, in this order")
            return list(kind.options)
        options = [self._option(name, text, labels) for text in labels]
        lost = [o for o in options if isinstance(o, Labelled) and not kind.holds(o)]
        added = any(all(new is not old for old in options) for new in kind.options)
        if lost and added and not kind.names and setup == len(setups) - 1:
            cause = (
                f"{lost[0]!r:.200} may have been edited or replaced (that name keeps its trials)"
            )
            raise needs_names(name, cause)
        return options

    def _option(self, name: str, text: str, siblings: list[str]) -> Any:
        """Today's option with that label, or else a value that matches none of today's."""
        kind, value = self._kinds.get(name), from_label(text)
        if not isinstance(kind, Listed):
            return value
        if text in kind.labels:
            return kind.options[kind.labels.index(text)]
        if kind.names and text in kind.names:
            return kind.options[kind.names.index(text)]
        new = [o for o, own in zip(kind.options, kind.labels, strict=True) if own not in siblings]
        tests: list[Callable[[Any], bool]] = [
            lambda option: text in (label(option), _plain_repr(option)),
            lambda option: distance(option, value) <= RETYPED,
            lambda option: _members(text) == _members(_plain_repr(option)),
        ]
        for test in tests:
            if len(found := list(filter(test, new))) == 1:
                return found[0]
        return Labelled(text) if nearest(kind.options, value) else value


def _plain_repr(option: Any) -> str:
    """The label of version 1."""
    return ADDRESS.sub("", repr(option))


def _members(text: str) -> str:
    """Version 1 wrote the members of a set in the order of one process."""
    return re.sub(r"\{([^{}]*)\}", lambda found: str(sorted(found[1].split(", "))), text)

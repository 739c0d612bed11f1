"""A study's setup as a record, and the way from a record back to a plan."""

from dataclasses import replace
from typing import Any

import numpy as np

from tobyqa.errors import JournalError
from tobyqa.journal.records import Record
from tobyqa.options import SAME, distance, from_label, label
from tobyqa.parameters import KINDS, Listed, Parameter
from tobyqa.rules.registry import rules_name
from tobyqa.search import Plan
from tobyqa.space import NamedSpace, Params, Space
from tobyqa.vector_space import VectorSpace


def describe(plan: Plan, assume: Params) -> Record:
    """All of a setup but its seed and budget, a change of which needs no new rules."""
    space = plan.space
    record = {
        "space": space.describe(),
        "start": space.dump(space.start) if space.start_was_given else None,
        "assume": space.dump(assume) if assume else {},
        "rules": rules_name(plan.rules),
        "options": {name: label(option) for name, option in plan.options.items()},
    }
    return record | ({"scale": space.scale.tolist()} if isinstance(space, VectorSpace) else {})


def agrees(stored: Record, described: Record) -> bool:
    same_order = list(stored["space"]) == list(described["space"])  # it decides the coordinates
    return same_order and all(stored.get(key) == value for key, value in described.items())


def check_labels(space: Space) -> None:
    """Refuses options that would read the same in the file."""
    for name, kind in getattr(space, "parameters", {}).items():
        if not isinstance(kind, Listed):
            continue
        first: dict[str, Any] = {}
        for text, option in zip(kind.labels, kind.options, strict=True):
            if distance(first.setdefault(text, option), option) != SAME:
                raise needs_names(name, f"two of its options read {text:.80}")


def needs_names(name: str, cause: str) -> JournalError:
    return JournalError(
        f"a journal cannot tell the options of {name!r} apart: {cause}. "
        "Give them names, as in Choice({'first': ..., 'second': ...})"
    )


def recorded_space(setup: Record) -> Space:
    """As far as a file can give it: an option that is not plain data is only its label."""
    described, start = setup["space"], setup.get("start")
    if isinstance(described.get("x"), list):
        inside = [next((end for end in pair if end is not None), 0.0) for pair in described["x"]]
        x0 = np.array(start["x"] if start else inside)
        return VectorSpace(x0, described["x"], setup.get("scale", 1.0))
    kinds = {name: _parameter(fields).checked(name) for name, fields in described.items()}
    for name, fields in described.items():
        when = {p: list(map(kinds[p].value, at)) for p, at in fields.get("when", {}).items()}
        kinds[name] = replace(kinds[name], when=when)
    return NamedSpace(kinds)


def _parameter(fields: Record) -> Parameter:
    arguments = {key: value for key, value in fields.items() if key not in ("type", "when")}
    if "options" in arguments:
        arguments["options"] = list(map(from_label, arguments["options"]))
    return KINDS[fields["type"].lower()](**arguments)

"""The story of a run as plain records, and the way from them back to a search."""

import math
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from tobyqa.clock import Time
from tobyqa.search import Plan, Search
from tobyqa.space import Space
from tobyqa.trial import Trial

Event = dict[str, Any]

RESTART: Event = {"event": "restart"}  # from here on, new rules that were given all earlier trials
SUPPLIED = "supplied"


def asked(trial: Trial, space: Space) -> Event:
    params = space.dump(trial.params)
    return {"event": "ask", "number": trial.number, "kind": trial.kind, "params": params}


def told(number: int, value: float, time: Time | None) -> Event:
    return {
        "event": "tell",
        "number": number,
        "value": value if math.isfinite(value) else str(value),  # JSON has no NaN
        "time": time.isoformat() if isinstance(time, datetime) else time,
    }


def added(trial: Trial, space: Space, value: float, time: Time | None) -> Event:
    """A result from elsewhere: one record, so that a kill cannot leave half of it."""
    return asked(trial, space) | told(trial.number, value, time) | {"event": "add"}


def replay(plan: Plan, events: Sequence[Event]) -> Search | None:
    """The search just as it was, or None if the rules no longer propose what was recorded."""
    first = max((i + 1 for i, event in enumerate(events) if event == RESTART), default=0)
    search = restart(plan, events[:first])
    for event in events[first:]:
        if event["event"] != "ask":
            _absorb(search, event)
            continue
        pending = search.propose(event["number"])
        if plan.space.dump(pending.trial.params) != event["params"]:
            return None
        search.open(pending)
    return search


def restart(plan: Plan, events: Sequence[Event]) -> Search:
    """New rules, which are given every recorded trial as a result from elsewhere."""
    search = Search(plan, spent=count_asked(events))
    for event in events:
        _absorb(search, event)
    return search


def count_asked(events: Iterable[Event]) -> int:
    return sum(event["event"] == "ask" for event in events)


def _absorb(search: Search, event: Event) -> None:
    if event["event"] in ("ask", "add"):
        params = search.space.load(event["params"])
        search.open(search.foreign(event["number"], params, event["kind"]))
    if event["event"] in ("tell", "add"):
        time = event["time"]
        time = datetime.fromisoformat(time) if isinstance(time, str) else time
        search.close(event["number"], float(event["value"]), time)

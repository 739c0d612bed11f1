"""Users' own tasks, named in the config as `module:Class`. Nothing they do is trusted."""

import hashlib
import inspect
import math
import pickle
import time
from collections.abc import Mapping
from numbers import Real
from typing import Any

from optverify.config.user_code import blamed, load_class
from optverify.errors import InputError
from optverify.storage.cache import Cache
from optverify.storage.fingerprint import digest
from optverify.tasks.base import RESERVED, Context, Params, Row, Task
from tobyqa.space import NamedSpace

# These tell of a slip in the code or a fault of the machine, not of bad parameters.
NO_TRIALS_FAULT = (
    *(NameError, AttributeError, TypeError, LookupError, ImportError, SyntaxError),
    *(NotImplementedError, OSError, MemoryError, SystemExit),
)
WORTH_KEEPING_SECONDS = 0.02
CALLS = {"observe": ("params", "trial"), "score": ("params",), "time": ("trial",)}


class OwnTask(Task):
    """Stands between a search and a user's class: it checks, blames, and keeps costly results."""

    def __init__(
        self, reference: str, context: Context, seed: int, settings: Mapping[str, Any], key: str
    ) -> None:
        """`key` stands for the code and the settings."""
        self.reference, self.context, self.seed = reference, context, seed
        kind = load_class(reference, Task)
        with blamed(reference, "creating it"):
            self.theirs = theirs = kind.in_context(context, seed, settings)
        if not hasattr(theirs, "seed"):
            raise InputError(f"{reference}: __init__ must call super().__init__(seed)")
        for name, arguments in CALLS.items():
            try:
                inspect.signature(getattr(theirs, name)).bind(*arguments)
            except TypeError:
                call = f"{name}(self, {', '.join(arguments)})"
                raise InputError(f"{reference}: {name} must be a method, {call}") from None
        try:
            self.space, self.values = theirs.space, NamedSpace(theirs.space)
        except (AttributeError, TypeError, ValueError) as error:
            raise InputError(f"{reference}: space: {error}") from error
        for name in ("trial_count", "start_point", "search_seed", "independent_unit"):
            setattr(self, name, blamed(reference, name)(getattr(theirs, name)))
        self.key = (key, context.trials, context.scenario, context.device, seed)
        self.cache = Cache(context.cache / "evaluations")
        began = time.perf_counter()
        self.first_state = self._state()
        self.worth_keeping = WORTH_KEEPING_SECONDS + 10 * (time.perf_counter() - began)
        self.raised = 0

    def observe(self, params: Params, trial: int) -> Row:
        row = self._evaluated("observe", "loss", params, trial)
        if not row.keys() & {"loss", "exception"}:
            raise InputError(f"{self.reference}: observe returned {list(row)}, without `loss`")
        self.raised += "exception" in row
        if self.raised == self.trial_count():
            raise InputError(f"Every trial of a search failed. The last: {row['exception']}")
        return {"loss": math.nan} | row

    def score(self, params: Params) -> Row:
        return self._evaluated("score", "score", params)

    def time(self, trial: int) -> float:
        with blamed(self.reference, "time"):
            now = self.theirs.time(trial)
        if not isinstance(now, Real) or not math.isfinite(now):
            raise InputError(f"{self.reference}: time must return a number, not {now!r:.200}")
        return now if type(now) is int else float(now)

    def _evaluated(self, function: str, column: str, params: Params, *trial: int) -> Row:
        """A costly call is kept, unless the task has a state, which must see every call."""

        def make() -> Row:
            began = time.perf_counter()
            row = self._called(function, column, params, *trial)
            return {"row": row, "seconds": time.perf_counter() - began}

        def usable(entry: Row) -> bool:
            costly = entry["seconds"] > self.worth_keeping and self.first_state is not None
            return costly and "exception" not in entry["row"] and self._state() == self.first_state

        key = digest(self.key, function, self.values.dump(params), trial)
        row: Row = self.cache.get_or_make(key, make, usable)["row"]
        return row

    def _called(self, function: str, column: str, params: Params, *trial: int) -> Row:
        try:
            with blamed(self.reference, function):
                given = getattr(self.theirs, function)(dict(params), *trial)
        except InputError as error:
            if isinstance(error.__cause__, NO_TRIALS_FAULT):
                raise
            return {"exception": str(error)}
        values = given if isinstance(given, Mapping) and given else {column: given}
        if taken := [name for name in values if name in RESERVED]:
            raise InputError(f"{self.reference}: {function} may not name a value {taken[0]!r}")
        try:
            if any(isinstance(value, str | bytes) for value in values.values()):
                raise TypeError
            return {str(name): float(value) for name, value in values.items()}
        except (TypeError, ValueError, RuntimeError):
            shown = " ".join(repr(given).split())
            raise InputError(
                f"{self.reference}: {function} must return a number, or a dict of numbers, "
                f"but for {params} it returned {shown:.200}"
            ) from None

    def _state(self) -> bytes | None:
        """None if it cannot be told. Arrays are hashed where they lie, not copied."""
        state = hashlib.sha256()
        try:
            held = vars(self.theirs)
            state.update(pickle.dumps(held, 5, buffer_callback=lambda b: state.update(b.raw())))
        except Exception:  # a class may refuse to be pickled with any error
            return None
        return state.digest()

"""The saved state of a search, which spares a replay. It is only ever a cache.

It is a pickle that can hold nothing but data: plain containers, arrays of numbers, generators and
the rules' own objects. One digest covers it, the journal so far and the code that made it.
"""

import hashlib
import io
import pickle
import sys
from collections import OrderedDict, deque
from functools import cache
from pathlib import Path
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from tobyqa.space import Space

OUR_MODULES = ("tobyqa.rules.", "tobyqa.saddle.", "tobyqa.quadratic.")
NUMBERS = "biuf"  # kinds of dtype; an array of objects is made of raw addresses
DIGEST, COUNT = 32, 8  # bytes at the head of the file


class SavedState:
    def __init__(self, journal: Path) -> None:
        self._path = journal.with_name(f"{journal.name}.state")

    def records(self) -> int:
        """How many of the journal's records it claims to cover."""
        try:
            with self._path.open("rb") as file:
                return int.from_bytes(file.read(DIGEST + COUNT)[DIGEST:])
        except OSError:
            return 0

    def save(self, state: object, space: Space, journal: bytearray, records: int) -> bool:
        """False if it cannot be saved, as with a user's own rules or in a read-only folder."""
        body = io.BytesIO()
        body.write(records.to_bytes(COUNT) + len(journal).to_bytes(COUNT))
        # Two writers may mix their bytes in this file; the digest then tells.
        scratch = self._path.with_name(f"{self._path.name}.new")
        try:
            _Writer(body, space).dump(state)
            scratch.write_bytes(_digest(journal, body.getvalue()) + body.getvalue())
            scratch.replace(self._path)
        except (OSError, pickle.PicklingError, TypeError):
            return False
        return True

    def load(self, space: Space, journal: bytearray) -> tuple[Any, int] | None:
        """The state and how many records it covers; None unless it is this journal's and code's."""
        try:
            content = self._path.read_bytes()
        except OSError:
            return None
        body = io.BytesIO(content[DIGEST:])
        records, size = int.from_bytes(body.read(COUNT)), int.from_bytes(body.read(COUNT))
        if content[:DIGEST] != _digest(journal[:size], body.getvalue()):
            return None
        try:
            return _Reader(body, space).load(), records
        except Exception:  # a file made by hand can break in any way; a replay is always right
            return None


@cache
def code_digest() -> bytes:
    digest = hashlib.sha256(f"{sys.version} {np.__version__}".encode())
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.digest()


code_digest()  # now, since an upgrade may change the files while this process runs the old ones


def _digest(journal: bytearray, body: bytes) -> bytes:
    return hashlib.sha256(code_digest() + hashlib.sha256(journal).digest() + body).digest()


def _array(dtype: str, shape: tuple[int, ...], strides: tuple[int, ...], data: bytes) -> Any:
    return _view(dtype, shape, strides, np.frombuffer(data, np.uint8).copy(), 0)


def _view(dtype: str, shape: tuple[int, ...], strides: Any, base: Any, offset: int) -> Any:
    if np.dtype(dtype).kind not in NUMBERS:
        raise pickle.UnpicklingError(f"an array of {dtype}")
    return np.ndarray(shape, dtype, base.ravel("K"), offset, strides)


def _scalar(dtype: str, data: bytes) -> Any:
    return _array(dtype, (), (), data)[()]


def _generator(state: dict[str, Any], seeds: dict[str, Any]) -> np.random.Generator:
    bits = np.random.PCG64(np.random.SeedSequence(**seeds))
    bits.state = state  # type: ignore[assignment,unused-ignore]
    return np.random.Generator(bits)


def _method(owner: object, name: str) -> MethodType:
    function = getattr(type(owner), name, None)
    if not (isinstance(function, FunctionType) and (_is_ours(function) or name == "snap")):
        raise pickle.UnpicklingError(f"the method {name}")
    return MethodType(function, owner)


def _is_ours(thing: Any) -> bool:
    return f"{thing.__module__}.".startswith(OUR_MODULES)


def _may_name(thing: Any) -> bool:
    builders = (_array, _view, _scalar, _generator, _method, deque, OrderedDict, range, slice)
    return any(thing is builder for builder in builders) or (
        isinstance(thing, type) and _is_ours(thing)
    )


class _Writer(pickle.Pickler):
    def __init__(self, file: io.BytesIO, space: Space) -> None:
        super().__init__(file, protocol=5)
        self._space = space

    def reducer_override(self, thing: Any) -> Any:
        if type(thing) is np.ndarray and thing.dtype.kind in NUMBERS:
            return _reduced(thing)
        if isinstance(thing, np.generic) and thing.dtype.kind in NUMBERS:
            return _scalar, (thing.dtype.str, thing.tobytes())
        if isinstance(thing, np.random.Generator):
            bits: Any = thing.bit_generator
            return _generator, (bits.state, bits.seed_seq.state)
        if isinstance(thing, MethodType):
            return _method, (thing.__self__, thing.__name__)
        if thing is self._space:  # which holds the user's objects
            return _todays_space, ()
        named = callable(thing) and hasattr(thing, "__qualname__")
        if named and not (_may_name(thing) or thing is _todays_space):
            raise pickle.PicklingError(f"{thing!r} is not data")
        return NotImplemented


def _todays_space() -> None:
    """A name in the file, for which the reader gives the space."""


def _reduced(array: Any) -> Any:
    """A view stays a view with its strides, since sums over other layouts round differently."""
    base = array.base
    if type(base) is np.ndarray and base.flags.forc and array.size and not array.flags.forc:
        offset = array.ctypes.data - base.ctypes.data
        return _view, (array.dtype.str, array.shape, array.strides, base, offset)
    array = array if array.flags.forc else array.copy()
    return _array, (array.dtype.str, array.shape, array.strides, array.tobytes("A"))


class _Reader(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, space: Space) -> None:
        super().__init__(file)
        self._space = space

    def find_class(self, module: str, name: str) -> Any:
        found = vars(sys.modules[module]).get(name) if module in sys.modules else None
        if found is _todays_space:
            return lambda: self._space
        if not _may_name(found):
            raise pickle.UnpicklingError(f"{module}.{name} is not data")
        return found

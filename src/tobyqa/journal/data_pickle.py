"""A pickle that can hold nothing but data: plain containers, numbers and the search's own objects.

The user's objects are not in it. It refers to them by their place in a list.
"""

import io
import pickle
import sys
from collections import OrderedDict, deque
from collections.abc import Sequence
from datetime import datetime, timedelta, timezone
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from tobyqa.clock import Clock
from tobyqa.control import Control
from tobyqa.options import Labelled
from tobyqa.search import Pending
from tobyqa.trial import Trial

OUR_MODULES = ("tobyqa.rules.", "tobyqa.saddle.", "tobyqa.quadratic.", "tobyqa.trial_log.")
OUR_CLASSES = (Clock, Control, Labelled, Pending, Trial)
PLAIN_CLASSES = (deque, OrderedDict, range, slice, datetime, timedelta, timezone)
NUMBERS = "biuf"  # kinds of dtype; an array of objects is made of raw addresses


def dumps(data: object, shared: Sequence[object]) -> bytes | None:
    """None if it is more than data, as a user's own rules are."""
    file = io.BytesIO()
    try:
        _Writer(file, shared).dump(data)
    except (pickle.PicklingError, TypeError):
        return None
    return file.getvalue()


def loads(content: bytes, shared: Sequence[object]) -> Any:
    """None if it is more than data."""
    try:
        return _Reader(io.BytesIO(content), shared).load()
    except Exception:  # a file made by hand can break in any way
        return None


def _array(dtype: str, shape: tuple[int, ...], strides: tuple[int, ...], data: bytes) -> Any:
    return _view(dtype, shape, strides, np.frombuffer(data, np.uint8).copy(), 0)


def _view(dtype: str, shape: tuple[int, ...], strides: Any, base: Any, offset: int) -> Any:
    if np.dtype(dtype).kind not in NUMBERS:
        raise pickle.UnpicklingError(f"an array of {dtype}")
    return np.ndarray(shape, dtype, base.ravel("K"), offset, strides)


def _scalar(dtype: str, data: bytes) -> Any:
    return _array(dtype, (), (), data)[()]


def _generator(state: Any, seeds: dict[str, Any]) -> np.random.Generator:
    bits = np.random.PCG64(np.random.SeedSequence(**seeds))
    bits.state = state
    return np.random.Generator(bits)


def _method(owner: object, name: str) -> MethodType:
    function = getattr(type(owner), name, None)
    if not (isinstance(function, FunctionType) and (_is_ours(function) or name == "snap")):
        raise pickle.UnpicklingError(f"the method {name}")
    return MethodType(function, owner)


def _is_ours(thing: Any) -> bool:
    return f"{thing.__module__}.".startswith(OUR_MODULES)


def _may_name(thing: Any) -> bool:
    known = (_array, _view, _scalar, _generator, _method, *OUR_CLASSES, *PLAIN_CLASSES)
    return any(thing is each for each in known) or (isinstance(thing, type) and _is_ours(thing))


class _Writer(pickle.Pickler):
    def __init__(self, file: io.BytesIO, shared: Sequence[object]) -> None:
        super().__init__(file, protocol=5)
        self._places = {id(thing): place for place, thing in enumerate(shared)}

    def persistent_id(self, thing: Any) -> int | None:
        return self._places.get(id(thing))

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
        if callable(thing) and hasattr(thing, "__qualname__") and not _may_name(thing):
            raise pickle.PicklingError(f"{thing!r} is not data")
        return NotImplemented


def _reduced(array: Any) -> Any:
    """A view stays a view with its strides, since sums over other layouts round differently."""
    base = array.base
    if type(base) is np.ndarray and base.flags.forc and array.size and not array.flags.forc:
        offset = array.ctypes.data - base.ctypes.data
        return _view, (array.dtype.str, array.shape, array.strides, base, offset)
    array = array if array.flags.forc else array.copy()
    return _array, (array.dtype.str, array.shape, array.strides, array.tobytes("A"))


class _Reader(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, shared: Sequence[object]) -> None:
        super().__init__(file)
        self._shared = shared

    def persistent_load(self, place: int) -> object:
        return self._shared[place]

    def find_class(self, module: str, name: str) -> Any:
        found = vars(sys.modules[module]).get(name) if module in sys.modules else None
        if not _may_name(found):
            raise pickle.UnpicklingError(f"{module}.{name} is not data")
        return found

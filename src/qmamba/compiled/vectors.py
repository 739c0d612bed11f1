"""32 floats as one SIMD value in numba, with arithmetic, and rows of arrays to keep them in.

Left to vectorise plain loops, the compiler keeps the scan's states in memory and checks for overlap
at every step. Nothing here checks an index: arrays must be C-contiguous float32, 32 wide.
"""

import operator
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_jitable, register_model
from numpy.typing import NDArray

LANES = 32
LOG2_E = 1.4426950408889634

Floats = NDArray[np.float32]
Vector = Any  # it exists in compiled code alone

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_FLAGS = ("contract", "reassoc", "nsz")  # not all of fastmath: an overflow must stay visible
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))


def kernel(function: Callable[..., Any]) -> Any:
    """Cached under a name that changes with any file of this folder, so they may use each other."""
    function.__qualname__ += f"_{zlib.crc32(_SOURCES):08x}"
    return njit(cache=True, error_model="numpy")(function)


inlined = njit(forceinline=True, error_model="numpy")


class _VectorType(types.Type):
    pass


_VECTOR = _VectorType("qmamba.vector")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _primitive(result: Any, emit: Callable[..., Any]) -> Any:
    """A numba function from `emit(builder, *values)`.

    An array arrives as the address of its first row, an integer as it is, and a float in all lanes.
    """

    def converted(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Array):
            data = context.make_array(kind)(context, builder, value).data
            return builder.bitcast(data, _FLOATS.as_pointer())
        if isinstance(kind, types.Float):
            return _broadcast(builder, context.cast(builder, value, kind, types.float32))
        return value

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(signature.args[0], cgutils.unpack_tuple(builder, arguments[0]), strict=True)
        return emit(builder, *(converted(context, builder, *pair) for pair in pairs))

    def typed(typing_context: Any, *kinds: Any) -> Any:
        return result(types.StarArgTuple.from_types(kinds)), generate

    return intrinsic(typed)


def _broadcast(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_FLOATS(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, values, fastmath=_FLAGS)


def _address(builder: Any, array: Any, row: Any, lane: Any) -> Any:
    floats = builder.bitcast(builder.gep(array, [row]), ir.FloatType().as_pointer())
    return builder.gep(floats, [lane])


def _store(builder: Any, array: Any, row: Any, vector: Any) -> Any:
    builder.store(vector, builder.gep(array, [row]), align=4)
    return vector


def _store_sum(builder: Any, array: Any, row: Any, lane: Any, vector: Any) -> Any:
    builder.store(_sum(builder, vector), _address(builder, array, row, lane))
    return vector


def _sum(builder: Any, vector: Any) -> Any:
    return _call(builder, "vector.reduce.fadd", ir.FloatType(), ir.FloatType()(0), vector)


def _if_above(builder: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), then, otherwise)


def _maximum(builder: Any, vector: Any, other: Any) -> Any:
    return _if_above(builder, other, vector, other, vector)


def _exp2(builder: Any, power: Any) -> Any:
    """For powers up to 127, to float32's precision."""
    power = _maximum(builder, power, _FLOATS([-60.0] * LANES))  # no slow subnormal numbers
    shift = _FLOATS([1.5 * 2**23 + 127] * LANES)  # leaves the biased whole part in the last bits
    shifted = builder.fadd(power, shift)
    rest = builder.fsub(power, builder.fsub(shifted, shift))
    series = _FLOATS([1.3400432e-3] * LANES)  # 2**x on [-1/2, 1/2]
    for term in 9.6760367e-3, 5.5503272e-2, 0.24022107, 0.69314719, 1.0:
        series = _call(builder, "fmuladd", _FLOATS, series, rest, _FLOATS([term] * LANES))
    whole = builder.shl(builder.bitcast(shifted, _INTEGERS), _INTEGERS([23] * LANES))
    return builder.fmul(series, builder.bitcast(whole, _FLOATS))


def _arithmetic(operation: Any, instruction: str) -> None:
    apply = _primitive(_VECTOR, lambda b, u, v: getattr(b, instruction)(u, v, flags=_FLAGS))
    overload(operation, jit_options={"forceinline": True})(
        lambda u, v: (lambda u, v: apply(u, v)) if _VECTOR in (u, v) else None
    )


_arithmetic(operator.add, "fadd")
_arithmetic(operator.sub, "fsub")
_arithmetic(operator.mul, "fmul")
_arithmetic(operator.truediv, "fdiv")

full = _primitive(_VECTOR, lambda builder, number: number)
load = _primitive(_VECTOR, lambda b, array, row: b.load(b.gep(array, [row]), align=4))
load_lane = _primitive(_VECTOR, lambda b, *place: _broadcast(b, b.load(_address(b, *place))))
store = _primitive(_VECTOR, _store)  # returns what it stored
store_sum = _primitive(_VECTOR, _store_sum)  # in one lane
total = _primitive(types.float32, _sum)
if_above = _primitive(_VECTOR, _if_above)
maximum = _primitive(_VECTOR, _maximum)
exp2 = _primitive(_VECTOR, _exp2)


@register_jitable
def empty_rows(count: int) -> Floats:
    """They start at a cache line, or else every load would take two."""
    room = np.empty(count * LANES + 16, np.float32)
    skipped = -np.int64(room.ctypes.data) % 64 // 4
    return room[skipped : skipped + count * LANES].reshape(count, LANES)


@inlined
def accumulate(array: Floats, row: int, vector: Vector) -> None:
    store(array, row, load(array, row) + vector)


@inlined
def product(array: Floats, row: int, count: int, weights: Floats, first: int) -> Vector:
    """The first `count` numbers of a row, times the matrix whose rows begin at `first`."""
    result = full(0.0)
    for lane in range(count):
        result = result + load_lane(array, row, lane) * load(weights, first + lane)
    return result


@inlined
def sigmoid(z: Vector) -> Vector:
    return 1.0 / (1.0 + exp2(maximum(z, -40.0) * -LOG2_E))


@inlined
def softplus(z: Vector) -> Vector:
    small = exp2(maximum(z, z * -1.0) * -LOG2_E)
    s = small / (small + 2.0)  # log(1 + small) is 2 atanh(s), and s is at most 1/3
    q = s * s
    series = 1.0 + q * (1 / 3 + q * (1 / 5 + q * (1 / 7 + q * (1 / 9 + q * (1 / 11 + q / 13.0)))))
    return maximum(z, 0.0) + 2.0 * s * series

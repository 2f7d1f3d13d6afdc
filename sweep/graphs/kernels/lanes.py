"""Sixteen 64-bit words as one Numba value, with the integer operators acting on each.

LLVM maps the value to whatever vector registers the processor has, so the kernels read like scalar
code, keep their state in registers, and give the same bits everywhere.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16
Lanes = Any  # exists only inside compiled code

_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, WIDTH)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_lanes = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _broadcast(builder: Any, value: Any) -> Any:
    if value.type == _VECTOR:
        return value
    first = builder.insert_element(ir.Constant(_VECTOR, None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), None))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), _VECTOR.as_pointer())


def _load(typing: Any, array: Any, index: Any) -> Any:
    return _lanes(array, types.int64), lambda c, b, s, args: b.load(_address(c, b, s, args), align=8)


def _store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.void(array, types.int64, _lanes), generate


def _prefetch(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address, flag = _address(context, builder, signature, arguments), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        hint = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(hint, [address, flag(1), flag(3), flag(1)])  # data, to be written and kept

    return types.void(array, types.int64), generate


def _splat(typing: Any, word: Any) -> Any:
    return _lanes(types.int64), lambda c, builder, s, args: _broadcast(builder, args[0])


def _ramp(typing: Any) -> Any:
    return _lanes(), lambda *_: ir.Constant(_VECTOR, list(range(WIDTH)))


load = intrinsic(_load)  # load(array, i): the words from flat index i on, unchecked
store = intrinsic(_store)  # store(array, i, lanes)
prefetch = intrinsic(_prefetch)  # prefetch(array, i): start to fetch that word into the cache
splat = intrinsic(_splat)  # splat(word): that word in every lane
ramp = intrinsic(_ramp)  # ramp(): 0, 1, …, 15


def _define(symbol: Any, instruction: str) -> None:
    """Give `lanes symbol lanes` and `lanes symbol integer` their meaning."""

    def result(left: Any, right: Any) -> Any:
        return _lanes if left == _lanes else None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(arguments[0], _broadcast(builder, arguments[1]))

    type_callable(symbol)(lambda context: result)
    lower_builtin(symbol, _LanesType, _LanesType)(generate)
    lower_builtin(symbol, _LanesType, types.Integer)(generate)


_define(operator.add, "add")
_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.xor, "xor")
_define(operator.lshift, "shl")
_define(operator.rshift, "lshr")

"""Arrays for a kernel's own use. numba compiles `np.empty` and `np.zeros` anew for each shape."""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable
from numba.np.arrayobj import _empty_nd_impl, _parse_shape

from .lanes import Array


def empty(shape: int | tuple[int, ...], dtype: Any) -> Array:
    return np.empty(shape, dtype)


def zeros(shape: int | tuple[int, ...], dtype: Any) -> Array:
    return np.zeros(shape, dtype)


def _type(context: Any) -> Any:
    return lambda shape, dtype: types.Array(dtype.dtype, getattr(shape, "count", 1), "C")


def _allocate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    shape = _parse_shape(context, builder, signature.args[0], values[0])
    return _empty_nd_impl(context, builder, signature.return_type, shape)


@lower_builtin(empty, types.Any, types.Any)
def _lower_empty(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _allocate(context, builder, signature, values)._getvalue()


@lower_builtin(zeros, types.Any, types.Any)
def _lower_zeros(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = _allocate(context, builder, signature, values)
    cgutils.memset(builder, array.data, builder.mul(array.nitems, array.itemsize), 0)
    return array._getvalue()


type_callable(empty)(_type)
type_callable(zeros)(_type)

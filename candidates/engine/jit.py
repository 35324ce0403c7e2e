"""How functions are compiled. Under NUMBA_DISABLE_JIT=1 all of them run as plain NumPy."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from numba import config, njit, typeof
from numba.extending import register_jitable

from .compilers import KernelCompiler, RoutineCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "no_rewrites": True}
_KERNEL = {**_OPTIONS, "pipeline_class": KernelCompiler, "cache": True, "nogil": True}
_ROUTINE = {**_OPTIONS, "pipeline_class": RoutineCompiler}


def checked_kernel(function: Function) -> Function:
    """Called from Python with arguments of any type, and free to create and return arrays."""
    return njit(**_KERNEL)(function)


def kernel(function: Function) -> Function:
    """Called from Python, always with the types of its first call. It cannot create arrays.

    Finding the arguments' types and counting their references would take longer than a small step.
    """
    if config.DISABLE_JIT:
        return function
    dispatcher, entry = njit(_nrt=False, **_KERNEL)(function), None

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal entry
        entry = entry or dispatcher.compile(tuple(map(typeof, arguments)))
        return entry(*arguments)

    vars(call)["compile"] = dispatcher.compile  # so that it can be compiled ahead of any call
    return cast(Function, call)


def allocating(function: Function) -> Function:
    """Called from kernels, and free to create and return arrays."""
    return register_jitable(_nrt=True, **_ROUTINE)(function)


def routine(function: Function) -> Function:
    """Called from kernels. It cannot create or return arrays, and so counts no references."""
    return register_jitable(_nrt=False, **_ROUTINE)(function)


def inline(function: Function) -> Function:
    """A routine that is small enough to be copied into each caller."""
    return register_jitable(_nrt=False, forceinline=True, **_ROUTINE)(function)

"""Kernels: plain Python over flat arrays of integers, which Numba compiles where it is installed.

It is the same code either way, so the answers are the same. Loading Numba takes longer than a few
boards do, so a process interprets its kernels until that has cost about as much.

Numba's cache notices a change only in a kernel's own file, so its helpers are kept there too.
"""

from collections.abc import Callable
from functools import cache, partial
from threading import Lock
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

IntArray: TypeAlias = Any
"""A flat array of integers. Interpreted, it is a memoryview, whose items cannot overflow."""

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

_OLDEST_NUMBA = (0, 68)
_SECONDS_TO_LOAD = 0.4
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False}  # Kernels allocate nothing.

_helpers: list[Callable[..., Any]] = []
_teaching = Lock()


class _Process:
    interpreted_seconds = 0.0


def helper(function: F) -> F:
    """Lets kernels call `function`."""
    _helpers.append(function)
    return function


def bit_count(bits: int) -> int:
    return int(bits).bit_count()


def lowest_bit_index(bits: int) -> int:
    """The place of the lowest bit that is set, from 0."""
    return int(bits & -bits).bit_length() - 1


def highest_bit_index(bits: int) -> int:
    """The place of the highest bit that is set, or -1 if none is."""
    return int(bits).bit_length() - 1


class Kernel(Generic[T]):
    def __init__(self, function: Callable[..., T]) -> None:
        self._function = function
        self._compiled: Callable[..., T] | None = None

    @property
    def is_compiled(self) -> bool:
        return self._compiled is not None

    def __call__(self, *args: NDArray[Any] | int, seconds: float) -> T:
        """`seconds` is about how long this call would take if it were interpreted."""
        _Process.interpreted_seconds += seconds
        if not self._compiled and _Process.interpreted_seconds > _SECONDS_TO_LOAD and has_numba():
            self._compiled = _compile(self._function)
        if self._compiled:
            return self._compiled(*args)
        return self._function(*[_view(arg) for arg in args])


@cache
def has_numba() -> bool:
    """This loads it. One that came with other packages may be too old, or unfit for this NumPy."""
    try:
        import numba
    except ImportError:
        return False
    return bool(numba.version_info.short >= _OLDEST_NUMBA)


def compile_from_now_on() -> None:
    _Process.interpreted_seconds = float("inf")


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Flat, and always of one type to Numba, which would compile a kernel again for another."""
    flat = array.ravel().view()
    flat.flags.writeable = False
    return flat


def _view(arg: NDArray[Any] | int) -> object:
    return arg.data if isinstance(arg, np.ndarray) and arg.ndim == 1 else arg


def _compile(function: Callable[..., T]) -> Callable[..., T]:
    from numba import njit
    from numba.extending import register_jitable

    with _teaching:
        _teach_bits()
        while _helpers:
            register_jitable(forceinline=True, **_OPTIONS)(_helpers.pop())
    jit: Callable[..., Callable[..., T]] = partial(njit, function, **_OPTIONS)
    try:
        return jit(cache=True)
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
        return jit()


@cache
def _teach_bits() -> None:
    """Each is one instruction of the processor."""
    from numba import int64
    from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros
    from numba.extending import intrinsic, overload

    ctpop = intrinsic(lambda _, bits: (int64(int64), lambda _, code, __, args: code.ctpop(*args)))
    overload(bit_count, jit_options=_OPTIONS)(_typed(lambda bits: ctpop(bits)))
    overload(lowest_bit_index, jit_options=_OPTIONS)(
        _typed(lambda bits: trailing_zeros(int64(bits)))
    )
    highest = _typed(lambda bits: 63 - leading_zeros(int64(bits)))
    overload(highest_bit_index, jit_options=_OPTIONS)(highest)


def _typed(implementation: F) -> Callable[[Any], F]:
    return lambda bits: implementation

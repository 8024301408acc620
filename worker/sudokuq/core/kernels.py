"""Runs the hot loops: compiled by Numba where it is installed, and interpreted otherwise.

A *kernel* is a plain Python function over integers and arrays of integers, decorated with
`@Kernel`. It allocates nothing, so the caller passes in its output and scratch arrays. The
functions that a kernel calls are decorated with `@helper`.

The same code runs either way, so the answers are the same. Loading Numba takes longer than judging
a few boards, so a process interprets its kernels until it has spent about as long on them as
loading Numba would take. It then loads them in a thread, and never waits for the compiler
(compiling.py).

Keep a kernel and its helpers in one folder, since only changes there make it be compiled anew.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from math import inf
from pathlib import Path
from threading import Lock, Thread, current_thread
from time import monotonic
from typing import Any, ClassVar, Generic, Literal, TypeAlias, TypeVar
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from sudokuq.core.compiling import have_compiled_elsewhere, load_from_cache

IntArray: TypeAlias = Any
"""An array of integers, as a kernel receives it.

Compiled, it is a NumPy array. Interpreted, it is a memoryview, whose items are read as Python ints
and so cannot overflow in arithmetic.
"""

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

_MIN_NUMBA_VERSION = (0, 68)
_SECONDS_BETWEEN_ATTEMPTS = 1.0
_MAX_SECONDS_SHARED = 0.01
_NUMBA_LOAD_SECONDS = 0.4  # About how long it takes to import Numba and load cached kernels.
_JIT_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",  # No checks for division by zero.
    "_nrt": False,  # Kernels allocate nothing, so they need no reference counting.
}

_unregistered_helpers: list[Callable[..., Any]] = []
_registration_lock = Lock()
_on_check_in: ContextVar[Callable[[], object]] = ContextVar("on_check_in", default=lambda: None)


class _Process:
    """The state that all kernels of this process share."""

    interpreted_seconds = 0.0  # The estimated time of all calls so far, had they been interpreted.
    waits_for: Literal["nothing", "cache", "compiler"] = "nothing"
    threads: ClassVar[list[Thread]] = []


def helper(function: F) -> F:
    """Mark `function` as callable from kernels. Numba inlines it into them."""
    _unregistered_helpers.append(function)
    return function


def check_in() -> None:
    """Call the callback of `checking_in_with`. Compiled, this does nothing.

    A kernel's call takes milliseconds when compiled, but can take seconds when interpreted. So its
    main loop calls this, which lets the caller stop it or do something more urgent.
    """
    _on_check_in.get()()


@contextmanager
def checking_in_with(callback: Callable[[], object]) -> Iterator[None]:
    """Have interpreted kernels call `callback` often. Whatever it raises ends the kernel's call."""
    token = _on_check_in.set(callback)
    try:
        yield
    finally:
        _on_check_in.reset(token)


def bit_count(bits: int) -> int:
    return int(bits).bit_count()


def lowest_bit_index(bits: int) -> int:
    """Return the index of the lowest set bit, counting from 0."""
    return int(bits & -bits).bit_length() - 1


def highest_bit_index(bits: int) -> int:
    """Return the index of the highest set bit, or -1 if no bit is set."""
    return int(bits).bit_length() - 1


class Kernel(Generic[T]):
    """A decorator that interprets a function at first, and compiles it once that pays off."""

    def __init__(self, function: Callable[..., T]) -> None:
        self._function = function
        self._compiled: Callable[..., T] | None = None
        self._next_attempt = 0.0  # When to look in Numba's cache again.

    @property
    def is_compiled(self) -> bool:
        return self._compiled is not None

    def __call__(self, *args: NDArray[Any] | int | tuple[Any, ...], seconds: float) -> T:
        """Run the kernel. `seconds` estimates how long this call would take if interpreted."""
        _Process.interpreted_seconds += seconds
        if not self._compiled and _Process.interpreted_seconds > _NUMBA_LOAD_SECONDS:
            self._try_compiling(args, seconds)
        if self._compiled:
            return self._compiled(*args)
        return self._function(*[_as_memoryview(arg) for arg in args])

    def _try_compiling(self, args: tuple[Any, ...], seconds: float) -> None:
        if _Process.waits_for == "compiler":
            self._compiled = _dispatcher(self._function) if has_numba() else None
        elif loading := [thread for thread in _Process.threads if thread.is_alive()]:
            # A thread that reads many files hardly gets the GIL from a busy one, so share the time.
            loading[0].join(min(seconds, _MAX_SECONDS_SHARED))
        elif monotonic() >= self._next_attempt:
            self._next_attempt = inf
            if _Process.waits_for == "cache" or seconds > _NUMBA_LOAD_SECONDS:
                self._load(args)
            else:
                _in_thread(partial(self._load, args))

    def _load(self, args: tuple[Any, ...]) -> None:
        """Take the kernel from Numba's cache, or else have it compiled in the background."""
        if not has_numba():
            return
        dispatcher = _dispatcher(self._function)
        signature = tuple(map(dispatcher.typeof_pyval, args))

        def compile_here() -> None:
            dispatcher.compile(signature)
            self._compiled = dispatcher

        if load_from_cache(dispatcher, signature):
            self._compiled = dispatcher
        elif have_compiled_elsewhere(_cache_folder()):
            self._next_attempt = monotonic() + _SECONDS_BETWEEN_ATTEMPTS
        else:
            _in_thread(compile_here)


@cache
def has_numba() -> bool:
    """Import Numba, and return whether it is usable.

    A copy that another package installed may be too old, or may not support this version of NumPy.
    """
    try:
        import numba
    except ImportError:
        return False
    return bool(numba.version_info.short >= _MIN_NUMBA_VERSION)


def compile_from_now_on(waits_for: Literal["cache", "compiler"]) -> None:
    """Make every later kernel call use Numba, if installed, however small the call is.

    A call then waits for its kernel to be loaded from the cache, and perhaps for the compiler too.
    """
    _Process.interpreted_seconds, _Process.waits_for = inf, waits_for


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Return a flat, read-only view of `array`.

    To Numba, writable and read-only arrays are different types, and it compiles a kernel once for
    each type. Making every input read-only avoids the second compilation.
    """
    flat = array.ravel().view()
    flat.flags.writeable = False
    return flat


def _as_memoryview(arg: object) -> object:
    if isinstance(arg, tuple):  # A NamedTuple of arrays.
        return type(arg)(*[each.data if isinstance(each, np.ndarray) else each for each in arg])
    return arg.data if isinstance(arg, np.ndarray) and arg.ndim == 1 else arg


def _in_thread(function: Callable[[], None]) -> None:
    thread = Thread(target=function, name="sudokuq-numba")
    thread.start()
    _Process.threads.append(thread)


def _join_threads() -> None:
    """Wait for Numba before a fork, since the child would inherit its locks with no owner."""
    while _Process.threads:
        if (thread := _Process.threads.pop()) is not current_thread():
            thread.join()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_join_threads)


def _cache_folder() -> str | None:
    """Return the folder that the compiling process locks, or None if Numba has no cache."""
    folder: str | None = _dispatcher(bit_count).stats.cache_path
    return folder


@cache
def _dispatcher(function: Callable[..., Any]) -> Any:
    """Return the Numba version of a kernel, which is compiled or loaded on its first call."""
    from numba import njit
    from numba.extending import register_jitable

    with _registration_lock:
        _register_overloads()
        while _unregistered_helpers:
            register_jitable(forceinline=True, **_JIT_OPTIONS)(_unregistered_helpers.pop())
    # Numba's cache looks for changes only in the kernel's own file, but its key has the name too.
    sources = sorted(Path(function.__code__.co_filename).parent.glob("*.py"))
    function.__qualname__ += f"_{crc32(b''.join(map(Path.read_bytes, sources))):x}"
    jit: Callable[..., Callable[..., T]] = partial(njit, function, **_JIT_OPTIONS)
    try:
        return jit(cache=True)
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
        return jit()


@cache
def _register_overloads() -> None:
    """Tell Numba to compile each bit function to one instruction, and `check_in` to none."""
    from numba import int64
    from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros
    from numba.extending import intrinsic, overload

    def emit_ctpop(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(*args)  # LLVM's instruction for counting set bits.

    overload(check_in, jit_options=_JIT_OPTIONS, inline="always")(lambda: lambda: None)
    ctpop = intrinsic(lambda typing_context, bits: (int64(int64), emit_ctpop))
    overload(bit_count, jit_options=_JIT_OPTIONS)(_for_any_type(lambda bits: ctpop(bits)))
    overload(lowest_bit_index, jit_options=_JIT_OPTIONS)(
        _for_any_type(lambda bits: trailing_zeros(int64(bits)))
    )
    highest = _for_any_type(lambda bits: 63 - leading_zeros(int64(bits)))
    overload(highest_bit_index, jit_options=_JIT_OPTIONS)(highest)


def _for_any_type(implementation: F) -> Callable[[Any], F]:
    """Wrap `implementation` for Numba's `overload`, which asks for one per argument type."""
    return lambda bits: implementation

"""Compile a kernel with Numba without making anyone wait for the compiler.

Compiling all kernels takes about half a minute, and loading them from Numba's disk cache about
a second. So a kernel that is not in the cache is compiled by another process, which fills the cache
even if this one has ended by then. Meanwhile the kernel is interpreted.
"""

import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from threading import get_ident
from typing import Any

_COMPILE_ALL = "import os, sudokuq.judge.library as library; os.nice(10); library.warm_up()"

_compilers: list[subprocess.Popen[bytes]] = []  # At most one, which forked children also see.


class _NotCached(Exception):
    """Numba is about to compile, since its cache lacks the kernel."""


def load_from_cache(dispatcher: Any, signature: tuple[Any, ...]) -> bool:
    """Load one version of a Numba function, and return True, unless it would need compiling."""
    from numba.core import event

    thread = get_ident()

    class Refuser(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            if get_ident() == thread:
                raise _NotCached

        def on_end(self, _: object) -> None:
            pass

    install: Callable[..., Any] = event.install_listener
    with suppress(_NotCached), install("numba:compile", Refuser()):
        dispatcher.compile(signature)
        return True
    return False


def have_compiled_elsewhere(cache_folder: str | None) -> bool:
    """Make sure that some process is filling the cache. Return False if that cannot be done.

    That process holds a lock on the cache's folder, so however many need it, only one runs.
    """
    if sys.platform == "win32" or not cache_folder:
        return False
    import fcntl

    with suppress(OSError):
        folder = os.open(cache_folder, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if _compilers:  # It has ended, and has not left the kernel in the cache.
                return False
            _compilers.append(_start_compiler(folder))
        except BlockingIOError:
            pass
        finally:
            os.close(folder)
        return True
    return False


def _start_compiler(locked_folder: int) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _COMPILE_ALL],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        pass_fds=[locked_folder],
        process_group=0,
    )

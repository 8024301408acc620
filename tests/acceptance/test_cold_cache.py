"""Nothing waits for Numba's compiler. See docs/operations.md."""

import fcntl
import os
import subprocess
import sys
from contextlib import contextmanager

from sudokuq import validate
from tests.support.boards import PUZZLE
from tests.support.processes import eventually

VALIDATE = f"""
from numba.core import event
import sudokuq
with event.install_recorder("numba:run_pass") as passes:
    hints = {{sudokuq.validate({PUZZLE!r}, include=["hint"]).hint.cell for _ in range(300)}}
print(len(hints), len(passes.buffer))
"""


@contextmanager
def compiler_held_up(cache):
    """Take the lock that a compiling process holds, so that the cache stays cold."""
    (folder,) = cache.iterdir()
    descriptor = os.open(folder, os.O_RDONLY)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    yield
    os.close(descriptor)


def cold_cache(live):
    """Return a cache with only the empty folder that Numba makes for the kernels."""
    cache = live.folder / "numba"
    script = "import numba, sudokuq.core.kernels as k; numba.njit(cache=True)(k.bit_count)"
    env = live.env(NUMBA_CACHE_DIR=str(cache))
    subprocess.run([sys.executable, "-c", script], env=env, check=True)
    return cache


def test_a_worker_answers_before_anything_is_compiled_and_then_has_the_cache_filled(deploy):
    live = deploy()
    cache = cold_cache(live)

    def ask():
        status = live.client.wait(live.client.submit(PUZZLE, include=["hint"]))
        assert status.result == validate(PUZZLE, include=["hint"])
        return list(cache.rglob("*.nbc"))

    with compiler_held_up(cache):
        live.worker(NUMBA_CACHE_DIR=str(cache))
        assert not ask()
    eventually(ask, timeout=180)


def test_validate_compiles_nothing_in_its_own_process(deploy):
    live = deploy()
    cache = cold_cache(live)
    with compiler_held_up(cache):
        env = live.env(NUMBA_CACHE_DIR=str(cache))
        assert subprocess.check_output([sys.executable, "-c", VALIDATE], env=env) == b"1 0\n"

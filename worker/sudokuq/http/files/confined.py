"""Run a function in a child process with limits on its memory and time.

The gateway reads uploads in this way, so that no file can exhaust or crash the gateway itself. The
child runs this module. It reads the pickled function from standard input, and writes the pickled
result or error to standard output.
"""

import asyncio
import os
import pickle
import resource
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from sudokuq.errors import SudokuqError, Unavailable
from sudokuq.http.errors import PayloadTooLarge, ReaderFailed

T = TypeVar("T")

_MAX_MEMORY_BYTES = 2**30
_MAX_SECONDS = 120
# Libraries would reserve memory for each of their threads, and Arrow for its own memory pools. All
# of that counts against the limit, so these variables turn them off.
_LOW_MEMORY_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}
_OVER_LIMITS_MESSAGE = (
    f"the file could not be read in {_MAX_SECONDS} seconds and {_MAX_MEMORY_BYTES >> 30} GiB "
    "of memory: split it, or use sudokuq submit"
)


async def run_confined(function: Callable[[], T], folder: Path) -> T:
    """Call `function` in a child process, whose temporary files go in `folder`.

    Returns the function's result, or raises its SudokuqError. Raises PayloadTooLarge if the child
    passes a limit, Unavailable if it is killed from outside, and ReaderFailed if it crashes.
    """
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", __name__),  # -P: import nothing from the working directory.
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        env={**os.environ, **_LOW_MEMORY_ENVIRONMENT, "TMPDIR": str(folder)},
        # Ctrl-C must reach only the gateway, which lets running requests finish.
        start_new_session=True,
    )
    try:
        async with asyncio.timeout(_MAX_SECONDS):
            output, _ = await process.communicate(pickle.dumps(function))
    except TimeoutError:
        raise PayloadTooLarge(_OVER_LIMITS_MESSAGE) from None
    finally:
        with suppress(ProcessLookupError):
            process.kill()
    if process.returncode in (-signal.SIGKILL, -signal.SIGTERM):
        raise Unavailable("the process that read the file was stopped; try again")
    # A native library aborts when it is refused memory, and SIGALRM is the child's own timeout.
    if process.returncode in (-signal.SIGABRT, -signal.SIGALRM):
        raise PayloadTooLarge(_OVER_LIMITS_MESSAGE)
    if process.returncode:
        raise ReaderFailed(
            f"the process that read the file failed with exit status {process.returncode}. "
            "The fault is sudokuq's, and the gateway's log has the details"
        )
    outcome: T | SudokuqError = pickle.loads(output)
    if isinstance(outcome, SudokuqError):
        raise outcome
    return outcome


def _limit_memory() -> None:
    """Limit this process to _MAX_MEMORY_BYTES, unless it has a lower limit already."""
    _, hard_limit = resource.getrlimit(resource.RLIMIT_DATA)
    if hard_limit != resource.RLIM_INFINITY and hard_limit <= _MAX_MEMORY_BYTES:
        return
    try:
        resource.setrlimit(resource.RLIMIT_DATA, (_MAX_MEMORY_BYTES, hard_limit))
    except (ValueError, OSError):  # macOS does not let a process lower this limit.
        threading.Thread(target=_abort_past_the_memory_limit, daemon=True).start()


def _abort_past_the_memory_limit() -> None:
    """Poll this process's peak memory use, and abort once that is over the limit."""
    unit = 1 if sys.platform == "darwin" else 1024  # ru_maxrss is in bytes on macOS, KiB on Linux.
    while resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit <= _MAX_MEMORY_BYTES:
        time.sleep(0.02)
    os.abort()


def _main() -> None:
    """Run the function, as the child process.

    An unexpected exception goes to standard error, which is the gateway's log.
    """
    _limit_memory()
    signal.alarm(_MAX_SECONDS + 1)  # In case the gateway is gone by then.
    try:
        outcome = pickle.load(sys.stdin.buffer)()
    except SudokuqError as error:
        outcome = error
    except MemoryError:
        outcome = PayloadTooLarge(_OVER_LIMITS_MESSAGE)
    pickle.dump(outcome, sys.stdout.buffer)


if __name__ == "__main__":
    _main()

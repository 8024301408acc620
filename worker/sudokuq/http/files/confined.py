"""Run a function in a process with limits on its memory and time, so that no file costs more."""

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
from sudokuq.http.errors import ReaderFailed, TooLarge

T = TypeVar("T")

_MOST_MEMORY = 2**30
_MOST_SECONDS = 120
# Each thread and each of Arrow's own pools would set aside memory that counts against the limit.
_FRUGAL = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}
_TOO_COSTLY = (
    f"the file could not be read in {_MOST_SECONDS} seconds and {_MOST_MEMORY >> 30} GiB "
    "of memory: split it, or use sudokuq submit"
)


async def confined(function: Callable[[], T], folder: Path) -> T:
    """Call `function` in a process of its own, whose temporary files go in `folder`."""
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", __name__),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        env={**os.environ, **_FRUGAL, "TMPDIR": str(folder)},
        start_new_session=True,  # Ctrl-C is for the gateway, which lets its requests end.
    )
    try:
        async with asyncio.timeout(_MOST_SECONDS):
            output, _ = await process.communicate(pickle.dumps(function))
    except TimeoutError:
        raise TooLarge(_TOO_COSTLY) from None
    finally:
        with suppress(ProcessLookupError):
            process.kill()
    if process.returncode in (-signal.SIGKILL, -signal.SIGTERM):
        raise Unavailable("the process that read the file was stopped; try again")
    # A native library aborts when it is refused memory.
    if process.returncode in (-signal.SIGABRT, -signal.SIGALRM):
        raise TooLarge(_TOO_COSTLY)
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
    _, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
    if ceiling != resource.RLIM_INFINITY and ceiling <= _MOST_MEMORY:
        return
    try:
        resource.setrlimit(resource.RLIMIT_DATA, (_MOST_MEMORY, ceiling))
    except (ValueError, OSError):  # macOS does not let a process lower this limit.
        threading.Thread(target=_abort_past_the_memory_limit, daemon=True).start()


def _abort_past_the_memory_limit() -> None:
    unit = 1 if sys.platform == "darwin" else 1024
    while resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit <= _MOST_MEMORY:
        time.sleep(0.02)
    os.abort()


def _main() -> None:
    """Run the function. Any other exception goes to standard error, which is the gateway's log."""
    _limit_memory()
    signal.alarm(_MOST_SECONDS + 1)  # In case the gateway is gone by then.
    try:
        outcome = pickle.load(sys.stdin.buffer)()
    except SudokuqError as error:
        outcome = error
    except MemoryError:
        outcome = TooLarge(_TOO_COSTLY)
    pickle.dump(outcome, sys.stdout.buffer)


if __name__ == "__main__":
    _main()

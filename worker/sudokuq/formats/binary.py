"""Guards around packed files, and around the libraries that read and write them."""

from collections.abc import Iterator
from contextlib import contextmanager

from sudokuq.errors import MalformedJob

MAX_UNPACKED = 512 * 2**20
MAX_GROWTH = 100  # Real boards pack to a tenth at best.


def check_growth(packed: int, unpacked: int, allowance: int = MAX_UNPACKED) -> None:
    """Refuse a small file that unpacks to a huge one."""
    if unpacked > max(allowance, MAX_GROWTH * packed):
        raise MalformedJob(
            f"it unpacks to over {allowance >> 20} MiB and over {MAX_GROWTH} times its size, which "
            "is past the limit: split it, or give it as plain text"
        )


@contextmanager
def needing_tables(what: str) -> Iterator[None]:
    """Around the import of a library that only the extra brings."""
    try:
        yield
    except ImportError:
        raise MalformedJob(f"{what} needs an extra: pip install 'sudokuq[tables]'") from None


@contextmanager
def failing_as(what: str) -> Iterator[None]:
    """On a damaged file, these libraries raise errors of almost any class."""
    try:
        yield
    except (MalformedJob, MemoryError):
        raise
    except Exception as error:
        raise MalformedJob(
            f"it is a damaged {what}: {str(error.__cause__ or error)[:200]}"
        ) from None

"""Protect against decompression bombs, and turn the failures of file libraries into
MalformedJob.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from sudokuq.errors import MalformedJob

# A file is refused only if it exceeds both limits: this many bytes when decompressed, and this
# compression ratio. Real boards compress by a ratio of 10 at best.
MAX_UNPACKED_BYTES = 512 * 2**20
MAX_COMPRESSION_RATIO = 100


def check_compression_ratio(
    packed: int, unpacked: int, allowance: int = MAX_UNPACKED_BYTES
) -> None:
    """Raise MalformedJob if a file of `packed` bytes decompresses to suspiciously many.

    Up to `allowance` decompressed bytes are accepted whatever the compression ratio.
    """
    if unpacked > max(allowance, MAX_COMPRESSION_RATIO * packed):
        raise MalformedJob(
            f"it unpacks to over {allowance >> 20} MiB and over {MAX_COMPRESSION_RATIO} times its "
            "size, which is past the limit: split it, or give it as plain text"
        )


@contextmanager
def requiring_tables_extra(what: str) -> Iterator[None]:
    """Turn an ImportError into advice to install the `tables` extra, which `what` needs."""
    try:
        yield
    except ImportError:
        raise MalformedJob(f"{what} needs an extra: pip install 'sudokuq[tables]'") from None


@contextmanager
def reporting_damage_to(what: str) -> Iterator[None]:
    """Turn any exception from a file library into a MalformedJob that says "a damaged `what`".

    On a damaged file, NumPy, pyarrow and openpyxl raise errors of almost any class.
    """
    try:
        yield
    except (MalformedJob, MemoryError):
        raise
    except Exception as error:
        raise MalformedJob(
            f"it is a damaged {what}: {str(error.__cause__ or error)[:200]}"
        ) from None

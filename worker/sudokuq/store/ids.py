"""New job IDs: 116 random bits, and three more digits that steer the job to a partition.

Jobs share scripts and tasks only within a partition. So those that a process submits go to one
until they fill a task, and then to another.
"""

import secrets
from itertools import count
from zlib import crc32

from sudokuq.redis_io.layout import PARTITIONS

_RUN = 256
_STRIDE = 49  # The golden section of all partitions: any few steps are far apart.
_STEM_BYTES = 15  # The last half of the last one is not used.

# CRC-32 is linear: the last digits change it by the same bits whatever comes before them.
_ENDS = {(crc32(b"%03x" % end) ^ crc32(b"000")) % PARTITIONS: f"{end:03x}" for end in range(4096)}

_start = secrets.randbelow(PARTITIONS)
_singles, _batches = count(_start * _RUN), count(_start)


def new_ids(number: int) -> list[str]:
    """Asking the system for each would cost as much as parsing its board."""
    stems = secrets.token_bytes(_STEM_BYTES * number).hex(" ", _STEM_BYTES).split()
    return [_steered(stem, next(_singles) // _RUN) for stem in stems]


def new_batch_id() -> str:
    return _steered(secrets.token_hex(_STEM_BYTES), next(_batches))


def _steered(stem: str, step: int) -> str:
    stem = stem[:-1]
    return stem + _ENDS[(crc32(f"{stem}000".encode()) ^ step * _STRIDE) % PARTITIONS]

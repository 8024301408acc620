"""Make job IDs: 29 random hex digits, and three more that steer the job to a chosen partition.

On a Cluster, jobs can share a script call or a task only if they are in the same partition. So a
process gives 256 single jobs in a row the same partition, which fills a task, and then moves on.
"""

import secrets
from itertools import count
from zlib import crc32

from sudokuq.redis_io.layout import PARTITIONS

_JOBS_PER_PARTITION = 256
# The step from one partition to the next. It is 38% of 128, the golden section, so any few
# partitions in a row are far apart, and so on different primaries.
_STRIDE = 49
_RANDOM_BYTES = 15  # These make 30 hex digits, of which the last is not used.

# A job's partition is the low bits of its ID's CRC-32. CRC-32 is linear, so replacing a final "000"
# with other digits flips the same bits whatever comes before. This maps bits to digits that do so.
_SUFFIX_THAT_FLIPS = {
    (crc32(b"%03x" % suffix) ^ crc32(b"000")) % PARTITIONS: f"{suffix:03x}"
    for suffix in range(4096)
}

_first_step = secrets.randbelow(PARTITIONS)
_single_jobs, _batches = count(_first_step * _JOBS_PER_PARTITION), count(_first_step)


def new_ids(number: int) -> list[str]:
    """Return IDs for single jobs. Their random bytes are fetched in one system call, for speed."""
    all_digits = secrets.token_bytes(_RANDOM_BYTES * number).hex(" ", _RANDOM_BYTES).split()
    return [_steered(digits, next(_single_jobs) // _JOBS_PER_PARTITION) for digits in all_digits]


def new_batch_id() -> str:
    return _steered(secrets.token_hex(_RANDOM_BYTES), next(_batches))


def _steered(random_digits: str, step: int) -> str:
    """Return an ID that starts with the digits, and belongs to partition `step * _STRIDE`."""
    start = random_digits[:-1]
    bits_to_flip = (crc32(f"{start}000".encode()) ^ step * _STRIDE) % PARTITIONS
    return start + _SUFFIX_THAT_FLIPS[bits_to_flip]

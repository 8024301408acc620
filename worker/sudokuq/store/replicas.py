"""What replicas have confirmed. With SUDOKUQ_REPLICAS, a reader is shown no other ending.

One that a failover took back could be followed by a different one: `cancelled` by `done`, say.
A reader can always wait for the replicas itself. But the sweeper notes up to when they have
confirmed everything, so that older results cost no wait, and can be read while they are away.
"""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from sudokuq.redis_io.failures import REDIS_ERRORS
from sudokuq.redis_io.steps import Op, Quorum, Send
from sudokuq.store.keys import Partition
from sudokuq.store.link import Link

_FINISHED = re.compile(rb'"finished":(\d+)')
_SWEEPERS_WAIT = 100  # Milliseconds. A worker takes no message meanwhile.


def ended_since(confirmed: bytes | None, records: Iterable[bytes | None]) -> bool:
    endings = (_FINISHED.search(record) for record in records if record)
    return any(int(ending[1]) >= int(confirmed or 0) for ending in endings if ending)


def has_ended(record: bytes) -> bool:
    return bool(_FINISHED.search(record))


def note_confirmed(link: Link, partitions: Sequence[Partition]) -> Op[None]:
    """`partitions` are of one primary. Nothing is retried, since they may then be of several."""
    if not (replicas := link.settings.replicas):
        return
    with suppress(*REDIS_ERRORS):
        asking = Send([(partitions[0], ("TIME",))], Quorum(replicas, _SWEEPERS_WAIT))
        ((seconds, microseconds),) = yield asking
        now = int(seconds) * 1000 + int(microseconds) // 1000
        yield Send([(each, ("SET", each.confirmed(replicas), now)) for each in partitions])

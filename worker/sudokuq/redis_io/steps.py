"""The steps that an operation yields in place of doing I/O itself.

An operation is a generator. Its driver performs each step, and sends the result back into the
generator, or throws redis-py's error into it. So one operation serves the blocking client and the
asyncio client alike:

    def read(partition: Partition, key: str) -> Operation[bytes | None]:
        (value,) = yield Send([(partition, ("GET", key))])
        return value
"""

from collections.abc import Generator, Sequence
from math import inf
from typing import Any, NamedTuple, TypeAlias, TypeVar

from sudokuq.redis_io.layout import Partition

Command: TypeAlias = tuple[str | bytes | int, ...]


class Send(NamedTuple):
    """Send each command to the primary of its partition. The result is the list of replies.

    The commands for one primary go in order, on one connection.
    """

    commands: Sequence[tuple[Partition, Command]]


class FindPrimaries(NamedTuple):
    """The result maps each partition to the address of its primary.

    An earlier answer is used again, unless it is more than `max_age` seconds old.
    """

    max_age: float = inf


class Reconnect(NamedTuple):
    """Close the connections to this partition's primary, and look it up again before the next."""

    partition: Partition


class Subscribe(NamedTuple):
    """Subscribe to this channel, in place of any other, until the operation ends."""

    partition: Partition
    channel: str


class Sleep(NamedTuple):
    """Sleep for this long, or until a message arrives on the subscribed channel."""

    seconds: float


T = TypeVar("T")
Step: TypeAlias = Send | FindPrimaries | Reconnect | Subscribe | Sleep
Operation: TypeAlias = Generator[Step, Any, T]

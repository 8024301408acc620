"""The steps that an operation yields in place of doing I/O itself.

An operation is a generator. Its driver performs each step, and sends the result back into the
generator, or throws redis-py's error into it. So one operation serves the blocking client and the
asyncio client alike:

    def read(partition: Partition, key: str) -> Operation[bytes | None]:
        (value,) = yield Send([(partition, ("GET", key))])
        return value
"""

from collections.abc import Generator, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

from sudokuq.redis_io.layout import Partition

Command: TypeAlias = tuple[str | bytes | int, ...]


class Quorum(NamedTuple):
    """How many replicas must confirm a step, and how long Redis is to wait for them.

    `fence` is the source of the Lua script that is run before WAIT. It writes something, and
    returns as its first value the number of replicas that are in sync, all of which must confirm.
    """

    replicas: int
    milliseconds: int
    fence: str


class Send(NamedTuple):
    """Send each command to the primary of its partition. The result is the list of replies.

    With a `quorum`, the step fails unless each primary's replicas confirm all its data so far.
    """

    commands: Sequence[tuple[Partition, Command]]
    quorum: Quorum | None = None


class FindPrimaries(NamedTuple):
    """The result maps each partition to the address of its primary."""


class Subscribe(NamedTuple):
    """Subscribe to this channel, in place of any other, until the operation ends."""

    partition: Partition
    channel: str


class Sleep(NamedTuple):
    """Sleep for this long, or until a message arrives on the subscribed channel."""

    seconds: float


T = TypeVar("T")
Step: TypeAlias = Send | FindPrimaries | Subscribe | Sleep
Operation: TypeAlias = Generator[Step, Any, T]

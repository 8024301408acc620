"""How an operation talks to Redis without doing I/O: it yields steps, and a driver takes them."""

from collections.abc import Generator, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

from sudokuq.store.keys import Partition

Command: TypeAlias = tuple[str | bytes | int, ...]


class Quorum(NamedTuple):
    replicas: int
    milliseconds: int


class Send(NamedTuple):
    """Send each command to the primary of its partition, and send back the list of answers.

    With a `quorum`, it fails unless that many replicas of each then have all that it has.
    """

    commands: Sequence[tuple[Partition, Command]]
    quorum: Quorum | None = None


class Locate(NamedTuple):
    """Send back each partition's primary."""


class Watch(NamedTuple):
    """Listen to this channel, in place of any other, until the operation ends."""

    partition: Partition
    channel: str


class Pause(NamedTuple):
    """Sleep this long, or until there is news on the watched channel."""

    seconds: float


T = TypeVar("T")
Step: TypeAlias = Send | Locate | Watch | Pause
Op: TypeAlias = Generator[Step, Any, T]

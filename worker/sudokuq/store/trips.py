"""A trip: the commands of one step that go to one server, for either driver to send."""

from collections.abc import Mapping
from time import monotonic
from typing import Any

from hiredis import pack_command
from redis import exceptions

from sudokuq.redis_url import Address
from sudokuq.store.keys import Partition
from sudokuq.store.steps import Command, Quorum, Send

# A demoted primary goes on answering reads, and late. Only a write tells that it was demoted.
_CHECK_ROLE_EVERY = 1.0
# A full Redis refuses a script only at its first write, and never refuses DEL.
_WRITE = "redis.call('DEL', KEYS[1]) redis.call('HINCRBY', ARGV[1] .. 'totals', 'writes', 1)"


class Trip:
    def __init__(
        self, address: Address | None, partition: Partition, quorum: Quorum | None
    ) -> None:
        self.address = address
        self.commands: list[Command] = []
        self.places: list[int] = []
        self._partition, self._quorum = partition, quorum

    def finish(self, checked_at: float) -> float:
        """Add what follows the step's own commands. Returns when the role was last checked."""
        if self._quorum:
            self.commands += wait_for(self._quorum, self._partition)
        elif monotonic() > checked_at + _CHECK_ROLE_EVERY:
            self.commands.append(("DEL", self._partition.nothing))
        else:
            return min(checked_at, monotonic())
        return monotonic()

    def packed(self) -> list[bytes]:
        return [b"".join(map(pack_command, self.commands))]  # type: ignore[arg-type]

    def sort(self, replies: list[Any], answers: list[Any]) -> None:
        """Put the server's `replies` in their places among `answers`, or raise the first error."""
        for reply in replies if self._quorum else replies[: len(self.places)]:
            if isinstance(reply, exceptions.ResponseError):
                raise reply
        if isinstance(replies[-1], exceptions.ReadOnlyError):
            raise replies[-1]
        if self._quorum and replies[-1] < self._quorum.replicas:
            raise exceptions.ConnectionError(  # It may have been cut off, and replaced.
                f"SUDOKUQ_REPLICAS is {self._quorum.replicas}, "
                f"and {replies[-1]} replicas confirmed in time"
            )
        for place, reply in zip(self.places, replies, strict=False):
            answers[place] = reply


def plan(step: Send, primaries: Mapping[Partition, Address | None]) -> list[Trip]:
    trips: dict[Address | None, Trip] = {}
    for place, (partition, command) in enumerate(step.commands):
        address = primaries[partition]
        if address not in trips:
            trips[address] = Trip(address, partition, step.quorum)
        trips[address].commands.append(command)
        trips[address].places.append(place)
    return list(trips.values())


def wait_for(quorum: Quorum, partition: Partition) -> list[Command]:
    """WAIT covers all up to this connection's last write, which a retry or a read has not made."""
    return [("EVAL", _WRITE, 1, partition.nothing, partition.prefix), ("WAIT", *quorum)]

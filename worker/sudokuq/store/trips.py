"""A trip: the commands of one step that go to one server, for either driver to send."""

from collections.abc import Mapping
from time import monotonic
from typing import Any

from hiredis import pack_command
from redis import ReadOnlyError, ResponseError

from sudokuq.redis_url import Address
from sudokuq.store.keys import Partition
from sudokuq.store.steps import Command, Send

# A demoted primary goes on answering reads, and late. Only a write tells that it was demoted.
_CHECK_ROLE_EVERY = 1.0


class Trip:
    def __init__(self, address: Address | None, partition: Partition) -> None:
        self.address = address
        self.commands: list[Command] = []
        self.places: list[int] = []
        self._partition = partition

    def check_role(self, checked_at: float) -> float:
        """Add a write of nothing, if the connection is due one. Returns when it last had one."""
        if monotonic() < checked_at + _CHECK_ROLE_EVERY:
            return checked_at
        self.commands.append(("DEL", self._partition.nothing))
        return monotonic()

    def packed(self) -> list[bytes]:
        return [b"".join(map(pack_command, self.commands))]  # type: ignore[arg-type]

    def sort(self, replies: list[Any], answers: list[Any]) -> None:
        """Put the server's `replies` in their places among `answers`, or raise the first error."""
        for place, reply in zip(self.places, replies, strict=False):
            if isinstance(reply, ResponseError):
                raise reply
            answers[place] = reply
        if isinstance(replies[-1], ReadOnlyError):
            raise replies[-1]


def plan(step: Send, primaries: Mapping[Partition, Address | None]) -> list[Trip]:
    trips: dict[Address | None, Trip] = {}
    for place, (partition, command) in enumerate(step.commands):
        address = primaries[partition]
        trip = trips.get(address) or trips.setdefault(address, Trip(address, partition))
        trip.commands.append(command)
        trip.places.append(place)
    return list(trips.values())

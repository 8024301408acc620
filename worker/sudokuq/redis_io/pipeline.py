"""A trip: the commands of one step that go to one server, for either driver to send."""

from collections.abc import Mapping
from time import monotonic
from typing import Any

from hiredis import pack_command
from redis import exceptions

from sudokuq.redis_io.steps import Command, Quorum, Send
from sudokuq.redis_url import Address
from sudokuq.store.keys import Partition
from sudokuq.store.scripts import load_script

# A demoted primary goes on answering reads, and late. Only a write tells that it was demoted.
_CHECK_ROLE_EVERY = 1.0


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
            fence = load_script("fence").source
            self.commands += [
                ("EVAL", fence, 1, self._partition.nothing, "{}"),
                ("WAIT", *self._quorum),
            ]
        elif monotonic() > checked_at + _CHECK_ROLE_EVERY:
            self.commands.append(("DEL", self._partition.nothing))
        else:
            return min(checked_at, monotonic())
        return monotonic()

    def packed(self) -> list[bytes]:
        return [b"".join(map(pack_command, self.commands))]  # type: ignore[arg-type]

    def wait_on(self, replies: list[Any]) -> Command | None:
        """A WAIT for more replicas, if the fence asks for that. Its reply replaces the last one."""
        if self._quorum and not any(isinstance(reply, Exception) for reply in replies):
            (needed, *_), confirmed = replies[-2:]
            if self._quorum.replicas <= confirmed < needed:
                return "WAIT", needed, self._quorum.milliseconds
        return None

    def sort(self, replies: list[Any], answers: list[Any]) -> None:
        """Put the server's `replies` in their places among `answers`, or raise the first error."""
        for reply in replies if self._quorum else replies[: len(self.places)]:
            if isinstance(reply, exceptions.ResponseError):
                raise reply
        if isinstance(replies[-1], exceptions.ReadOnlyError):
            raise replies[-1]
        if self._quorum:  # If too few confirm, it may have been cut off, and replaced.
            wanted, (needed, *_), confirmed = self._quorum.replicas, *replies[-2:]
            if confirmed < wanted:
                raise exceptions.ConnectionError(
                    f"SUDOKUQ_REPLICAS is {wanted}, and {confirmed} replicas confirmed in time"
                )
            if confirmed < needed:
                raise exceptions.ConnectionError("a replica has just left, and may be the primary")
        for place, reply in zip(self.places, replies, strict=False):
            answers[place] = reply


def plan(step: Send, primaries: Mapping[Partition, Address | None]) -> list[Trip]:
    trips: dict[Address | None, Trip] = {}
    for place, (partition, command) in enumerate(step.commands):
        address = primaries[partition]
        if address not in trips:
            # The fence keeps its count of replicas in the primary's first partition.
            own = (each for each, at in primaries.items() if at == address)
            trips[address] = Trip(address, next(own) if step.quorum else partition, step.quorum)
        trips[address].commands.append(command)
        trips[address].places.append(place)
    return list(trips.values())

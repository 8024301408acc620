"""Split a `Send` step into one pipeline for each server, with the checks that follow its commands.

redis-py's own Pipeline is not used, because it gives its connection back after one round trip. A
second WAIT, which `extra_wait` may ask for, means something only on the connection that wrote.
"""

from collections.abc import Mapping
from time import monotonic
from typing import Any

from hiredis import pack_command
from redis import exceptions

from sudokuq.redis_io.layout import Partition
from sudokuq.redis_io.steps import Command, Quorum, Send
from sudokuq.redis_url import Address

_SECONDS_BETWEEN_ROLE_CHECKS = 1.0


class Pipeline:
    """The commands of one step that go to one server. `positions` has their indexes in the step.

    `quorum`, if given, says how many replicas must confirm them.
    """

    def __init__(
        self, address: Address | None, partition: Partition, quorum: Quorum | None
    ) -> None:
        self.address = address
        self.commands: list[Command] = []
        self.positions: list[int] = []
        self._partition, self._quorum = partition, quorum

    def add_checks(self, role_checked_at: float | None) -> float:
        """Append the commands that wait for replicas, or that check that the server is a primary.

        A demoted primary goes on answering reads, with stale data, and only a write reveals it. So
        each connection sends a harmless write once a second. Takes and returns the time of the
        connection's last such check, which is None for a new connection.
        """
        now, key = monotonic(), self._partition.unused_key
        if self._quorum:
            # The fence script writes, which WAIT needs, and counts the replicas that are in sync.
            self.commands.append(("EVAL", self._quorum.fence, 1, key, "{}"))
            self.commands.append(("WAIT", self._quorum.replicas, self._quorum.milliseconds))
        elif role_checked_at is not None:
            if now < role_checked_at + _SECONDS_BETWEEN_ROLE_CHECKS:
                return role_checked_at
            self.commands.append(("DEL", key))
        return now

    def packed(self) -> list[bytes]:
        return [b"".join(map(pack_command, self.commands))]  # type: ignore[arg-type]

    def extra_wait(self, replies: list[Any]) -> Command | None:
        """Return a second WAIT, if more replicas are in sync than have confirmed so far.

        Its reply is to replace the last of `replies`.
        """
        if self._quorum and not any(isinstance(reply, Exception) for reply in replies):
            (in_sync, *_), confirmed = replies[-2:]
            if self._quorum.replicas <= confirmed < in_sync:
                return "WAIT", in_sync, self._quorum.milliseconds
        return None

    def deliver(self, replies: list[Any], step_replies: list[Any]) -> None:
        """Copy the server's `replies` to their positions in `step_replies`, or raise an error."""
        for reply in replies if self._quorum else replies[: len(self.positions)]:
            if isinstance(reply, exceptions.ResponseError):
                raise reply
        if isinstance(replies[-1], exceptions.ReadOnlyError):  # No other error fails a role check.
            raise replies[-1]
        if self._quorum:
            (in_sync, *_), confirmed = replies[-2:]
            _check_confirmed(confirmed, self._quorum.replicas, in_sync)
        for position, reply in zip(self.positions, replies, strict=False):
            step_replies[position] = reply


def pipelines_for(step: Send, primaries: Mapping[Partition, Address | None]) -> list[Pipeline]:
    pipelines: dict[Address | None, Pipeline] = {}
    for position, (partition, command) in enumerate(step.commands):
        address = primaries[partition]
        if address not in pipelines:
            # The fence script keeps its count of replicas in the server's first partition.
            if step.quorum:
                partition = next(each for each in primaries if primaries[each] == address)
            pipelines[address] = Pipeline(address, partition, step.quorum)
        pipelines[address].commands.append(command)
        pipelines[address].positions.append(position)
    return list(pipelines.values())


def _check_confirmed(confirmed: int, required: int, in_sync: int) -> None:
    """Raise ConnectionError if too few replicas confirmed: the server may have been replaced."""
    if confirmed < required:
        raise exceptions.ConnectionError(
            f"SUDOKUQ_REPLICAS is {required}, and {confirmed} replicas confirmed in time"
        )
    if confirmed < in_sync:
        raise exceptions.ConnectionError("a replica has just left, and may be the primary")

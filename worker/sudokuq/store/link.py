"""One tenant's way to the store: steps with a deadline, and Redis's refusals as errors of ours."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from copy import copy
from time import monotonic
from typing import Any, NamedTuple, Self

from pydantic_core import to_json
from redis import exceptions

from sudokuq.errors import QueueFull, Unavailable, WrongUrl
from sudokuq.logs import about
from sudokuq.redis_io.failures import REDIS_ERRORS, comes_from_a_cluster, is_passing, unavailable
from sudokuq.redis_io.layout import layout_of
from sudokuq.redis_io.steps import Command, Locate, Op, Pause, Quorum, Send, Step
from sudokuq.settings import Settings
from sudokuq.store.keys import QUEUE, Partition, id_in, job_name
from sudokuq.store.scripts import load_script
from sudokuq.tenants import TenantsFile

log = logging.getLogger("sudokuq.store")

_FIRST_PAUSE, _LONGEST_PAUSE = 0.02, 0.5
_HASTE = 0.1  # Time enough to replace a connection that had gone stale.
_REPLICAS_SHARE = 1 / 3  # Of the timeout. Redis is silent while it waits for them.


class Call(NamedTuple):
    """Where to run a script, and with what."""

    partition: Partition
    args: Mapping[str, object]
    values: Sequence[bytes] = ()


class Answer(NamedTuple):
    """A script's reply and, on a Cluster, its partition's report, which the hub is to be given."""

    reply: Any
    report: bytes | None = None


class Link:
    """Every script is safe to repeat, so a lost answer is simply retried."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.layout = layout_of(settings)
        self.tenants = TenantsFile(settings.tenants_file)
        self.tenant = settings.tenant
        self._tries_for = settings.timeout
        wait = max(milliseconds(settings.timeout * _REPLICAS_SHARE), 1)
        self._quorum = Quorum(settings.replicas, wait) if settings.replicas else None

    def for_tenant(self, tenant: str) -> Self:
        link = copy(self)
        link.tenant = tenant
        return link

    def in_haste(self) -> Self:
        """A link that does not sit out a failure, for what will soon be done again anyway."""
        link = copy(self)
        link._tries_for = min(self._tries_for, _HASTE)
        return link

    def has_webhook(self) -> bool:
        return bool(self.tenants.current.webhook(self.tenant))

    def name(self, job_id: str) -> str:
        return job_name(self.tenant, job_id)

    def take(self, step: Step, patience: float = 0) -> Op[Any]:
        """Try for the timeout, or for `patience`. Raises Unavailable, or the ResponseError."""
        deadline = monotonic() + max(self._tries_for, patience)
        pause = _FIRST_PAUSE
        while True:
            try:
                return (yield step)
            except REDIS_ERRORS as error:
                self._check_url(error)
                if isinstance(error, exceptions.ResponseError) and not is_passing(error):
                    raise
                if not is_passing(error) or monotonic() + pause >= deadline:
                    raise self._unavailable(error) from None
            yield Pause(pause)
            pause = min(pause * 2, _LONGEST_PAUSE)

    def send(
        self, commands: Sequence[tuple[Partition, Command]], durably: bool = False
    ) -> Op[list[Any]]:
        """`durably`: return only once SUDOKUQ_REPLICAS replicas have all that was seen or done."""
        try:
            answers: list[Any] = yield from self.take(
                Send(commands, self._quorum if durably else None)
            )
        except exceptions.NoScriptError:
            raise
        except exceptions.OutOfMemoryError as error:
            if len({partition for partition, _ in commands}) > 1:  # Some may have succeeded.
                raise self._unavailable(error) from None
            raise QueueFull("Redis is out of memory; try again later") from None
        except exceptions.ResponseError as error:
            raise self._unavailable(error) from None
        return answers

    def call(self, partition: Partition, *commands: Command) -> Op[Any]:
        """Send commands to one partition, and return the last answer."""
        return (yield from self.send([(partition, command) for command in commands]))[-1]

    def run(self, name: str, call: Call, durably: bool = False) -> Op[Answer]:
        """Run a Lua script."""
        return (yield from self.run_each(name, [call], durably))[0]

    def run_each(self, name: str, calls: Sequence[Call], durably: bool = False) -> Op[list[Answer]]:
        """Run a Lua script for each of `calls`, in one trip to each primary."""
        try:
            commands = [self._evaluation(name, call, by_hash=True) for call in calls]
            answers = yield from self.send(commands, durably)
        except exceptions.NoScriptError:
            commands = [self._evaluation(name, call, by_hash=False) for call in calls]
            answers = yield from self.send(commands, durably)
        for answer in answers:
            for failure in answer[2]:
                _log_failure(*failure)
        return [Answer(*answer[:2]) for answer in answers]

    def by_primary(self) -> Op[list[list[Partition]]]:
        """The partitions of each primary."""
        if not self.layout.is_spread:
            return [[self.layout.hub]]
        primaries, groups = (yield from self.take(Locate())), defaultdict(list)
        for partition in self.layout.partitions:
            groups[primaries[partition]].append(partition)
        return list(groups.values())

    def _evaluation(self, name: str, call: Call, by_hash: bool) -> tuple[Partition, Command]:
        """Redis refuses a script while a key that it declares may be elsewhere.

        So one that never exists holds scripts off while a slot moves key by key. And a second, of
        another slot, keeps a Cluster that was taken for a single Redis from running any.
        """
        partition, args, values = call
        source, sha = load_script(name)
        keys = (1, partition.nothing) if self.layout.is_spread else (2, partition.nothing, QUEUE)
        start = ("EVALSHA", sha) if by_hash else ("EVAL", source)
        return partition, (*start, *keys, to_json(args), *values)

    def _check_url(self, error: Exception) -> None:
        if comes_from_a_cluster(error) and not self.layout.is_spread:
            url = self.settings.redis
            raise WrongUrl(
                f"Redis at {url.shown} is a Cluster: set SUDOKUQ_REDIS_URL={url.as_cluster()}"
            ) from None

    def _unavailable(self, error: Exception) -> Unavailable:
        return unavailable(self.settings.redis_address, error)


def _log_failure(message: bytes, tenant: bytes, names: list[bytes]) -> None:
    job_ids = [id_in(name.decode()) for name in names]
    log.warning("%s", message.decode(errors="replace"), extra=about(tenant.decode(), job_ids))


def milliseconds(seconds: float) -> int:
    return round(seconds * 1000)

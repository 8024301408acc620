"""The `Link`, through which every operation of the store sends commands and runs scripts."""

import logging
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from time import monotonic
from typing import Any, NamedTuple, Self

from pydantic_core import to_json
from redis import exceptions

from sudokuq.errors import QueueFull, Unavailable, WrongUrl
from sudokuq.logs import log_context
from sudokuq.operations import Operation, Sleep, Step, T
from sudokuq.redis_io.failures import (
    LOGIN_ERRORS,
    REDIS_ERRORS,
    comes_from_a_cluster,
    is_transient,
    unavailable,
)
from sudokuq.redis_io.layout import Partition, layout_of
from sudokuq.redis_io.steps import Command, FindPrimaries, Send
from sudokuq.settings import Settings
from sudokuq.store.confirmation import Confirmer
from sudokuq.store.keys import QUEUE, id_in, job_name
from sudokuq.store.pins import Pins, extended
from sudokuq.store.scripts import load_script
from sudokuq.store.streams import Stream
from sudokuq.tenants import TenantsFile

log = logging.getLogger("sudokuq.store")

_FIRST_BACKOFF, _MAX_BACKOFF = 0.02, 0.5  # In seconds, like the timeouts.
_FAIL_FAST_TIMEOUT = 0.1  # This is long enough to replace a connection that had gone stale.
# The WAIT for replicas gets this share of the timeout, because Redis sends nothing while it waits.
_WAIT_SHARE_OF_TIMEOUT = 1 / 3


class Call(NamedTuple):
    """One call of a script. `args` become JSON in ARGV[1], and `values` follow them as they are."""

    partition: Partition
    args: Mapping[str, object]
    values: Sequence[bytes] = ()


class ScriptResult(NamedTuple):
    """A script's reply and, on a Cluster, the partition's backlog, to report to the coordinator."""

    reply: Any
    report: bytes | None


@dataclass
class _KnownOfRedis:
    """What a link and its copies have found out about Redis, and so need not ask at every call."""

    has_answered: bool = False
    scripts_have_info: bool | None = None  # See memory_usage.py.
    # When the primary of each partition was last found to keep its data. See durability.py.
    durable_at: dict[Partition, float] = field(default_factory=dict)
    # For the latest job that went straight to a worker, under its name: its task, and the time.
    handed: dict[str, tuple[str, float]] = field(default_factory=dict)


class Link:
    """One tenant's access to the store, with its settings, retries and translation of errors.

    Every script is safe to repeat, so a step whose reply was lost is simply sent again.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.layout = layout_of(settings)
        self.tenants = TenantsFile(settings.tenants_file)
        self.tenant = settings.tenant
        self._timeout, self._outage_deadline = settings.timeout, 0.0
        self._replica_wait = max(milliseconds(settings.timeout * _WAIT_SHARE_OF_TIMEOUT), 1)
        self.pins: Pins | None = None
        self.confirmer = Confirmer(settings)
        self.stream = Stream()
        self.known = _KnownOfRedis()

    def for_tenant(self, tenant: str) -> Self:
        link = copy(self)
        link.tenant = tenant
        return link

    def failing_fast(self) -> Self:
        """Return a link that hardly retries, for work that is repeated regularly anyway."""
        link = copy(self)
        link._timeout = min(self._timeout, _FAIL_FAST_TIMEOUT)
        return link

    def outlasting_outages(self, deadline: float) -> Self:
        """Return a link that, once Redis has answered, retries for SUDOKUQ_OUTAGE_PATIENCE.

        No retry for that reason goes beyond `deadline`, which is a time of `monotonic`.
        """
        link = copy(self)
        link._outage_deadline = deadline
        return link

    def pinning(self, submitted_at: Mapping[str, datetime] | None = None) -> Self:
        """Return a link that sees only one submission of each job ID. See pins.py.

        That is the one accepted at its time in `submitted_at`, or else the first that it meets.
        """
        link = copy(self)
        link.pins = extended(self.pins, submitted_at)
        return link

    def has_webhook(self) -> bool:
        return bool(self.tenants.current.webhook(self.tenant))

    def name(self, job_id: str) -> str:
        """Return the name under which this tenant's job is stored."""
        return job_name(self.tenant, job_id)

    def perform(self, step: Step) -> Operation[Any]:
        """Perform a step, and retry transient failures until the timeout. Raises Unavailable.

        If Redis refuses a command for good, its ResponseError is left for the caller to handle.
        """
        return self._retry(partial(_perform_once, step))

    def _retry(self, attempt: Callable[[], Operation[T]]) -> Operation[T]:
        now, patience = monotonic(), self.settings.outage_patience * self.known.has_answered
        deadline = max(now + self._timeout, min(now + patience, self._outage_deadline))
        backoff, has_reread_url = _FIRST_BACKOFF, False
        while True:
            try:
                result = yield from attempt()
                self.known.has_answered = True
                return result
            except REDIS_ERRORS as error:
                self._check_url(error)
                if isinstance(error, LOGIN_ERRORS) and not has_reread_url:
                    self.settings.reread_redis_url()
                    has_reread_url = True
                    continue
                if isinstance(error, exceptions.ResponseError) and not is_transient(error):
                    raise
                if not is_transient(error) or monotonic() + backoff >= deadline:
                    raise self._unavailable(error) from None
            yield Sleep(backoff)
            backoff = min(backoff * 2, _MAX_BACKOFF)

    def send(
        self, commands: Sequence[tuple[Partition, Command]], durably: bool = False
    ) -> Operation[list[Any]]:
        """Send each command to its partition, and return the replies.

        If `durably`, return only once the replicas have all that was read or written.
        """
        try:
            if durably and self.settings.replicas:
                attempt = partial(self.confirmer.send, commands, self._replica_wait)
                return (yield from self._retry(attempt)).replies
            replies: list[Any] = yield from self.perform(Send(commands))
        except exceptions.NoScriptError:
            raise
        except exceptions.OutOfMemoryError as error:
            # QueueFull says that nothing was written, but other partitions may have succeeded.
            if len({partition for partition, _ in commands}) > 1:
                raise self._unavailable(error) from None
            raise QueueFull("Redis is out of memory; try again later") from None
        except exceptions.ResponseError as error:
            raise self._unavailable(error) from None
        return replies

    def send_one(self, partition: Partition, *command: str | bytes | int) -> Operation[Any]:
        return (yield from self.send([(partition, command)]))[0]

    def run(self, script: str, call: Call, durably: bool = False) -> Operation[ScriptResult]:
        """Run the script lua/SCRIPT.lua, whose header describes its arguments and its reply."""
        return (yield from self.run_each(script, [call], durably))[0]

    def run_each(
        self, script: str, calls: Sequence[Call], durably: bool = False
    ) -> Operation[list[ScriptResult]]:
        """Run a script once for each of `calls`, with one round trip to each primary."""
        source, sha = load_script(script)
        try:
            commands = [self._script_command("EVALSHA", sha, call) for call in calls]
            replies = yield from self.send(commands, durably)
        except exceptions.NoScriptError:
            commands = [self._script_command("EVAL", source, call) for call in calls]
            replies = yield from self.send(commands, durably)
        for _, _, warnings in replies:
            for warning in warnings:
                _log_script_warning(*warning)
        return [ScriptResult(reply, report) for reply, report, _ in replies]

    def partitions_by_primary(self) -> Operation[list[list[Partition]]]:
        """Return, for each primary, the list of its partitions."""
        if not self.layout.is_cluster:
            return [[self.layout.coordinator]]
        primaries = yield from self.perform(FindPrimaries())
        groups = defaultdict(list)
        for partition in self.layout.partitions:
            groups[primaries[partition]].append(partition)
        return list(groups.values())

    def _script_command(self, verb: str, script: str, call: Call) -> tuple[Partition, Command]:
        partition, args, values = call
        # While a slot is migrated key by key, Redis refuses a script that declares a missing key.
        # So declaring one that never exists keeps scripts away from a half-moved partition.
        keys = [partition.unused_key]
        if not self.layout.is_cluster:
            # If the URL wrongly leads to a Cluster, a key of another slot makes every script fail.
            keys.append(QUEUE)
        return partition, (verb, script, len(keys), *keys, to_json(args), *values)

    def _check_url(self, error: Exception) -> None:
        if comes_from_a_cluster(error) and not self.layout.is_cluster:
            url = self.settings.redis
            raise WrongUrl(
                f"Redis at {url.redacted} is a Cluster: set SUDOKUQ_REDIS_URL={url.as_cluster()}"
            ) from None

    def _unavailable(self, error: Exception) -> Unavailable:
        return unavailable(self.settings.redis_address, error)


def _perform_once(step: Step) -> Operation[Any]:
    return (yield step)


def _log_script_warning(message: bytes, tenant: bytes, names: list[bytes]) -> None:
    job_ids = [id_in(name.decode()) for name in names]
    log.warning("%s", message.decode(errors="replace"), extra=log_context(tenant.decode(), job_ids))


def milliseconds(seconds: float) -> int:
    return round(seconds * 1000)

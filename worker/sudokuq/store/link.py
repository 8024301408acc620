"""One tenant's way to the store: steps with a deadline, and Redis's refusals as errors of ours."""

from collections.abc import Mapping
from copy import copy
from time import monotonic
from typing import Any, Self

from pydantic_core import to_json
from redis import exceptions

from sudokuq.errors import QueueFull, Unavailable
from sudokuq.settings import Settings
from sudokuq.store.failures import REDIS_ERRORS, cause_of, is_passing
from sudokuq.store.keys import WHOLE, job_name
from sudokuq.store.scripts import script
from sudokuq.store.steps import Command, Op, Pause, Send, Step
from sudokuq.tenants import TenantsFile

_FIRST_PAUSE, _LONGEST_PAUSE = 0.02, 0.5


class Link:
    """Every script is safe to repeat, so a lost answer is simply retried."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.tenants = TenantsFile(settings.tenants_file)
        self.tenant = settings.tenant

    def for_tenant(self, tenant: str) -> Self:
        link = copy(self)
        link.tenant = tenant
        return link

    def name(self, job_id: str) -> str:
        return job_name(self.tenant, job_id)

    def take(self, step: Step, patience: float = 0) -> Op[Any]:
        """Try for the timeout, or for `patience`. Raises Unavailable, or the ResponseError."""
        deadline = monotonic() + max(self.settings.timeout, patience)
        pause = _FIRST_PAUSE
        while True:
            try:
                return (yield step)
            except REDIS_ERRORS as error:
                if isinstance(error, exceptions.ResponseError) and not is_passing(error):
                    raise
                if not is_passing(error) or monotonic() + pause >= deadline:
                    raise self._unavailable(error) from None
            yield Pause(pause)
            pause = min(pause * 2, _LONGEST_PAUSE)

    def call(self, *commands: Command) -> Op[Any]:
        """Send commands, and return the last answer."""
        try:
            return (yield from self.take(Send([(WHOLE, command) for command in commands])))[-1]
        except exceptions.NoScriptError:
            raise
        except exceptions.OutOfMemoryError:
            raise QueueFull("Redis is out of memory; try again later") from None
        except exceptions.ResponseError as error:
            raise self._unavailable(error) from None

    def run(self, name: str, args: Mapping[str, object], *values: bytes) -> Op[Any]:
        """Run a Lua script."""
        source, sha = script(name)
        argv: Command = (1, WHOLE.nothing, to_json(args), *values)
        try:
            return (yield from self.call(("EVALSHA", sha, *argv)))
        except exceptions.NoScriptError:
            return (yield from self.call(("EVAL", source, *argv)))

    def _unavailable(self, error: Exception) -> Unavailable:
        address = self.settings.redis_address
        return Unavailable(f"Redis at {address} is unavailable: {cause_of(error)}")


def milliseconds(seconds: float) -> int:
    return round(seconds * 1000)

"""How an operation talks to Redis without doing I/O: it yields steps, and a driver takes them."""

from collections.abc import Generator, Mapping, Sequence
from copy import copy
from time import monotonic
from typing import Any, NamedTuple, Self, TypeAlias, TypeVar

from hiredis import pack_command
from pydantic_core import to_json
from redis import exceptions

from sudokuq.errors import QueueFull, Unavailable
from sudokuq.settings import Settings
from sudokuq.store.keys import Keys
from sudokuq.store.scripts import script
from sudokuq.tenants import TenantsFile

Command: TypeAlias = tuple[str | bytes | int, ...]


class Send(NamedTuple):
    """Send these to Redis in one trip, and send back the list of its answers."""

    commands: Sequence[Command]

    def packed(self) -> list[bytes]:
        return [b"".join(map(pack_command, self.commands))]  # type: ignore[arg-type]

    def leaves_answers(self, error: BaseException) -> bool:
        """Whether answers may still come after `error`. They must not reach the next caller."""
        return len(self.commands) > 1 or not isinstance(error, exceptions.ResponseError)


class Watch(NamedTuple):
    """Listen to this channel, in place of any other, until the operation ends."""

    channel: str


class Pause(NamedTuple):
    """Sleep this long, or until there is news on the watched channel."""

    seconds: float


T = TypeVar("T")
Step: TypeAlias = Send | Watch | Pause
Op: TypeAlias = Generator[Step, Any, T]

REDIS_ERRORS = (exceptions.RedisError, OSError)
_PASSING = (
    exceptions.ConnectionError,
    exceptions.TimeoutError,
    exceptions.ReadOnlyError,  # A failover is under way.
    OSError,
)
_LASTING = (exceptions.AuthenticationError, exceptions.AuthorizationError)
_FIRST_PAUSE, _LONGEST_PAUSE = 0.02, 0.5


class Link:
    """One tenant's way to the store, in steps with a deadline.

    Every script is safe to repeat, so a lost answer is simply retried.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.tenants = TenantsFile(settings.tenants_file)
        self.keys = Keys(settings.tenant)

    def for_tenant(self, tenant: str) -> Self:
        link = copy(self)
        link.keys = self.keys._replace(tenant=tenant)
        return link

    def take(self, step: Step, patience: float = 0) -> Op[Any]:
        """Try for the timeout, or for `patience`. Raises Unavailable, or the ResponseError."""
        deadline = monotonic() + max(self.settings.timeout, patience)
        pause = _FIRST_PAUSE
        while True:
            try:
                return (yield step)
            except _PASSING as error:
                if isinstance(error, _LASTING) or monotonic() + pause >= deadline:
                    raise self._unavailable(error) from None
            yield Pause(pause)
            pause = min(pause * 2, _LONGEST_PAUSE)

    def call(self, *commands: Command) -> Op[Any]:
        """Send commands, and return the last answer. Redis's refusals become errors of ours."""
        try:
            return (yield from self.take(Send(commands)))[-1]
        except exceptions.NoScriptError:
            raise
        except exceptions.OutOfMemoryError:
            raise QueueFull("Redis is out of memory; try again later") from None
        except exceptions.RedisError as error:
            raise self._unavailable(error) from None

    def run(self, name: str, args: Mapping[str, object], *values: bytes) -> Op[Any]:
        """Run a Lua script."""
        source, sha = script(name)
        argv: Command = (1, self.keys.totals, to_json(args), *values)
        try:
            return (yield from self.call(("EVALSHA", sha, *argv)))
        except exceptions.NoScriptError:
            return (yield from self.call(("EVAL", source, *argv)))

    def _unavailable(self, error: Exception) -> Unavailable:
        return Unavailable(f"Redis at {self.settings.redis_address} is unavailable: {error}")


def milliseconds(seconds: float) -> int:
    return round(seconds * 1000)

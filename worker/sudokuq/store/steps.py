"""How an operation talks to Redis without doing I/O: it yields steps, and a driver takes them."""

from collections.abc import Generator, Mapping
from time import monotonic
from typing import Any, NamedTuple, TypeAlias, TypeVar

from pydantic_core import to_json
from redis import exceptions

from sudokuq.errors import QueueFull, Unavailable
from sudokuq.settings import Settings
from sudokuq.store.scripts import script


class Command(NamedTuple):
    """Send this to Redis, and send back its answer."""

    words: tuple[str | bytes | int, ...]


class Watch(NamedTuple):
    """Listen to this channel, in place of any other, until the operation ends."""

    channel: str


class Pause(NamedTuple):
    """Sleep this long, or until there is news on the watched channel."""

    seconds: float


T = TypeVar("T")
Step: TypeAlias = Command | Watch | Pause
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
    """Steps with a deadline. Every script is safe to repeat, so a lost answer is simply retried."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def take(self, step: Step) -> Op[Any]:
        """Take a step, trying until the timeout. Raises Unavailable, or the ResponseError."""
        deadline = monotonic() + self.settings.timeout
        pause = _FIRST_PAUSE
        while True:
            try:
                return (yield step)
            except _PASSING as error:
                if isinstance(error, _LASTING) or monotonic() + pause >= deadline:
                    raise self._unavailable(error) from None
            yield Pause(pause)
            pause = min(pause * 2, _LONGEST_PAUSE)

    def call(self, step: Step) -> Op[Any]:
        """Like `take`, but Redis's refusals too become errors of ours."""
        try:
            return (yield from self.take(step))
        except exceptions.NoScriptError:
            raise
        except exceptions.OutOfMemoryError:
            raise QueueFull("Redis is out of memory; try again later") from None
        except exceptions.RedisError as error:
            raise self._unavailable(error) from None

    def run(self, name: str, args: Mapping[str, object], *values: bytes) -> Op[Any]:
        """Run a Lua script."""
        source, sha = script(name)
        argv: tuple[int | bytes, ...] = (0, to_json(args), *values)
        try:
            return (yield from self.call(Command(("EVALSHA", sha, *argv))))
        except exceptions.NoScriptError:
            return (yield from self.call(Command(("EVAL", source, *argv))))

    def _unavailable(self, error: Exception) -> Unavailable:
        return Unavailable(f"Redis at {self.settings.redis_address} is unavailable: {error}")


def milliseconds(seconds: float) -> int:
    return round(seconds * 1000)

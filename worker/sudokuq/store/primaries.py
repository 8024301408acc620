"""Where each partition's primary is now: at the URL, or where the Sentinels say."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from redis import SSLConnection
from redis.connection import parse_url
from redis.sentinel import Sentinel

from sudokuq.redis_url import Address
from sudokuq.settings import Settings
from sudokuq.store.connection import connection_options
from sudokuq.store.keys import WHOLE, Partition

Map: TypeAlias = Mapping[Partition, Address | None]

# Whoever is asked is one of several, so one that hangs must leave time for the next.
_SHARE_OF_TIMEOUT = 1 / 3


class Primaries:
    """A single Redis, which is wherever its URL leads. Its address here is None."""

    def __init__(self, settings: Settings) -> None:
        self.known: Map | None = {WHOLE: None}

    def find(self) -> Map:
        """Ask, and remember the answer as `known`. Blocks, and raises redis-py's errors."""
        return {WHOLE: None}

    def doubt(self, address: Address | None) -> None:
        """That server has failed us."""


def primaries_of(settings: Settings) -> Primaries:
    return {"single": Primaries, "sentinel": _BySentinels}[settings.redis.topology](settings)


class _Asked(Primaries):
    def __init__(self, settings: Settings) -> None:
        self.known = None
        self._url = settings.redis
        self._suspect: Address | None = None
        options = connection_options(settings, parse_url)
        timeout = settings.timeout * _SHARE_OF_TIMEOUT
        self._login = {key: options[key] for key in ("username", "password") if key in options}
        self._options: dict[str, Any] = {
            "socket_timeout": timeout,
            "socket_connect_timeout": timeout,
            "protocol": 2,
            "ssl": options.get("connection_class") is SSLConnection,
            **{key: value for key, value in options.items() if key.startswith("ssl_")},
        }

    def doubt(self, address: Address | None) -> None:
        self.known, self._suspect = None, address


class _BySentinels(_Asked):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        options = self._options | dict(self._url.sentinel_login)
        self._sentinels = Sentinel(self._url.addresses, sentinel_kwargs=options)

    def find(self) -> Map:
        address = Address(*self._sentinels.discover_master(self._url.primary_name))
        if address == self._suspect:  # This Sentinel may be cut off too. Next time, ask another.
            first, *others = self._sentinels.sentinels
            self._sentinels.sentinels = [*others, first]
        self.known = found = {WHOLE: address}
        return found

"""Where each partition's primary is now: at the URL, or where Sentinels or a Cluster say."""

from collections.abc import Mapping
from contextlib import closing
from typing import Any, TypeAlias

from redis import SSLConnection, exceptions
from redis.cluster import ClusterNode, NodesManager
from redis.connection import parse_url
from redis.sentinel import MasterNotFoundError, Sentinel

from sudokuq.redis_io.layout import layout_of, slot_of
from sudokuq.redis_io.options import connection_options
from sudokuq.redis_url import Address
from sudokuq.settings import Settings
from sudokuq.store.keys import Partition

Map: TypeAlias = Mapping[Partition, Address | None]

# Whoever is asked is one of several, so one that hangs must leave time for the next.
_SHARE_OF_TIMEOUT = 1 / 3


class Primaries:
    """A single Redis, which is wherever its URL leads. Its address here is None."""

    def __init__(self, settings: Settings) -> None:
        self._layout = layout_of(settings)
        self.known: Map | None = {self._layout.hub: None}

    def find(self) -> Map:
        """Ask, and remember the answer as `known`. Blocks, and raises redis-py's errors."""
        return {self._layout.hub: None}

    def doubt(self, address: Address | None) -> None:
        """That server has failed us."""


def primaries_of(settings: Settings) -> Primaries:
    kinds = {"single": Primaries, "sentinel": _BySentinels, "cluster": _OfCluster}
    return kinds[settings.redis.topology](settings)


class _Asked(Primaries):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.known = None
        self._url = settings.redis
        self._suspect: Address | None = None
        options = connection_options(settings, parse_url)
        timeout = settings.timeout * _SHARE_OF_TIMEOUT
        self._login: dict[str, Any] = {
            k: options[k] for k in ("username", "password") if k in options
        }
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
    """Sentinels that want a login, and are given none of their own, get the primary's."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._sentinels = self._logged_in(dict(self._url.sentinel_login))
        self._has_login = bool(self._url.sentinel_login)

    def find(self) -> Map:
        try:
            address = Address(*self._sentinels.discover_master(self._url.primary_name))
        except MasterNotFoundError as error:
            if exceptions.AuthenticationError.__name__ not in str(error):
                words = f"no Sentinel names a primary for {self._url.primary_name!r}"
                raise exceptions.ConnectionError(words) from None
            if self._has_login:
                words = "the Sentinels want a password: add ?sentinel_password= to the URL"
                raise exceptions.AuthenticationError(words) from None
            self._sentinels, self._has_login = self._logged_in(self._login), True
            return self.find()
        if address == self._suspect:  # This Sentinel may be cut off too. Next time, ask another.
            first, *others = self._sentinels.sentinels
            self._sentinels.sentinels = [*others, first]
        self.known = found = {self._layout.hub: address}
        return found

    def _logged_in(self, login: Mapping[str, str]) -> Sentinel:
        return Sentinel(self._url.addresses, sentinel_kwargs={**self._options, **login})


class _OfCluster(_Asked):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._nodes = set(self._url.addresses)

    def find(self) -> Map:
        """Ask any node but the one that has just failed: it may hang, or not know of its fate."""
        asked = [ClusterNode(*node) for node in self._nodes - {self._suspect} or self._nodes]
        try:
            with closing(NodesManager(asked, **self._options, **self._login)) as cluster:
                found = {
                    partition: _address(cluster.get_node_from_slot(slot_of(partition)))
                    for partition in self._layout.with_hub
                }
        except exceptions.RedisClusterException as error:
            self._suspect = None
            if isinstance(error.__cause__, exceptions.RedisError):
                raise error.__cause__ from None
            raise exceptions.ConnectionError(str(error)) from None
        self._nodes = {*self._url.addresses, *map(_address, cluster.nodes_cache.values())}
        self.known = found
        return found


def _address(node: ClusterNode) -> Address:
    return Address(node.host, node.port)

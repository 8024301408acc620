"""Where each partition's primary is now: at the URL, or where Sentinels or a Cluster say.

redis-py's `Sentinel` and `NodesManager` do the asking. This module remembers their answer, and
avoids asking a server that has just failed.
"""

from collections.abc import Mapping
from contextlib import closing
from time import monotonic
from typing import Any, TypeAlias

from redis import exceptions
from redis.cluster import ClusterNode, NodesManager
from redis.connection import parse_url
from redis.sentinel import MasterNotFoundError, Sentinel

from sudokuq.redis_io.layout import Partition, layout_of
from sudokuq.redis_io.logins import Login, SentinelLogin
from sudokuq.redis_io.options import connection_options
from sudokuq.redis_url import Address
from sudokuq.settings import Settings

Addresses: TypeAlias = Mapping[Partition, Address | None]

# There are several servers to ask, so one that hangs must leave time for the next.
_SHARE_OF_TIMEOUT = 1 / 3


class Primaries:
    """The primary of a single Redis. Its address is None, which stands for the one in the URL.

    `known` is the latest answer of `find`, or None if the primaries have to be looked up again.
    """

    def __init__(self, settings: Settings) -> None:
        self._layout = layout_of(settings)
        self.known: Addresses | None = {self._layout.coordinator: None}

    def find(self) -> Addresses:
        """Look up the primaries. This blocks, and raises redis-py's errors."""
        return {self._layout.coordinator: None}

    def note_failure(self, address: Address | None) -> None:
        """Note that the server at `address` has failed, and so may have been replaced."""

    def expire(self, max_age: float) -> None:
        """Forget the latest answer if it is more than `max_age` seconds old."""


def primaries_of(settings: Settings) -> Primaries:
    kinds = {"single": Primaries, "sentinel": _SentinelPrimaries, "cluster": _ClusterPrimaries}
    return kinds[settings.redis.topology](settings)


class _DiscoveredPrimaries(Primaries):
    """Primaries that can change, and are looked up by asking other servers."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.known, self._found_at = None, 0.0
        self._url = settings.redis
        self._failed: Address | None = None
        options = connection_options(settings, parse_url)
        timeout = settings.timeout * _SHARE_OF_TIMEOUT
        self._options: dict[str, Any] = {
            "socket_timeout": timeout,
            "socket_connect_timeout": timeout,
            "protocol": 2,
            "ssl": "url_host" in options,  # tls.py adds that option if the URL asks for TLS.
            **{name: value for name, value in options.items() if name.startswith("ssl_")},
        }

    def note_failure(self, address: Address | None) -> None:
        self.known, self._failed = None, address

    def expire(self, max_age: float) -> None:
        if monotonic() > self._found_at + max_age:
            self.known = None

    def _remember(self, found: Addresses) -> Addresses:
        self.known, self._found_at = found, monotonic()
        return found


class _SentinelPrimaries(_DiscoveredPrimaries):
    """If the Sentinels want a password and the URL has none for them, the primary's is tried."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._login, self._has_login = SentinelLogin(settings), bool(self._url.sentinel_login)
        self._sentinels = self._sentinels_with(self._login if self._has_login else None)

    def find(self) -> Addresses:
        try:
            address = Address(*self._sentinels.discover_master(self._url.primary_name))
        except MasterNotFoundError as error:
            if exceptions.AuthenticationError.__name__ not in str(error):
                message = f"no Sentinel names a primary for {self._url.primary_name!r}"
                raise exceptions.ConnectionError(message) from None
            if self._has_login:
                message = "the Sentinels want a password: add ?sentinel_password= to the URL"
                raise exceptions.AuthenticationError(message) from None
            self._sentinels, self._has_login = self._sentinels_with(self._login), True
            return self.find()
        if address == self._failed:  # This Sentinel may be cut off too, so ask another next time.
            first, *others = self._sentinels.sentinels
            self._sentinels.sentinels = [*others, first]
        return self._remember({self._layout.coordinator: address})

    def _sentinels_with(self, login: Login | None) -> Sentinel:
        options = self._options | {"credential_provider": login}
        return Sentinel(self._url.addresses, sentinel_kwargs=options)


class _ClusterPrimaries(_DiscoveredPrimaries):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._nodes = set(self._url.addresses)
        options = connection_options(settings, parse_url)
        names = options.keys() & {"credential_provider", "connection_class", "url_host"}
        self._options |= {name: options[name] for name in names}

    def find(self) -> Addresses:
        # The node that has just failed may hang, or may not know yet that it was replaced.
        to_ask = [ClusterNode(*node) for node in self._nodes - {self._failed} or self._nodes]
        try:
            with closing(NodesManager(to_ask, **self._options)) as cluster:
                found = {
                    partition: _address_of(cluster.get_node_from_slot(partition.slot))
                    for partition in self._layout.with_coordinator
                }
        except exceptions.RedisClusterException as error:
            self._failed = None
            if isinstance(error.__cause__, exceptions.RedisError):
                raise error.__cause__ from None
            raise exceptions.ConnectionError(str(error)) from None
        self._nodes = {*self._url.addresses, *map(_address_of, cluster.nodes_cache.values())}
        return self._remember(found)


def _address_of(node: ClusterNode) -> Address:
    return Address(node.host, node.port)

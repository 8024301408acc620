"""How to connect, so that one URL means the same to the store, the queue and the backend."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from redis import Connection, RedisError

from sudokuq.errors import BadSettings
from sudokuq.redis_url import Address
from sudokuq.settings import Settings


class Verbs(NamedTuple):
    """Redis's words for subscriptions, in commands and in what it sends back."""

    subscribe: bytes
    unsubscribe: bytes
    message: bytes


def verbs_of(settings: Settings) -> Verbs:
    """A Cluster would send plain news to every node. The sharded kind stays with its slot."""
    if settings.redis.topology == "cluster":
        return Verbs(b"ssubscribe", b"sunsubscribe", b"smessage")
    return Verbs(b"subscribe", b"unsubscribe", b"message")


def connection_options(
    settings: Settings, parse_url: Callable[[str], Mapping[str, Any]]
) -> dict[str, Any]:
    """Keywords for a redis-py pool. `parse_url` is redis-py's blocking or asyncio one."""
    try:
        from_url = _respelt(dict(parse_url(settings.redis.plain)))
        tried = dict(from_url)
        tried.pop("connection_class", Connection)(**tried)  # This does not connect.
    except (ValueError, TypeError, RedisError) as error:
        cause = (
            str(error)
            .rpartition("() ")[2]
            .replace("got an unexpected keyword argument", "no option")
        )
        raise BadSettings(f"SUDOKUQ_REDIS_URL: {cause}") from None
    return {
        "socket_timeout": settings.timeout,
        "socket_connect_timeout": settings.timeout,
        **from_url,
        # Replies are read raw, so their shape must not depend on the URL.
        "protocol": 2,
        "decode_responses": False,
    }


def _respelt(options: dict[str, Any]) -> dict[str, Any]:
    """Take URLs that were written for Celery, or for a pool of redis-py's."""
    options.pop("max_connections", None)
    if timeout := options.pop("timeout", None):
        options = {"socket_timeout": timeout, "socket_connect_timeout": timeout, **options}
    if needs := options.get("ssl_cert_reqs"):
        options["ssl_cert_reqs"] = needs.lower().removeprefix("ssl.").removeprefix("cert_")
    return options


def pointed_at(address: Address | None, options: dict[str, Any]) -> dict[str, Any]:
    return options | address._asdict() if address else options

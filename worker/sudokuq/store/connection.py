"""How to connect, so that one URL means the same to the store, the queue and the backend."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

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
        from_url = parse_url(settings.redis.plain)
    except ValueError as error:
        raise BadSettings(f"SUDOKUQ_REDIS_URL: {error}") from None
    return {
        "socket_timeout": settings.timeout,
        "socket_connect_timeout": settings.timeout,
        **from_url,
        # Replies are read raw, so their shape must not depend on the URL.
        "protocol": 2,
        "decode_responses": False,
    }


def pointed_at(address: Address | None, options: dict[str, Any]) -> dict[str, Any]:
    return options | address._asdict() if address else options

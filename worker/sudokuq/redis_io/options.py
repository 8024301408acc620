"""Connection options, so that one URL means the same to the store, to Celery and to its backend."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from redis import Connection, RedisError

from sudokuq.errors import BadSettings
from sudokuq.redis_io.logins import Login
from sudokuq.redis_io.tls import node_options
from sudokuq.redis_url import Address
from sudokuq.settings import Settings


class PubSubNames(NamedTuple):
    """The names that Redis's Pub/Sub uses in its commands and in what it sends back."""

    subscribe: bytes
    unsubscribe: bytes
    message: bytes


def pubsub_names(settings: Settings) -> PubSubNames:
    """Choose sharded Pub/Sub on a Cluster, which would send a plain message to every node."""
    if settings.redis.topology == "cluster":
        return PubSubNames(b"ssubscribe", b"sunsubscribe", b"smessage")
    return PubSubNames(b"subscribe", b"unsubscribe", b"message")


def connection_options(
    settings: Settings, parse_url: Callable[[str], Mapping[str, Any]]
) -> dict[str, Any]:
    """Return the keywords for a redis-py connection pool, or raise BadSettings.

    `parse_url` is redis-py's function of that name, either the blocking or the asyncio one.
    """
    try:
        from_url = _normalised(dict(parse_url(settings.redis.redis_py_url)))
        # Making a connection object checks the options, and does not connect yet.
        keywords = dict(from_url)
        keywords.pop("connection_class", Connection)(**keywords)
    except (ValueError, TypeError, RedisError) as error:
        without_function_name = str(error).rpartition("() ")[2]
        cause = without_function_name.replace("got an unexpected keyword argument", "no option")
        raise BadSettings(f"SUDOKUQ_REDIS_URL: {cause}") from None
    return {
        "socket_timeout": settings.timeout,
        "socket_connect_timeout": settings.timeout,
        **{name: value for name, value in from_url.items() if name not in ("username", "password")},
        **(node_options(from_url) if settings.redis.topology != "single" else {}),
        "credential_provider": Login(settings),
        # Replies are read raw, so their shape must not depend on the URL.
        "protocol": 2,
        "decode_responses": False,
    }


def with_address(options: dict[str, Any], address: Address | None) -> dict[str, Any]:
    """Return the options for the server at `address`, or for the URL's own if that is None."""
    return options | address._asdict() if address else options


def _normalised(options: dict[str, Any]) -> dict[str, Any]:
    """Translate the options of a URL that was written for Celery, or for a pool of redis-py's."""
    options.pop("max_connections", None)
    if timeout := options.pop("timeout", None):
        options = {"socket_timeout": timeout, "socket_connect_timeout": timeout, **options}
    if requirement := options.get("ssl_cert_reqs"):  # Celery writes ssl.CERT_NONE for "none".
        options["ssl_cert_reqs"] = requirement.lower().removeprefix("ssl.").removeprefix("cert_")
    return options

"""Parses SUDOKUQ_REDIS_URL, which names one Redis, a set of Sentinels or some nodes of a Cluster.

For example:

    redis://host:6379/0
    redis+sentinel://host1:26379,host2:26379/primary-name
    redis+cluster://host1:6379,host2:6379
"""

import re
from contextlib import suppress
from typing import Literal, NamedTuple, Self
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

_EXPECTED_FORMS = (
    "must look like redis://[user:password@]host:port/db, "
    "redis+sentinel://[user:password@]host:port,host:port/NAME[/db], "
    "redis+cluster://[user:password@]host:port,host:port, any of these with rediss, or "
    "unix:///path, with any / ? # @ in the password percent-encoded"
)
# Matches a Sentinel or Cluster URL, which urlsplit cannot parse because it lists several hosts:
# scheme+topology://[login@]hosts[/path][?query]
_MULTI_HOST_URL = re.compile(
    r"(?P<scheme>rediss?)\+(?P<topology>sentinel|cluster)://(?P<login>[^/?#]*@)?"
    r"(?P<hosts>[^/?#@]+)(?P<path>/[^?#@]*)?(?:\?(?P<query>[^#@]*))?"
)
# The query options that hold the Sentinels' own login, and redis-py's name for each.
_SENTINEL_LOGIN = {"sentinel_username": "username", "sentinel_password": "password"}


class Address(NamedTuple):
    host: str
    port: int


class RedisUrl(NamedTuple):
    """A parsed Redis URL."""

    topology: Literal["single", "sentinel", "cluster"]
    redacted: str  # The URL without its login and query, which is safe to put in a message.
    redis_py_url: str  # An ordinary URL that redis-py can parse. It has only the first address.
    addresses: tuple[Address, ...] = ()  # The Sentinels, or the Cluster nodes.
    primary_name: str = ""  # The name by which the Sentinels know the primary.
    sentinel_login: tuple[tuple[str, str], ...] = ()  # Keyword arguments for redis-py.

    @classmethod
    def parse(cls, text: str) -> Self:
        """Parse a URL, or raise a ValueError that quotes none of it: it may hold a password."""
        with suppress(ValueError):
            if match := _MULTI_HOST_URL.fullmatch(text):
                return cls._from_multi_host(**match.groupdict(""))
            url = urlsplit(text)
            _ = url.port  # Raises ValueError if the port is not a valid number.
            # An unescaped / ? or # in a password ends the host part early. The rest of the password
            # would then be taken for the path, and could be shown in messages.
            is_login_intact = url.scheme == "unix" or "@" not in url.path + url.query + url.fragment
            if is_login_intact and url.geturl().startswith(("redis://", "rediss://", "unix:/")):
                redacted = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"
                return cls("single", redacted, text)
        raise ValueError(_EXPECTED_FORMS)

    def as_cluster(self) -> str:
        """Return this single-Redis URL in its Cluster form, to suggest in an error message.

        Any login is replaced by the placeholder `user:password`.
        """
        url = urlsplit(self.redis_py_url)
        login = "user:password@" if "@" in url.netloc else ""
        host = url.netloc.rpartition("@")[2]
        return f"{url.scheme}+cluster://{login}{host}"

    @classmethod
    def _from_multi_host(
        cls, scheme: str, topology: str, login: str, hosts: str, path: str, query: str
    ) -> Self:
        """Build a Sentinel or Cluster URL from the groups of _MULTI_HOST_URL."""
        options = dict(parse_qsl(query))
        sentinel_login = tuple(
            (key, options.pop(name)) for name, key in _SENTINEL_LOGIN.items() if name in options
        )
        redacted = f"{scheme}+{topology}://{hosts}{path}"

        def redis_py_url(db: int) -> str:
            return f"{scheme}://{login}{hosts.partition(',')[0]}/{db}?{urlencode(options)}"

        match topology, path.strip("/").split("/"):
            case "cluster", ["" | "0"]:  # A Cluster has only database 0.
                return cls("cluster", redacted, redis_py_url(0), _addresses(hosts, 6379))
            case "sentinel", [name, *db] if name and len(db) <= 1:
                url, sentinels = redis_py_url(int(db[0]) if db else 0), _addresses(hosts, 26379)
                return cls("sentinel", redacted, url, sentinels, unquote(name), sentinel_login)
        raise ValueError


def _addresses(hosts: str, default_port: int) -> tuple[Address, ...]:
    """Parse a comma-separated list of `host` or `host:port`."""
    urls = [urlsplit(f"//{host.strip()}") for host in hosts.split(",")]
    if not all(url.hostname for url in urls):
        raise ValueError
    return tuple(Address(str(url.hostname), url.port or default_port) for url in urls)

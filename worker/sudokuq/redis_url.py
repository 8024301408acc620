"""SUDOKUQ_REDIS_URL: one address, the Sentinels that name a primary, or some nodes of a Cluster."""

import re
from contextlib import suppress
from typing import Literal, NamedTuple, Self
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

_FORMS = (
    "must look like redis://[user:password@]host:port/db, "
    "redis+sentinel://[user:password@]host:port,host:port/NAME[/db], "
    "redis+cluster://[user:password@]host:port,host:port, any of these with rediss, or "
    "unix:///path, with any / ? # @ in the password percent-encoded"
)
# urlsplit takes only one host.
_SEVERAL = re.compile(
    r"(?P<scheme>rediss?)\+(?P<topology>sentinel|cluster)://(?P<login>[^/?#]*@)?"
    r"(?P<hosts>[^/?#@]+)(?P<path>/[^?#@]*)?(?:\?(?P<query>[^#@]*))?"
)
_SENTINEL_LOGIN = {"sentinel_username": "username", "sentinel_password": "password"}


class Address(NamedTuple):
    host: str
    port: int


class RedisUrl(NamedTuple):
    """`shown` has nothing secret. `plain` is for redis-py, and has only the first address."""

    topology: Literal["single", "sentinel", "cluster"]
    shown: str
    plain: str
    addresses: tuple[Address, ...] = ()
    primary_name: str = ""
    sentinel_login: tuple[tuple[str, str], ...] = ()

    @classmethod
    def parse(cls, text: str) -> Self:
        """Raises ValueError, with no part of the text: it may hold a password."""
        with suppress(ValueError):
            if several := _SEVERAL.fullmatch(text):
                return cls._of_several(**several.groupdict(""))
            url = urlsplit(text)
            _ = url.port
            # An unescaped / ? or # ends the host early, and the password would pass for a path.
            is_whole = url.scheme == "unix" or "@" not in url.path + url.query + url.fragment
            if is_whole and url.geturl().startswith(("redis://", "rediss://", "unix:/")):
                shown = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"
                return cls("single", shown, text)
        raise ValueError(_FORMS)

    def as_cluster(self) -> str:
        """What to write in place of a single Redis's URL that leads to a Cluster."""
        url = urlsplit(self.plain)
        _, has_login, host = url.netloc.rpartition("@")
        return f"{url.scheme}+cluster://{has_login and 'user:password@'}{host}"

    @classmethod
    def _of_several(
        cls, scheme: str, topology: str, login: str, hosts: str, path: str, query: str
    ) -> Self:
        options = dict(parse_qsl(query))
        own_login = tuple(
            (key, options.pop(name)) for name, key in _SENTINEL_LOGIN.items() if name in options
        )
        shown = f"{scheme}+{topology}://{hosts}{path}"

        def plain(db: int) -> str:
            return f"{scheme}://{login}{hosts.partition(',')[0]}/{db}?{urlencode(options)}"

        match topology, path.strip("/").split("/"):
            case "cluster", ["" | "0"]:
                return cls("cluster", shown, plain(0), _addresses(hosts, 6379))
            case "sentinel", [name, *db] if name and len(db) <= 1:
                url, sentinels = plain(int(db[0]) if db else 0), _addresses(hosts, 26379)
                return cls("sentinel", shown, url, sentinels, unquote(name), own_login)
        raise ValueError


def _addresses(hosts: str, usual_port: int) -> tuple[Address, ...]:
    each = [urlsplit(f"//{host.strip()}") for host in hosts.split(",")]
    if not all(url.hostname for url in each):
        raise ValueError
    return tuple(Address(str(url.hostname), url.port or usual_port) for url in each)

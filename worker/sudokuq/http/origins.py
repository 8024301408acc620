"""Recognise requests that a browser sends on behalf of another site's page.

Any page that a user opens can make the browser send requests to a gateway on the user's machine.
If the gateway has no token, this check is all that stops them. `auth.py` applies it.
"""

import re
from collections.abc import Collection

from starlette.datastructures import Headers
from starlette.types import Scope

# A loopback IP address: 127.x.x.x or ::1.
LOOPBACK = r"127(\.\d{1,3}){3}|::1"
# A Host header that names loopback, with or without a port: localhost:8000, 127.0.0.1, [::1]:80.
LOOPBACK_HOST = re.compile(rf"(localhost|{LOOPBACK}|\[::1\])(:\d+)?", re.IGNORECASE)
# A host that no site can own: an IP address, a name with no dot, or one in a private domain. Those
# with an underscore are Docker Compose's networks.
_PRIVATE_DOMAIN = r"internal|local|localhost|localdomain|home\.arpa|svc|[^._]*_[^.]*"
_PRIVATE_HOST = re.compile(rf"\[.*\]|[\d.]+|[^.]*|.*\.({_PRIVATE_DOMAIN})")


def is_from_another_site(scope: Scope, origins: Collection[str]) -> bool:
    """Return whether a browser sent the request for a page other than the gateway's own.

    `origins` lists the addresses, besides loopback, from which the gateway's page may be served.
    Following a link from another site to the gateway is allowed.
    """
    headers = Headers(scope=scope)
    origin, site = headers.get("origin"), headers.get("sec-fetch-site")
    if origin in origins or not _is_browser(headers):
        return False
    host = headers.get("host", "").lower()
    if not LOOPBACK_HOST.fullmatch(host) and host not in map(_host_of, origins):
        return True  # Another site may have pointed its own host name at loopback (DNS rebinding).
    if site:
        is_a_link = scope["method"] == "GET" and headers.get("sec-fetch-dest") == "document"
        # "none" means that the user made the request, for example by typing the address.
        return site not in ("same-origin", "none") and not is_a_link
    return origin is not None and _host_of(origin) != host


def has_unlisted_public_name(scope: Scope, origins: Collection[str]) -> bool:
    """Return whether the request uses a host name that another site could have pointed here.

    This holds for programs too, since a page in Firefox can make a GET look just like theirs.
    """
    name = _name_of(Headers(scope=scope).get("host", ""))
    is_listed = any(name == _name_of(_host_of(origin)) for origin in origins)
    return not is_listed and not _PRIVATE_HOST.fullmatch(name)


def _is_browser(headers: Headers) -> bool:
    """Return whether the headers look like a browser's.

    Over plain HTTP, a browser sends no Sec-Fetch headers to a host other than loopback, and a GET
    may have no Origin either. Accept-Language is then the only sign of a browser. Node's `fetch`
    also sends Accept-Language, but can be told apart because it always adds Sec-Fetch-Mode.
    """
    has_language = "accept-language" in headers and "sec-fetch-mode" not in headers
    return has_language or "origin" in headers or "sec-fetch-site" in headers


def _host_of(origin: str) -> str:
    """Return an origin's host and port: `a.test:81` for `http://a.test:81`."""
    return origin.partition("://")[2]


def _name_of(host: str) -> str:
    """Return a host without its port and its final dot: `a.test` for `A.test.:81`."""
    return re.sub(r"\.?(:\d+)?$", "", host.lower())

"""With no token, nothing else keeps another site's page from using a gateway that it can reach."""

import re
from collections.abc import Collection

from starlette.datastructures import Headers
from starlette.types import Scope

LOOPBACK = r"127(\.\d{1,3}){3}|::1"
LOOPBACK_HOST = re.compile(rf"(localhost|{LOOPBACK}|\[::1\])(:\d+)?", re.IGNORECASE)


def is_from_another_site(scope: Scope, origins: Collection[str]) -> bool:
    """`origins` are where the gateway's page may be, besides loopback."""
    headers = Headers(scope=scope)
    origin, site = headers.get("origin"), headers.get("sec-fetch-site")
    if origin in origins or not _is_browser(headers):
        return False
    host = headers.get("host", "").lower()
    if not LOOPBACK_HOST.fullmatch(host) and host not in map(_host_of, origins):
        return True  # A site can point its own name at loopback.
    if site:
        is_a_link = scope["method"] == "GET" and headers.get("sec-fetch-dest") == "document"
        return site not in ("same-origin", "none") and not is_a_link
    return origin is not None and _host_of(origin) != host


def _is_browser(headers: Headers) -> bool:
    """A browser tells a plain-HTTP name only its language. Node tells that too, with a mode."""
    has_language = "accept-language" in headers and "sec-fetch-mode" not in headers
    return has_language or "origin" in headers or "sec-fetch-site" in headers


def _host_of(origin: str) -> str:
    return origin.partition("://")[2]

"""Authentication: work out from a request's bearer token who is calling.

The check is middleware that runs before routing, so that no route can forget to make it.
"""

import re
from secrets import compare_digest
from typing import NamedTuple

from pydantic import SecretStr
from starlette.types import ASGIApp, Receive, Scope, Send

from sudokuq.http.errors import Forbidden, Unauthorized
from sudokuq.http.origins import (
    LOOPBACK,
    LOOPBACK_HOST,
    has_unlisted_public_name,
    is_from_another_site,
)
from sudokuq.http.problems import response_for
from sudokuq.http.routes import page
from sudokuq.secret_files import reread
from sudokuq.settings import Settings
from sudokuq.tenants import DEFAULT_TENANT, TenantsFile

# The paths that need no token: the health checks and the web page's static files.
OPEN_PATHS = {"/healthz", "/readyz", *page.PATHS}
_CROSS_SITE_MESSAGE = (
    "this gateway has no token, so a browser may use it only from its own page, at localhost or "
    "127.0.0.1. For another address, list it in SUDOKUQ_ORIGINS, or set SUDOKUQ_API_TOKEN"
)
_PUBLIC_NAME_MESSAGE = (
    "this gateway has no token, so it answers to a public host name only if SUDOKUQ_ORIGINS lists "
    "that address. List it there, or set SUDOKUQ_API_TOKEN"
)


class Caller(NamedTuple):
    """Who sent a request, and what they may see.

    Only the operator may see data about all tenants, such as the metrics. On a gateway without
    tokens, anyone who knows a job's ID can read or cancel the job. There, `may_see_ids` is true
    only for callers on the gateway's own machine.
    """

    tenant: str
    is_operator: bool
    may_see_ids: bool = True


class AuthMiddleware:
    """ASGI middleware that sets `request.user` to a `Caller`, or replies with 401 or 403."""

    def __init__(
        self, app: ASGIApp, settings: Settings, tenants: TenantsFile, on_loopback: bool
    ) -> None:
        self._app = app
        self._settings = settings
        self._on_loopback = on_loopback
        # A token already keeps other sites' pages out. Without one, the Origin check does so, but
        # only if the gateway knows its own addresses: loopback, or those in SUDOKUQ_ORIGINS.
        self._checks_origin = (on_loopback or bool(settings.origins)) and not settings.needs_token
        self._tenants = tenants

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        elif self._checks_origin and is_from_another_site(scope, self._settings.origins):
            await response_for(Forbidden(_CROSS_SITE_MESSAGE))(scope, receive, send)
        elif scope["path"] in OPEN_PATHS:
            await self._app(scope, receive, send)
        elif self._may_be_rebound(scope):
            await response_for(Forbidden(_PUBLIC_NAME_MESSAGE))(scope, receive, send)
        elif caller := self._identify_caller(scope):
            await self._app({**scope, "user": caller}, receive, send)
        else:
            refusal = Unauthorized("send the header Authorization: Bearer TOKEN")
            await response_for(refusal)(scope, receive, send)

    def _takes_metrics_token(self, scope: Scope) -> bool:
        return bool(self._settings.metrics_token) and scope["path"] == "/metrics"

    def _may_be_rebound(self, scope: Scope) -> bool:
        """Return whether the request needs no token, and may come from DNS rebinding."""
        is_unguarded = self._checks_origin and not self._takes_metrics_token(scope)
        return is_unguarded and has_unlisted_public_name(scope, self._settings.origins)

    def _identify_caller(self, scope: Scope) -> Caller | None:
        """Return who sent the request, or None if it needs a token and has no valid one."""
        headers = dict(scope["headers"])
        takes_metrics_token = self._takes_metrics_token(scope)
        if not (self._settings.needs_token or takes_metrics_token):
            is_local = self._on_loopback and _is_local(scope, headers.get(b"host", b""))
            return Caller(self._settings.tenant, is_operator=True, may_see_ids=is_local)
        scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
        token = token.strip()
        if not token or scheme.lower() != b"bearer":
            return None
        is_scraper = takes_metrics_token and _matches(token, self._settings.metrics_token)
        if is_scraper or _matches(token, self._settings.api_token):
            return Caller(DEFAULT_TENANT, is_operator=True)
        tenant = self._tenants.current.owner_of(token)
        return Caller(tenant, is_operator=False) if tenant else None


def _matches(token: bytes, secret: SecretStr | None) -> bool:
    """Compare a token with a secret as its file has it now, so that an old token stops at once."""
    return compare_digest(token, reread(secret).strip().encode())


def _is_local(scope: Scope, host: bytes) -> bool:
    """Return whether both the caller's address and the Host header are loopback.

    The address alone is not enough. A proxy on this machine connects from loopback on behalf of
    remote callers, and so does a browser whose page has pointed its own host name at loopback
    (DNS rebinding).
    """
    address, _ = scope.get("client") or ("", 0)
    return bool(re.fullmatch(LOOPBACK, address) and LOOPBACK_HOST.fullmatch(host.decode("latin-1")))

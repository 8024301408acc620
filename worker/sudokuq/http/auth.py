"""The bearer token says who is calling. Checked in front of the router, so no route can forget."""

import re
from secrets import compare_digest
from typing import NamedTuple

from starlette.types import ASGIApp, Receive, Scope, Send

from sudokuq.http.errors import Forbidden, Unauthorized
from sudokuq.http.origins import LOOPBACK, LOOPBACK_HOST, is_from_another_site
from sudokuq.http.problems import response_for
from sudokuq.http.routes import page
from sudokuq.settings import Settings
from sudokuq.tenants import DEFAULT_TENANT, TenantsFile

OPEN_PATHS = {"/healthz", "/readyz", *page.PATHS}
_ANOTHER_SITE = (
    "this gateway has no token, so a browser may use it only from its own page, at localhost or "
    "127.0.0.1. For another address, list it in SUDOKUQ_ORIGINS, or set SUDOKUQ_API_TOKEN"
)


class Caller(NamedTuple):
    """Only the operator may see what concerns all tenants.

    With no token an ID is all that guards its job, so IDs are shown only to this machine.
    """

    tenant: str
    is_operator: bool
    may_see_ids: bool = True


class Identify:
    """Sets `request.user` to a Caller, or refuses the request."""

    def __init__(
        self, app: ASGIApp, settings: Settings, tenants: TenantsFile, on_loopback: bool
    ) -> None:
        self._app = app
        self._settings = settings
        self._on_loopback = on_loopback
        self._guards_origins = (on_loopback or bool(settings.origins)) and not settings.needs_token
        self._tenants = tenants
        self._operators_token, self._metrics_token = (
            token.get_secret_value().strip().encode() if token else b""
            for token in (settings.api_token, settings.metrics_token)
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        elif self._guards_origins and is_from_another_site(scope, self._settings.origins):
            await response_for(Forbidden(_ANOTHER_SITE))(scope, receive, send)
        elif scope["path"] in OPEN_PATHS:
            await self._app(scope, receive, send)
        elif caller := self._caller(scope):
            await self._app({**scope, "user": caller}, receive, send)
        else:
            refusal = Unauthorized("send the header Authorization: Bearer TOKEN")
            await response_for(refusal)(scope, receive, send)

    def _caller(self, scope: Scope) -> Caller | None:
        headers = dict(scope["headers"])
        has_own_token = self._metrics_token and scope["path"] == "/metrics"
        if not (self._settings.needs_token or has_own_token):
            is_local = self._on_loopback and _is_local(scope, headers.get(b"host", b""))
            return Caller(self._settings.tenant, is_operator=True, may_see_ids=is_local)
        scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
        token = token.strip()
        if not token or scheme.lower() != b"bearer":
            return None
        is_scraper = has_own_token and compare_digest(token, self._metrics_token)
        if is_scraper or compare_digest(token, self._operators_token):
            return Caller(DEFAULT_TENANT, is_operator=True)
        tenant = self._tenants.current.owner_of(token)
        return Caller(tenant, is_operator=False) if tenant else None


def _is_local(scope: Scope, host: bytes) -> bool:
    """A web page can point its own name at loopback, and a proxy connects from there."""
    address, _ = scope.get("client") or ("", 0)
    return bool(re.fullmatch(LOOPBACK, address) and LOOPBACK_HOST.fullmatch(host.decode("latin-1")))

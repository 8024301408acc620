"""The bearer token says who is calling. Checked in front of the router, so no route can forget."""

from secrets import compare_digest
from typing import NamedTuple

from starlette.types import ASGIApp, Receive, Scope, Send

from sudokuq.http.problems import Unauthorized, response_for
from sudokuq.settings import Settings
from sudokuq.tenants import DEFAULT_TENANT, TenantsFile

OPEN_PATHS = ("/healthz", "/readyz")


class Caller(NamedTuple):
    """Only the operator may see what concerns all tenants."""

    tenant: str
    is_operator: bool


class Identify:
    """Sets `request.user` to a Caller, or refuses the request."""

    def __init__(self, app: ASGIApp, settings: Settings, tenants: TenantsFile) -> None:
        self._app = app
        self._tenants = tenants
        token = settings.api_token
        self._operators_token = token.get_secret_value().strip().encode() if token else b""
        self._anyone = None if settings.needs_token else Caller(settings.tenant, is_operator=True)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or scope["path"] in OPEN_PATHS:
            await self._app(scope, receive, send)
        elif caller := self._anyone or self._bearer(scope):
            await self._app({**scope, "user": caller}, receive, send)
        else:
            refusal = Unauthorized("send the header Authorization: Bearer TOKEN")
            await response_for(refusal)(scope, receive, send)

    def _bearer(self, scope: Scope) -> Caller | None:
        scheme, _, token = dict(scope["headers"]).get(b"authorization", b"").partition(b" ")
        token = token.strip()
        if not token or scheme.lower() != b"bearer":
            return None
        if compare_digest(token, self._operators_token):
            return Caller(DEFAULT_TENANT, is_operator=True)
        tenant = self._tenants.current.owner_of(token)
        return Caller(tenant, is_operator=False) if tenant else None

"""The bearer token. Checked in front of the router, so that no route can forget it."""

from secrets import compare_digest

from starlette.types import ASGIApp, Receive, Scope, Send

from sudokuq.http.problems import Unauthorized, response_for

OPEN_PATHS = ("/healthz", "/readyz")


class RequireToken:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._token = token.strip().encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or scope["path"] in OPEN_PATHS or self._has_token(scope):
            await self._app(scope, receive, send)
        else:
            refusal = Unauthorized("send the header Authorization: Bearer TOKEN")
            await response_for(refusal)(scope, receive, send)

    def _has_token(self, scope: Scope) -> bool:
        scheme, _, token = dict(scope["headers"]).get(b"authorization", b"").partition(b" ")
        token = token.strip()
        return bool(token) and scheme.lower() == b"bearer" and compare_digest(token, self._token)

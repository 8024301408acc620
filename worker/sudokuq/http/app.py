"""Assemble the gateway."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI

from sudokuq.http import openapi, routes
from sudokuq.http.auth import Identify
from sudokuq.http.bodies import Bodies
from sudokuq.http.client import GatewayClient
from sudokuq.http.parameters import check_parameters
from sudokuq.http.problems import handle_errors
from sudokuq.http.waits import Waits
from sudokuq.settings import Settings


class _Gateway(FastAPI):
    def openapi(self) -> dict[str, Any]:
        if not self.openapi_schema:
            openapi.complete(super().openapi())
        return super().openapi()


def create_app(settings: Settings | None = None, on_loopback: bool = True) -> FastAPI:
    """`on_loopback`: it will listen nowhere else."""
    settings = settings or Settings.load()
    app = _Gateway(
        title="sudokuq",
        summary="Submit Sudoku boards, and fetch their verdicts by job ID.",
        version=version("sudokuq"),
        lifespan=_close_on_shutdown,
        dependencies=[Depends(check_parameters)],
        generate_unique_id_function=lambda route: route.name,
        redirect_slashes=False,
        # These pages would load their scripts from another host.
        docs_url=None,
        redoc_url=None,
    )
    app.state.client = GatewayClient(settings)
    app.state.waits = Waits()
    app.state.bodies = Bodies(settings, app.state.waits)
    for router in routes.ROUTERS:
        app.include_router(router)
    handle_errors(app)
    app.add_middleware(Identify, settings, app.state.client.tenants, on_loopback)
    return app


@asynccontextmanager
async def _close_on_shutdown(app: FastAPI) -> AsyncIterator[None]:
    yield
    await app.state.client.close()
    app.state.bodies.close()

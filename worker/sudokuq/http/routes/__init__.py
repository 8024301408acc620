"""The routes. Their names and docstrings are the OpenAPI document's."""

from sudokuq.http.routes import jobs, operations

ROUTERS = [each.router for each in (jobs, operations)]

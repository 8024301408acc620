"""The routes. Their names and docstrings are the OpenAPI document's."""

from sudokuq.http.routes import files, jobs, operations

ROUTERS = [each.router for each in (jobs, files, operations)]

"""The routes. Their names and docstrings are the OpenAPI document's."""

from sudokuq.http.routes import files, jobs, operations, page, views

ROUTERS = [each.router for each in (jobs, files, views, operations, page)]

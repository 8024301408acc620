"""Submit jobs and fetch results. The logic is in `submitting` and `waiting`, written once."""

from sudokuq.client.asynchronous import AsyncClient
from sudokuq.client.blocking import Client

__all__ = ["AsyncClient", "Client"]

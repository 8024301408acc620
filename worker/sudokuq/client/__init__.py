"""Submit jobs and fetch results.

`Client` and `AsyncClient` are thin wrappers. Their logic is written once, as the operations in
`submitting`, `waiting` and `paging`, and each client runs those with its own driver.
"""

from sudokuq.client.asynchronous import AsyncClient
from sudokuq.client.blocking import Client

__all__ = ["AsyncClient", "Client"]

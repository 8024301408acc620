"""The client of a command that waits: it sits out an outage whatever it is doing at the time."""

from math import inf
from time import monotonic
from typing import Any

from sudokuq.client import Client
from sudokuq.redis_io.steps import Op, Step
from sudokuq.settings import Settings
from sudokuq.store.link import Link


class WaitingClient(Client):
    """Once it has reached Redis, each call tries for SUDOKUQ_OUTAGE_PATIENCE, up to `timeout`."""

    def __init__(self, redis_url: str | None, timeout: float | None) -> None:
        super().__init__(redis_url)
        self._deadline = inf if timeout is None else monotonic() + timeout
        self._link = _PatientLink(self.settings, self._deadline)

    @property
    def time_left(self) -> float:
        return max(self._deadline - monotonic(), 0)


class _PatientLink(Link):
    def __init__(self, settings: Settings, deadline: float) -> None:
        super().__init__(settings)
        self._deadline = deadline
        self._has_answered = False

    def take(self, step: Step, patience: float = 0) -> Op[Any]:
        if self._has_answered:
            patience = min(self.settings.outage_patience, self._deadline - monotonic())
        answer = yield from super().take(step, patience)
        self._has_answered = True
        return answer

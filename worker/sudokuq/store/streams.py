"""Tell a producer that submits job after job from one that waits for each job."""

from time import monotonic

_MIN_JOBS, _MAX_GAP_SECONDS = 8, 0.005


class Stream:
    """Counts the lone jobs that a link has submitted in quick succession, with no read between.

    Such jobs cost far less if they gather in tasks, and nobody is waiting for the first of them.
    Threads share the count without a lock, since it affects only speed.
    """

    def __init__(self) -> None:
        self._jobs, self._last_time = 0, 0.0

    def add_job(self) -> bool:
        """Count a job, and return whether it is part of a stream."""
        now = monotonic()
        self._jobs = self._jobs + 1 if now < self._last_time + _MAX_GAP_SECONDS else 1
        self._last_time = now
        return self._jobs >= _MIN_JOBS

    def end(self) -> None:
        self._jobs = 0

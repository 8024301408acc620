"""The status of a job, and of the service."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import BeforeValidator, Field

from sudokuq.models.verdict import ErrorInfo, Verdict
from sudokuq.schema import Reply

State: TypeAlias = Literal["queued", "running", "done", "failed", "cancelled"]
ENDED: tuple[State, ...] = ("done", "failed", "cancelled")


class Progress(Reply):
    done: int
    total: int


class SolutionCounts(Reply):
    none: int = 0
    one: int = 0
    many: int = 0
    unknown: int = 0


class Counts(Reply):
    """The rows of a batch so far. Each is in exactly one of the first four."""

    valid: int = 0
    invalid: int = 0
    malformed: int = 0
    failed: int = 0
    solved: int | None = Field(
        default=0, description="Valid and complete. Null if the first release judged the batch"
    )
    solutions: SolutionCounts | None = None

    @classmethod
    def of(cls, tally: Mapping[str, int], has_solutions: bool) -> Self:
        """`tally` has the counts of solutions beside the others."""
        unknown = {"solved": None} if tally.get("valid") else {}
        solutions = dict(tally) if has_solutions else None
        return cls.model_validate({**unknown, **tally, "solutions": solutions})


class JobStatus(Reply):
    """Where a job stands. Once it is `done`, `failed` or `cancelled`, it never changes."""

    id: str
    state: State
    ref: str | None = None
    attempts: int = Field(description="Tries that count towards the limit; 0 until it starts")
    error: ErrorInfo | None = Field(default=None, description="Set when the state is `failed`")
    submitted_at: datetime
    finished_at: datetime | None = None
    expires_at: datetime | None = None
    result: Verdict | None = Field(default=None, description="Set when a single board is `done`")
    progress: Progress | None = Field(default=None, description="Set for a batch")
    counts: Counts | None = Field(default=None, description="Set for a batch")

    @property
    def ended(self) -> bool:
        return self.state in ENDED


class JobPage(Reply):
    """Some of a tenant's jobs, newest first."""

    jobs: list[JobStatus]
    next: str | None = Field(description="The `cursor` of the next page. Null on the last")


class QueueStatus(Reply):
    name: str
    boards: int = Field(description="Boards accepted and not yet judged")
    messages: int = Field(description="Celery messages in the queue's list")
    oldest_age: float = Field(description="Seconds that the oldest waiting job has waited")


class WebhookStatus(Reply):
    waiting: int = Field(default=0, description="Not yet delivered")
    overdue: float = Field(default=0, description="Seconds for which the next one has been due")
    last_failure: str | None = Field(default=None, description="Set while tries are failing")
    delivered: int = 0
    failed: int = Field(default=0, description="Tries that failed")
    expired: int = Field(default=0, description="Given up, since the result was no longer kept")


class TenantStatus(Reply):
    name: str
    boards: int = Field(description="Boards accepted and not yet judged")
    queue_limit: int | None = Field(description="The most that `boards` may be, if that is known")
    oldest_age: float = Field(description="Seconds that its oldest waiting job has waited")
    jobs: dict[str, int] = Field(description="Ended jobs, by state")
    boards_judged: int
    failed_rows: int = 0
    worker_seconds: float = Field(description="The time that workers have spent on it")
    webhooks: WebhookStatus = WebhookStatus()


class WorkerStatus(Reply):
    name: str
    # The first release's heartbeat went through Lua, where an empty list becomes {}.
    queues: Annotated[list[str], BeforeValidator(lambda queues: queues or [])]
    processes: int


class SetAside(Reply):
    """A message or record that no worker could read."""

    at: datetime
    reason: str
    excerpt: str


class Totals(Reply):
    """Counters for the whole deployment, since Redis was last emptied."""

    jobs: dict[str, int] = Field(description="Ended jobs, by state")
    submitted: int
    boards: int
    failed_rows: int = Field(default=0, description="Rows of batches that could not be judged")
    redeliveries: int
    set_aside: int
    seconds_to_result: float = Field(description="From acceptance to the end, summed over jobs")
    ended_within: dict[float, int] = Field(description="Jobs that ended within so many seconds")


class ServiceStatus(Reply):
    accepting: bool = Field(
        default=True, description="A job could be accepted now. If not, the first warning says why"
    )
    queues: list[QueueStatus]
    tenants: list[TenantStatus] = Field(default_factory=list)
    workers: list[WorkerStatus]
    stalled_tasks: int = Field(default=0, description="Tasks whose results wait for room in Redis")
    totals: Totals
    set_aside: list[SetAside] = Field(description="The latest ones, newest first")
    warnings: list[str] = Field(description="What holds up work, and what could lose it")

    def seen_by(self, tenant: str) -> Self:
        """With no other tenant's name or job IDs. Queues and totals are still the deployment's."""
        own = [each for each in self.tenants if each.name == tenant]
        others = tuple(f"tenant {each.name}:" for each in self.tenants if each.name != tenant)
        warnings = [warning for warning in self.warnings if not warning.startswith(others)]
        return self.model_copy(update={"tenants": own, "set_aside": [], "warnings": warnings})

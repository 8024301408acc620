"""The public contract: jobs going in, verdicts and statuses coming out."""

from sudokuq.models.job import BatchItem, Job, JobLike, parse_job
from sudokuq.models.results import Results
from sudokuq.models.rules import Cage, Rules
from sudokuq.models.status import (
    Counts,
    JobPage,
    JobStatus,
    Progress,
    QueueStatus,
    ServiceStatus,
    SolutionCounts,
    TenantStatus,
)
from sudokuq.models.verdict import Conflict, ErrorInfo, ErrorRow, Page, Row, Verdict, VerdictRow

__all__ = [
    "BatchItem",
    "Cage",
    "Conflict",
    "Counts",
    "ErrorInfo",
    "ErrorRow",
    "Job",
    "JobLike",
    "JobPage",
    "JobStatus",
    "Page",
    "Progress",
    "QueueStatus",
    "Results",
    "Row",
    "Rules",
    "ServiceStatus",
    "SolutionCounts",
    "TenantStatus",
    "Verdict",
    "VerdictRow",
    "parse_job",
]

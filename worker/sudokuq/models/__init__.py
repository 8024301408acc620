"""The public data models: the jobs that callers send, and the verdicts and statuses they get back.

The Python API and the HTTP gateway share these models, so their docstrings and field descriptions
also appear in the OpenAPI document.
"""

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

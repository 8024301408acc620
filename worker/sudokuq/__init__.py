"""Sudoku validation, in this process or through a Celery queue on Redis."""

from sudokuq.client import AsyncClient, Client
from sudokuq.errors import (
    BadSettings,
    IdConflict,
    JobNotFound,
    MalformedJob,
    QueueFull,
    SudokuqError,
    Unavailable,
    WaitTimeout,
)
from sudokuq.judge import validate
from sudokuq.models import (
    BatchItem,
    Cage,
    Conflict,
    ErrorInfo,
    ErrorRow,
    Job,
    JobStatus,
    Page,
    Row,
    Rules,
    ServiceStatus,
    Verdict,
    VerdictRow,
)

__all__ = [
    "AsyncClient",
    "BadSettings",
    "BatchItem",
    "Cage",
    "Client",
    "Conflict",
    "ErrorInfo",
    "ErrorRow",
    "IdConflict",
    "Job",
    "JobNotFound",
    "JobStatus",
    "MalformedJob",
    "Page",
    "QueueFull",
    "Row",
    "Rules",
    "ServiceStatus",
    "SudokuqError",
    "Unavailable",
    "Verdict",
    "VerdictRow",
    "WaitTimeout",
    "validate",
]

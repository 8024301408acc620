"""Sudoku validation, in this process or through a Celery queue on Redis."""

from importlib import import_module
from typing import TYPE_CHECKING

from sudokuq.errors import (
    BadSettings,
    IdConflict,
    JobNotFound,
    MalformedJob,
    NoPermission,
    QueueFull,
    SudokuqError,
    Unavailable,
    WaitTimeout,
)
from sudokuq.judge import validate, validate_many
from sudokuq.models import (
    BatchItem,
    Cage,
    Conflict,
    ErrorInfo,
    ErrorRow,
    Job,
    JobPage,
    JobStatus,
    Page,
    Results,
    Row,
    Rules,
    ServiceStatus,
    Verdict,
    VerdictRow,
)

if TYPE_CHECKING:
    from sudokuq.client import AsyncClient, Client
    from sudokuq.formats.fpuzzles import from_fpuzzles
    from sudokuq.presentation.drawing import draw
else:

    def __getattr__(name: str) -> object:
        """Load these on first use. `validate` needs none of them, and starts sooner without."""
        homes = {
            "AsyncClient": "client",
            "Client": "client",
            "draw": "presentation.drawing",
            "from_fpuzzles": "formats.fpuzzles",
        }
        if name in homes:
            return getattr(import_module(f"sudokuq.{homes[name]}"), name)
        raise AttributeError(f"module 'sudokuq' has no attribute {name!r}")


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
    "JobPage",
    "JobStatus",
    "MalformedJob",
    "NoPermission",
    "Page",
    "QueueFull",
    "Results",
    "Row",
    "Rules",
    "ServiceStatus",
    "SudokuqError",
    "Unavailable",
    "Verdict",
    "VerdictRow",
    "WaitTimeout",
    "draw",
    "from_fpuzzles",
    "validate",
    "validate_many",
]

"""Sudoku validation, in this process or through a Celery queue on Redis."""

from sudokuq.errors import MalformedJob, SudokuqError
from sudokuq.judge import validate

__all__ = ["MalformedJob", "SudokuqError", "validate"]

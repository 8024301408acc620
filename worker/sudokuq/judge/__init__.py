"""Run the core on jobs and chunks, in this process. Workers and `sudokuq check` both use it."""

from sudokuq.judge.chunk import judge_chunk
from sudokuq.judge.single import judge_cases, validate

__all__ = ["judge_cases", "judge_chunk", "validate"]

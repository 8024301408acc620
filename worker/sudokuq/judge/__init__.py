"""From input to results, in this process. Workers, `check` and `validate` all come this way."""

from sudokuq.judge.engine import judge
from sudokuq.judge.library import validate, validate_many

__all__ = ["judge", "validate", "validate_many"]

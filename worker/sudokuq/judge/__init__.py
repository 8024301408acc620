"""Judges boards in the current process: from unparsed input to results.

Workers, the `sudokuq check` command, `validate` and `validate_many` all use this package, so they
give the same verdicts.
"""

from sudokuq.judge.engine import judge
from sudokuq.judge.library import validate, validate_many

__all__ = ["judge", "validate", "validate_many"]

"""What every reader yields."""

from dataclasses import dataclass, field
from typing import Any

from sudokuq.models import ErrorInfo


@dataclass
class Block:
    """Consecutive boards of one file that share their job fields.

    `items` are batch items: a board, or a dict of `board`, `puzzle`, `ref` and `rules`.
    `lines` has the line on which each starts. A board that could not be read keeps its place
    as None, with its error in `errors` under that position, and its ref, if any, in `refs`.

    `fields` are job fields from a JSON job (`check`, `symbols`, `budget`, `id`, ...), already
    validated. A job with an `id` is alone in its block, and so is a JSON batch (`is_batch`).
    """

    items: list[Any]
    lines: list[int]
    errors: dict[int, ErrorInfo] = field(default_factory=dict)
    refs: dict[int, str] = field(default_factory=dict)
    fields: dict[str, Any] = field(default_factory=dict)
    is_batch: bool = False

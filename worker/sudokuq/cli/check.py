"""`sudokuq check`."""

from pathlib import Path
from typing import Any

import click

from sudokuq.cli.exits import Exit
from sudokuq.cli.inputs import BadFile, Inputs, board_options
from sudokuq.cli.tally import open_tally
from sudokuq.judge import judge_chunk
from sudokuq.settings import Settings
from sudokuq.store.parts import Part

_BLOCK = 4_000
_SOLVING_BLOCK = 250  # So that the progress bar moves.


@click.command()
@board_options
def check(as_json: bool, output: Path | None, **flags: Any) -> Exit:
    """Judge boards in this process, with no Redis.

    FILE may be -, for standard input, or a board itself.
    """
    default_budget = Settings.load().solver_budget
    inputs = Inputs(flags, _SOLVING_BLOCK if flags["solutions"] else _BLOCK)
    with open_tally(inputs, as_json, output) as tally:
        for piece in inputs:
            if isinstance(piece, BadFile):
                tally.add_bad_file(piece)
                continue
            for first in range(0, len(piece), _BLOCK):
                items = piece.block.items[first : first + _BLOCK]
                table = judge_chunk(piece.batch, items, piece.batch.budget or default_budget)
                tally.add_part(piece, Part(first, table))
    return tally.exit

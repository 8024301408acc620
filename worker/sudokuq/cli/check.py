"""`sudokuq check`."""

from pathlib import Path
from typing import Any

import click

from sudokuq.cli.exits import Exit
from sudokuq.cli.inputs import BadFile, Inputs
from sudokuq.cli.parameters import board_options
from sudokuq.cli.tally import open_tally
from sudokuq.cli.terminal import note, say
from sudokuq.core.kernels import compile_from_now_on
from sudokuq.judge import judge
from sudokuq.settings import Settings

_BLOCK = 4_000
_WORTH_COMPILING = 2**25  # Bytes of input.
_SLOW_BLOCK = 250  # Keeps the progress bar moving, and a variant's many conflicts in bounds.


@click.command()
@board_options
def check(as_json: bool, output: Path | None, **flags: Any) -> Exit:
    """Judge boards in this process, with no Redis.

    FILE may be -, for standard input, or a board itself.
    """
    settings = Settings.load()
    inputs = Inputs(flags, _BLOCK, note if as_json else say)
    if inputs.size > _WORTH_COMPILING:
        compile_from_now_on()
    with open_tally(inputs, as_json, output) as tally:
        for file_batch in inputs:
            if isinstance(file_batch, BadFile):
                tally.add_bad_file(file_batch)
                continue
            batch = file_batch.job
            step = _SLOW_BLOCK if batch.rules or batch.check == "solutions" else _BLOCK
            for first in range(0, len(file_batch), step):
                items = file_batch.section.items[first : first + step]
                results = judge(batch, items, None, settings.budget_for(batch.check, batch.budget))
                tally.add_results(file_batch, results.starting_at(first))
    return tally.exit

"""`sudokuq check`, which judges the boards of files in this process, with no queue."""

from pathlib import Path
from typing import Any

import click

from sudokuq.cli.exits import Exit
from sudokuq.cli.inputs import BadFile, Inputs
from sudokuq.cli.parameters import file_parameters
from sudokuq.cli.tally import open_tally
from sudokuq.cli.terminal import note, say
from sudokuq.core.kernels import compile_from_now_on
from sudokuq.formats.flags import parse_flags
from sudokuq.judge import judge
from sudokuq.settings import Settings

_BOARDS_PER_STEP = 4_000
# For variants and for counting solutions. Smaller steps keep the progress bar moving, and limit
# the memory taken by conflicts, of which a variant can have very many.
_SLOW_BOARDS_PER_STEP = 250
# For less input than this, loading the code that Numba compiles would take more time than it saves.
_MIN_BYTES_TO_COMPILE = 32 * 2**20


@click.command()
@file_parameters("check")
def check(
    files: tuple[str, ...], explain: bool, as_json: bool, output: Path | None, **flags: Any
) -> Exit:
    """Judge boards in this process, with no Redis.

    FILE may be -, for standard input, or a board itself.
    """
    settings = Settings.load()
    print_line = note if as_json else say  # With --json, standard output holds only JSON.
    inputs = Inputs(files, parse_flags(flags), _BOARDS_PER_STEP, print_line if explain else None)
    if inputs.total_bytes > _MIN_BYTES_TO_COMPILE:
        compile_from_now_on(waits_for="cache")
    with open_tally(inputs, as_json, output) as tally:
        for file_batch in inputs:
            if isinstance(file_batch, BadFile):
                tally.add_bad_file(file_batch)
                continue
            job = file_batch.job
            is_slow = job.rules or job.check == "solutions"
            step = _SLOW_BOARDS_PER_STEP if is_slow else _BOARDS_PER_STEP
            for first in range(0, len(file_batch), step):
                items = file_batch.section.items[first : first + step]
                results = judge(job, items, None, settings.budget_for(job.check, job.budget))
                tally.add_results(file_batch, results.starting_at(first))
    return tally.exit

"""The group of commands, and the one place where an error becomes a line and an exit status."""

import io
import sys
from typing import Any

import click

from sudokuq.cli.check import check
from sudokuq.cli.exits import Exit
from sudokuq.cli.results import cancel, result
from sudokuq.cli.services import dev, serve, worker
from sudokuq.cli.status import status
from sudokuq.cli.submit import submit
from sudokuq.cli.terminal import complain
from sudokuq.errors import SudokuqError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            code = super().invoke(ctx)
            sys.stdout.flush()
        except SudokuqError as error:
            complain(str(error))
            code = Exit.of(error)
        except KeyboardInterrupt:
            code = Exit.INTERRUPTED
        ctx.exit(int(code or Exit.OK))


@click.group(
    cls=_Commands,
    commands=[check, submit, result, cancel, status, worker, serve, dev],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="sudokuq")
def main() -> None:
    """Validate Sudoku boards, here or through a queue of workers.

    Redis is at SUDOKUQ_REDIS_URL, by default on this machine.

    \b
    Exit status, of which the highest applies:
      0  every board is valid, or was accepted
      1  a board is invalid or, with --solutions, has not exactly one solution
      2  malformed input or usage
      3  the service is unavailable or full
      4  a job is unknown, unfinished, failed or cancelled
    """

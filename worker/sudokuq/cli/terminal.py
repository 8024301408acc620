"""Print to the terminal.

Results go to standard output. Notes, errors and progress go to standard error, so that the results
can be piped to another program.
"""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from sudokuq.presentation.text import printable


def say(text: str) -> None:
    """Print to standard output, with colours only on a terminal."""
    click.echo(text, sys.stdout)


def note(text: str) -> None:
    """Print to standard error, with control characters spelt out."""
    click.echo(printable(text), sys.stderr)


def complain(text: str) -> None:
    """Print to standard error, after the program's name."""
    note(f"sudokuq: {text}")


def paint(text: str, colour: str) -> str:
    """Return the text in bold and in colour, unless NO_COLOR is set."""
    return text if os.environ.get("NO_COLOR") else click.style(text, fg=colour, bold=True)


@contextmanager
def progress_bar(wanted: bool) -> Iterator[Callable[[int, int | None], None]]:
    """Show a progress bar, if it is wanted and standard error is a terminal.

    Yields a function that updates the bar. It takes the number of boards done and their total,
    which is None until all have been read.
    """
    if not (wanted and sys.stderr.isatty()):
        yield lambda done, total: None
        return
    from rich import console, progress  # Slow to import, and needed only on a terminal.

    with progress.Progress(
        progress.BarColumn(),
        progress.TextColumn("{task.completed:,} boards"),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=console.Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)

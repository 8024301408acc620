"""Talking to a person. Notes and progress go to standard error, so that output stays clean."""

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
    click.echo(printable(text), sys.stderr)


def complain(text: str) -> None:
    note(f"sudokuq: {text}")


def paint(text: str, colour: str) -> str:
    return text if os.environ.get("NO_COLOR") else click.style(text, fg=colour, bold=True)


@contextmanager
def progress_bar(wanted: bool) -> Iterator[Callable[[int, int | None], None]]:
    """Yield a function of the boards done and their total, which is None until all are read."""
    if not (wanted and sys.stderr.isatty()):
        yield lambda done, total: None
        return
    from rich import console, progress  # Slow to load, and no script needs it.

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

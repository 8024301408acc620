"""The `sudokuq` command."""

from sudokuq.cli.commands import main

__all__ = ["main"]

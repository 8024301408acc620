"""The `sudokuq` command."""

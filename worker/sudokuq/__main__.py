"""Runs the `sudokuq` command for `python -m sudokuq`."""

from sudokuq.cli import main

if __name__ == "__main__":
    main(prog_name="sudokuq")

"""Run the `sudokuq` command in this process."""

import json

from click.testing import CliRunner

from sudokuq.cli import main


def sudokuq(*args, url=None, stdin=None, **settings):
    env = {f"SUDOKUQ_{name.upper()}": str(value) for name, value in settings.items()}
    env["SUDOKUQ_REDIS_URL"] = url
    return CliRunner().invoke(main, list(map(str, args)), stdin, env, catch_exceptions=False)


def objects(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def word(row):
    if "error" in row:
        return "malformed"
    return "solved" if row["solved"] else "valid" if row["valid"] else "invalid"

"""Public boards and cases. They are not ours to ship, so SUDOKUQ_TEST_DATA names their folder."""

import json
import os
from pathlib import Path

FOLDER = Path(os.environ["SUDOKUQ_TEST_DATA"]) if os.environ.get("SUDOKUQ_TEST_DATA") else None


def board_files(*names):
    """The named public files, or none. Parametrize over these together with files of our own."""
    return [FOLDER / "boards" / name for name in names] if FOLDER else []


def cases(name="cases.jsonl"):
    """Our own cases, then the public ones."""
    files = [Path(__file__).parent.parent / "data" / name, *([FOLDER / name] if FOLDER else [])]
    return [json.loads(line) for file in files for line in file.read_text().splitlines()]


def assert_verdict(verdict, expect):
    got = verdict.model_dump(mode="json")
    for field, wanted in expect.items():
        if field == "conflicts":
            assert _canonical(got[field]) == _canonical(wanted)
        else:
            assert got[field] == wanted, field


def _canonical(conflicts):
    return sorted(json.dumps(conflict, sort_keys=True) for conflict in conflicts)

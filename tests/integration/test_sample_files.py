"""Each sample file gives its known answer, through the command, the queue and the gateway."""

import shlex
from collections import Counter
from itertools import pairwise

import pytest

from tests.support import corpus
from tests.support.command import objects, word
from tests.support.processes import ROOT
from tests.support.requests import rows_of

# Each key is a file and its flags. Its value is either a string with one word for each row, which
# must be among that row's `words_for`, or a dict of how many rows must have each word.
EXAMPLES = {"puzzles.txt": "valid valid valid", "puzzles.txt --solutions": {"one": 2, "many": 1}}
BOARDS = {
    "tdoku_test_puzzles.txt": {"solved": 18, "valid": 25},
    "tdoku_test_puzzles.txt --ignore solution": {"valid": 43},
    "tdoku_test_puzzles.txt --solutions": {"one": 18, "none": 10, "many": 15},
    "top95.txt --solutions": {"valid": 95, "one": 95},
    "hardest375.txt": {"valid": 375},
    "17clue.txt": {"valid": 1000},
    "diabolical.txt": {"valid": 1000},
    "d1_4x4_test.csv": {"solved": 500},
    "d1_4x4_test.csv --solutions": {"one": 376, "many": 124},
    "qqwing.csv": {"solved": 5},
    "titled_grids.txt": "valid invalid valid",
    "drawn.txt": "valid invalid",
    "commented.txt": "valid invalid valid",
    "answers.csv": "solved invalid invalid",
    "rated.csv": "solved malformed solved",
    "jobs.jsonl": "valid invalid solved",
    "evil.sdk": "valid",
    "forcingchain1.sdk": "valid",
    "top12.ss": "valid",
    "hexadoku_easy.txt": "valid",
    "cells.csv": "valid",
    "nested.json": "valid",
}
SAMPLES = {
    "dataset.json": "solved given solved",
    "wrapped.json": "valid invalid",
    "by_level.json": "valid invalid valid",
    "by_level.json --records /hard": "valid",
    "predictions.csv --column prediction": "solved given valid",
    "letters_between.txt": "valid --symbols valid",
    "folder.opensudoku": "valid invalid valid",
    "sections.sdk": "valid",
    "library.txt": "valid invalid",
    "unicode_boxes.txt": "invalid",
    "cell_a_line.txt": "valid",
    "x_blanks.txt": "--blanks",
    "x_blanks.txt --blanks X": "valid",
    "minus_one.txt --blanks=-1": "invalid",
    "timer_footer.csv": "valid valid",
    "candidates.txt --solutions": "one",
    "mixed_sizes.jsonl --box 2x3": "malformed valid",
    "number_ref.jsonl": "17",
    "thermo.fpuzzles.json --solutions": "one",
    "links.txt": "valid valid thermo malformed",
    "stack.npy": "valid invalid valid",
    "table.parquet": "solved given malformed",
    "book.xlsx": "solved given",
    "grid.xlsx": "invalid",
}
FAULTS = {
    "killer_wrong_sums.json": "cage_sum",
    "result_beside_solution.csv": "--column",
    "result_beside_solution.csv --column result": "solved invalid invalid",
    "wrong_key.txt": "solved invalid",
    "jigsaw_with_regions.txt": "valid",
    "samurai_padded.txt": "samurai",
    "samurai_padded.txt --box 3x7": "invalid",
    "drawn_rule.fpuzzles.json": "malformed",
    "metadata_knight.fpuzzles.json": "knight",
    "c_braces.txt": "valid",
    "python_none.csv": "valid valid",
    "timestamp_title.txt": "valid",
    "letters_with_plus.csv": "--blanks",
    "letters_with_plus.csv --symbols ABCDEFGHIJKLMNOP --blanks +": "valid",
    "replies_in_prose.json": "malformed",
}
FOLDERS = {ROOT / "examples": EXAMPLES}
if corpus.FOLDER:
    PUBLIC = {"boards": BOARDS, "samples": SAMPLES, "faults": FAULTS}
    FOLDERS |= {corpus.FOLDER / name: cases for name, cases in PUBLIC.items()}
CASES = [
    pytest.param(folder, case, answer, id=case)
    for folder, cases in FOLDERS.items()
    for case, answer in cases.items()
]


def refusal(message):
    """Return the refusal of a whole file in the shape of a single error row."""
    return [{"error": {"message": message}}]


def through_the_command(judge, file, flags):
    result = judge(file, *flags, "--json")
    return objects(result) or refusal(result.stderr)


def through_the_gateway(http, file, flags):
    """Upload the file with the command's flags as query parameters, and return its rows."""
    parameters = {"name": file.name}
    for flag, following in pairwise([*flags, "--"]):
        name, _, value = flag.removeprefix("--").partition("=")
        if flag.startswith("--"):
            parameters[name] = value if following.startswith("--") else following
    response = http.post("/v1/files", content=file.read_bytes(), params=parameters)
    return refusal(response.text) if response.status_code == 422 else rows_of(http, response)


def words_for(row):
    """Return a row's verdict, ref, count of solutions, broken rules and the words of its error."""
    rules = [conflict["rule"] for conflict in row.get("conflicts", ())]
    message = row.get("error", {}).get("message", "")
    return {word(row), row.get("ref"), row.get("solutions"), *rules, *message.split()}


def assert_answer(rows, answer):
    if isinstance(answer, dict):
        counts = Counter(each for row in rows for each in words_for(row))
        assert {each: counts[each] for each in answer} == answer
        assert not counts["malformed"]
    else:
        for row, expected in zip(rows, answer.split(), strict=True):
            assert expected in words_for(row)


@pytest.mark.parametrize(("folder", "case", "answer"), CASES)
def test_the_command_gives_each_files_answer(judge, folder, case, answer):
    name, *flags = shlex.split(case)
    assert_answer(through_the_command(judge, folder / name, flags), answer)


@pytest.mark.parametrize(("folder", "case", "answer"), CASES)
def test_the_gateway_gives_each_files_answer(http, folder, case, answer):
    name, *flags = shlex.split(case)
    assert_answer(through_the_gateway(http, folder / name, flags), answer)

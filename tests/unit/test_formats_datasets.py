"""JSON as data sets have it: records with keys of their own, inside wrappers."""

import json

import pytest

from sudokuq.errors import MalformedJob
from sudokuq.formats import ReadOptions
from tests.support.files import numbers, pencil_marks
from tests.support.reading import SOLVED, A, B, C, blocks_in, boards_in, items_in, read

PAIRS = [{"board": SOLVED, "puzzle": A}, {"board": SOLVED, "puzzle": B}]
LEVELS = {"name": "Mine", "made": "20240115103000", "easy": [A, B], "a/b": [{"board": C}], "no": []}


def as_lines(*values):
    return "\n".join(map(json.dumps, values))


@pytest.mark.parametrize(
    "value",
    [
        [{"Puzzle": board, "SOLUTION": SOLVED, "clues": 30, "rules": "Normal"} for board in (A, B)],
        [{"board": board, "solution": SOLVED, "tags": ["a"]} for board in (A, B)],
        [{"id": float("nan"), "puzzle": board, "solution": SOLVED} for board in (A, B)],
        [{"input": board, "output": int(SOLVED)} for board in (A, B)],
        {"boards": [{"quiz": board, "answer": SOLVED} for board in (A, B)]},
        {
            "data": {
                "one": {"puzzle": A, "solution": SOLVED},
                "two": {"puzzle": B, "solution": SOLVED},
            }
        },
        [{"level": 1, "games": [{"puzzle": board, "solution": SOLVED}]} for board in (A, B)],
        {"puzzles": [A, B], "solutions": [SOLVED, SOLVED], "tags": ["a"]},
        [{"puzzle": board, "reply": {"answer": SOLVED, "took": 2}} for board in (A, B)],
        [{"initialBoard": board, "solvedBoard": SOLVED} for board in (A, B)],
        [{"grid": "9x9", "puzzle": board, "solution": SOLVED} for board in (A, B)],
        {"columns": ["puzzle", "solution"], "index": [0, 1], "data": [[A, SOLVED], [B, SOLVED]]},
        {"clues": {"0": A, "1": B}, "solved": {"0": SOLVED, "1": SOLVED}},
        {"puzzle": {"0": A, "1": B}, "solution": {"0": SOLVED, "1": SOLVED}},
    ],
)
def test_records_give_answers_checked_against_their_puzzles(value):
    assert items_in(json.dumps(value)) == items_in(json.dumps(value, indent=2)) == PAIRS


def test_a_lone_record_may_hold_rows_of_numbers():
    record = {"id": 7, "value": numbers(A), "solution": numbers(SOLVED), "size": [3, 3]}
    assert items_in(json.dumps(record)) == [
        {"board": numbers(SOLVED), "puzzle": numbers(A), "ref": "7"}
    ]


def test_every_list_of_boards_is_read_unless_one_is_chosen():
    text = json.dumps(LEVELS, indent=1)
    assert read(text) == [(5, None, A), (6, None, B), (9, None, C)]
    assert boards_in(text, ReadOptions(records="/a~1b")) == [C]
    assert boards_in(text, ReadOptions(records="easy/1")) == [B]
    with pytest.raises(MalformedJob, match="points at nothing; there are boards in /easy, /a~1b"):
        read(text, ReadOptions(records="/hard"))


def test_a_list_of_damaged_boards_is_not_skipped():
    found = boards_in(json.dumps({"easy": [A], "hard": [B[1:]], "grids": [numbers(C)[1:]]}))
    assert [text[:5] for text in found] == [A[:5], "error", "error"]


def test_a_damaged_record_affects_only_itself():
    records = [{"id": 1, "puzzle": A}, {"id": 2}, {"id": 3, "puzzle": 5}, {"id": 4, "puzzle": B}]
    found = read(as_lines(*records))
    assert [(line, ref, text[:5]) for line, ref, text in found] == [
        (1, "1", A[:5]),
        (2, "2", "error"),
        (3, "3", "error"),
        (4, "4", B[:5]),
    ]


@pytest.mark.parametrize(
    "job",
    [
        {"board": SOLVED, "puzle": A},
        {"board": A, "rule": {"diagonal": True}},
        {"board": A, "check": "solutions", "budgt": 5},
        {"board": A, "diagonal": True},
        {"bord": A},
        {"boards": [A], "symbol": "ABCD"},
        {"boards": [A], "rules": {"diagonal": True}, "title": "Mine"},
        {"boards": [SOLVED], "puzzle": A, "title": "Mine"},
    ],
)
def test_a_misspelt_job_is_no_record(job):
    assert "unknown field" in boards_in(json.dumps(job))[0]


def test_among_jobs_any_unknown_field_is_an_error():
    first, second = boards_in(as_lines({"board": A}, {"board": B, "level": 1}))
    assert (first, second) == (A, "error: unknown field 'level'")
    assert boards_in(as_lines({"board": A, "level": 1}, {"board": B, "level": 1})) == [A, B]


def test_a_record_keeps_the_rules_and_settings_of_a_job():
    record = {"puzzle": A, "Rules": {"diagonal": True}, "check": "solutions", "level": 1}
    (block,) = blocks_in(json.dumps(record))
    assert block.items == [{"board": A, "rules": {"diagonal": True}}]
    assert block.fields == {"check": "solutions"}


def test_keys_are_chosen_and_kept_like_columns():
    record = {"n": 3, "puzzle": A, "solution": SOLVED, "guess": B, "meta": {"t": 0.5}}
    options = ReadOptions(column="Guess", ref_column="n", keep=("meta", "n"))
    (block,) = blocks_in(as_lines(record), options)
    assert block.items == [{"board": B, "puzzle": A, "ref": "3"}]
    assert block.kept == {0: ('{"t":0.5}', "3")}


@pytest.mark.parametrize("ref", [17, 17.0])
def test_a_whole_number_as_ref_is_its_text(ref):
    job = {"board": A, "ref": ref}
    text = as_lines(job, job | {"budget": 5}, {"boards": [job], "ref": ref})
    assert [found[1:] for found in read(text)] == [("17", A)] * 3
    assert "ref" in boards_in(json.dumps(job | {"ref": 1.5}))[0]


def test_a_flag_may_name_a_list_that_is_a_column():
    text = json.dumps({"puzzles": [A, B], "guesses": [SOLVED, SOLVED]})
    assert items_in(text, column="guesses") == PAIRS


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (as_lines({"board": A}, {"board": A, "noblanks": True}), "unknown field 'noblanks'"),
        (as_lines(*[{"board": A, "n": 1}] * 2, {"board": A, "rulez": {}}), "unknown field 'rulez'"),
        (as_lines(*[{"puzzle": A}] * 200, {"puzzle": A, "solution": B}), "have no 'solution'"),
        (json.dumps({"easy": [{"puzzle": A}], "hard": [{"puzzle": A[:20]}]}), "has 20 cells"),
    ],
    ids=["rule", "field", "late key", "damaged list"],
)
def test_an_odd_last_record_is_reported(text, problem):
    first, *_, last = boards_in(text)
    assert (first, problem in last) == (A, True)


@pytest.mark.parametrize(("header", "column"), [("puzzle,guess", "guess"), ("clues,answer", None)])
def test_givens_that_are_mostly_damaged_are_not_dropped(header, column):
    text = f"Sudoku\n{header}\n" + f"{A[4:]},{SOLVED}\n" * 3
    assert {*boards_in(text, ReadOptions(column=column))} == {
        "error: puzzle has 77 cells, but a 9×9 board has 81"
    }


@pytest.mark.parametrize(
    "wrap", [lambda b: {"board": b}, lambda b: {"boards": [b]}, lambda b: {"quiz": b, "n": 1}]
)
def test_pencil_marks_and_rules_both_hold(wrap):
    marks = "12......." + pencil_marks(A)[9:]
    (item,) = items_in(json.dumps(wrap(marks) | {"rules": {"diagonal": True}}))
    assert (item["rules"]["diagonal"], item["rules"]["constraints"][0]["values"]) == (True, [1, 2])

"""What follows the board on a line is its solution, its regions, a label, or an error."""

import pytest

from sudokuq.formats import ReadOptions
from tests.support.files import FORMS, MORE_FORMS, opensudoku
from tests.support.reading import SOLVED, A, B, boards_in, errors_in, items_in

WRONG = SOLVED[1] + SOLVED[0] + SOLVED[2:]
BOXES = "111222333" * 3 + "444555666" * 3 + "777888999" * 3


@pytest.mark.parametrize("labels", [[], ["easy", "2.5"], ["a long remark about the puzzle " * 3]])
@pytest.mark.parametrize("gap", [" ", "   ", "\t", ",", ";", ":", " | ", ":1:"])
@pytest.mark.parametrize(
    "answer", [SOLVED, WRONG, SOLVED[:-1] + "."], ids=["right", "wrong", "part"]
)
def test_a_solution_after_its_puzzle_is_judged_whatever_is_between(gap, answer, labels):
    text = "\n".join(gap.join([A, each, *labels]) for each in (SOLVED, answer))
    assert items_in(text) == [{"board": each, "puzzle": A} for each in (SOLVED, answer)]
    assert items_in(text, ignore=("solution",)) == [A, A]


@pytest.mark.parametrize("gap", [" ", ","])
def test_a_pair_keeps_its_ref(gap):
    assert items_in(gap.join(["p1", A, WRONG])) == [{"board": WRONG, "puzzle": A, "ref": "p1"}]


def test_a_count_may_say_that_a_line_has_no_solution():
    assert boards_in(f"{A}:1:{SOLVED}\n{B}:2\n{A}:1:{WRONG}") == [SOLVED, B, WRONG]


@pytest.mark.parametrize(
    ("end", "problem"),
    [
        (SOLVED[1:], "solution has 80 cells"),
        (SOLVED[:20], "no solution after its puzzle"),
        ("", "no solution after its puzzle"),
        ("1.23457E+80", "a spreadsheet made a number of it"),
    ],
    ids=["short", "fragment", "lost", "number"],
)
def test_a_damaged_solution_is_not_skipped(end, problem):
    (error,) = errors_in(f"{A} {SOLVED}\n{B} {end}\n{B} {SOLVED}")
    assert problem in error


@pytest.mark.parametrize("gap", [" ", ":"])
def test_a_third_board_is_an_error_until_a_flag_settles_it(gap):
    line = gap.join(["p1", A, SOLVED, WRONG])
    assert "give --column 4 --puzzle-column 2 to judge it, or --ignore rest" in errors_in(line)[0]
    assert items_in(line, column="4", puzzle_column="2") == [{"board": WRONG, "puzzle": A}]
    assert boards_in(line, ReadOptions(ignore=("rest",))) == [SOLVED]


def test_a_map_after_a_board_is_its_regions():
    rules = {"regions": [*BOXES]}
    assert items_in(f"{A} {BOXES}") == [{"board": A, "rules": rules}]
    assert items_in(f"{A} {BOXES} {SOLVED}") == [{"board": SOLVED, "puzzle": A, "rules": rules}]


@pytest.mark.parametrize("rule", ["r1c1 r1c2", "[[0, 0], [0, 1]]", "antiknight=1"])
@pytest.mark.parametrize("start", [A, f"{A} {SOLVED}", f":0000:x:{A}:"], ids=len)
def test_a_rule_after_a_board_is_an_error(start, rule):
    (error,) = errors_in(f"{start} easy\n" * 300 + f"{start} {rule}")
    assert "--ignore" in error


@pytest.mark.parametrize("rule", ["cage 15: r1c1 r1c2", "Variant: killer", "diagonal = true"])
@pytest.mark.parametrize("form", ["lines", "bare", "drawn", "sheet", "csv", "a cell a line"])
def test_a_title_that_states_a_rule_is_an_error_until_it_is_a_comment(form, rule):
    text = (FORMS | MORE_FORMS)[form]([A])
    assert "line 1 looks like a rule" in errors_in(f"{rule}\n{text}")[0]
    assert boards_in(f"# {rule}\n{text}") == boards_in(f"Type: daily\n{text}") == [A]


@pytest.mark.parametrize(
    ("old", "new"),
    [("<game ", '<game diagonal="true" '), ("<name>", "<rules>Killer</rules><name>")],
)
def test_a_rule_in_xml_is_an_error(old, new):
    assert "looks like a rule" in errors_in(opensudoku([A]).replace(old, new))[0]

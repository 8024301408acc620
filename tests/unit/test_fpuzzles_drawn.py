"""What an f-puzzles document only draws or describes is harmless, or else it is an error."""

import pytest

from sudokuq import MalformedJob, Rules, from_fpuzzles, validate

SOLUTION = "1234341221434321"
UNIQUE, OPEN = ".23434122143432.", "1..............."
LINE = [{"lines": [["R1C1", "R1C2"]]}]


def document(givens, corner=None, **keys):
    squares = [{} if mark == "." else {"value": int(mark), "given": True} for mark in givens]
    squares[0] |= corner or {}
    return {"size": 4, "grid": [squares[index : index + 4] for index in range(0, 16, 4)], **keys}


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("line", {"line": LINE}),
        ("circle", {"circle": [{"cells": ["R1C1"]}]}),
        ("cage", {"cage": [{"cells": ["R1C1", "R1C2"], "value": "3"}]}),
        ("killercage.value", {"killercage": [{"cells": ["R1C1", "R1C2"], "value": "DR5"}]}),
        ("ruleset", {"ruleset": "Digits on the grey line add up to 3."}),
        ("metadata.rules", {"metadata": {"rules": "No knight's move joins equal digits."}}),
        ("rules", {"cage": [{"value": "rules: Corners are odd."}]}),
        ("c", {"corner": {"c": "#A8A8A8"}}),
    ],
)
def test_a_possible_rule_is_harmless_only_if_the_puzzle_is_settled_without_it(name, keys):
    assert from_fpuzzles(document(UNIQUE, solution=SOLUTION, **keys)).rules == Rules()
    with pytest.raises(MalformedJob, match=f"'{name}' may hold a rule.*many.*--ignore {name} "):
        from_fpuzzles(document(OPEN, **keys))
    assert from_fpuzzles(document(OPEN, **keys), ignore=[name]).rules == Rules()


@pytest.mark.parametrize(
    "keys",
    [
        {"ruleset": "Normal sudoku rules apply."},
        {"renban": LINE, "line": LINE},
        {"renban": LINE, "circle": [{"cells": ["R1C2"], "fromConstraint": "Renban"}]},
        {"author": "Ann", "level": 3, "tags": ["easy"], "metadata": {"source": "a book"}},
    ],
)
def test_labels_and_drawing_that_depicts_a_rule_need_no_proof(keys):
    assert validate(from_fpuzzles(document(OPEN, **keys)), check="solutions").solutions == "many"


@pytest.mark.parametrize("spell", [str, ",".join, lambda text: [*map(int, text)]])
def test_a_solution_that_breaks_the_imported_rules_is_an_error(spell):
    assert from_fpuzzles(document(OPEN, solution=spell(SOLUTION))).rules == Rules()
    with pytest.raises(MalformedJob, match="its solution breaks the rule 'given' at r1c1"):
        from_fpuzzles(document(OPEN, solution=spell(SOLUTION[::-1].translate({49: 50, 50: 49}))))
    with pytest.raises(MalformedJob, match="its solution breaks the rule 'even' at r1c1"):
        from_fpuzzles(document("." * 16, {"parity": "even"}, solution=spell(SOLUTION)))


def test_a_solution_may_leave_cells_open_but_not_disagree():
    assert from_fpuzzles(document(UNIQUE, line=LINE, solution="1?" + "." * 14)).rules == Rules()
    with pytest.raises(MalformedJob, match="another solution than the document's"):
        from_fpuzzles(document(UNIQUE, line=LINE, solution="2" + "?" * 15))


def test_pencil_marks_under_a_given_are_left_over():
    assert validate(from_fpuzzles(document(OPEN, {"givenPencilMarks": [2, 3]}))).valid


@pytest.mark.parametrize("keys", [{"norowcol": True}, {"metadata": {"norowcol": "true"}}])
def test_a_rule_that_loosens_the_others_is_never_harmless(keys):
    with pytest.raises(MalformedJob, match=r"does not have the rule .*norowcol"):
        from_fpuzzles(document(UNIQUE, **keys))


def test_a_line_through_cages_does_not_depict_them():
    cages = [{"cells": ["R2C1", "R2C2"]}, {"cells": ["R2C3", "R2C4"]}]
    line = [{"lines": [["R2C1", "R2C2", "R2C3", "R2C4"]]}]
    with pytest.raises(MalformedJob, match="'line' may hold a rule that is only drawn"):
        from_fpuzzles(document(OPEN, killercage=cages, line=line))

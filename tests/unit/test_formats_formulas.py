"""A workbook's formula gives its saved value, and is never a blank for lack of one."""

import re

import pytest

from sudokuq.errors import MalformedJob
from tests.support.files import edited, typed, xlsx
from tests.support.reading import A, B, boards_in


def with_formula(cell, *more_sheets, is_calculated=False):
    """Board A, with `cell` as the XML of r1c2, which is blank in A."""
    grid = typed(A)
    grid[0][1] = "=1+1"
    changes = {"sheet1.xml": lambda xml: re.sub(rb'(<c r="B1").*?</c>', rb"\1%s</c>" % cell, xml)}
    if is_calculated:
        changes["workbook.xml"] = lambda xml: xml.replace(b'fullCalcOnLoad="1"', b"")
    return edited(xlsx(grid, *more_sheets), changes)


@pytest.mark.parametrize("is_calculated", [False, True])
@pytest.mark.parametrize(
    "cell",
    [
        b"><f>1+1</f><v/>",
        b"><f>1+1</f>",
        b' t="str"><f>1+1</f>',
        b'><f t="array" ref="B1">1+1</f><v/>',
    ],
)
def test_a_formula_with_no_value_is_no_blank(cell, is_calculated):
    (error,) = boards_in(with_formula(cell, is_calculated=is_calculated))
    assert error.startswith("error: r1c2: '=1+1'")
    assert "save it" in error


@pytest.mark.parametrize("cell", [b"><f>1+1</f><v>0</v>", b' t="str"><f>1+1</f><v></v>'])
def test_a_saved_blank_counts_only_if_the_workbook_was_calculated(cell):
    assert boards_in(with_formula(cell))[0].startswith("error: r1c2: '=1+1'")
    assert boards_in(with_formula(cell, is_calculated=True)) == [A]


def test_a_formula_with_no_value_leaves_the_values_of_the_others():
    book = with_formula(b"><f>1+1</f><v>2</v>", [["Total", "=SUM(C1:C9)"]])
    assert boards_in(book) == [f"{A[0]}2{A[2:]}"]


def test_a_formula_in_a_column_of_boards_is_an_error_of_its_own():
    first, error, last = boards_in(xlsx([["puzzle"], [A], ["=A2"], [B]]))
    assert (first, last) == (A, B)
    assert "holds '=A2'" in error
    assert "save it" in error


def test_a_sheet_of_nothing_but_formulas_is_not_taken_for_notes():
    with pytest.raises(MalformedJob, match="a grid of formulas"):
        boards_in(xlsx(typed(A), [["=Sheet!A1"] * 9] * 9))

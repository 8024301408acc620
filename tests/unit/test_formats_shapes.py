"""A jigsaw's map of regions is no second board, and a samurai is refused by name."""

import json
from random import Random

import pytest

from sudokuq.core.board import SYMBOLS
from sudokuq.errors import MalformedJob
from sudokuq.formats import ReadOptions
from sudokuq.judge import judge
from sudokuq.models import parse_job
from tests.support.files import FORMS, numbers, typed, xlsx
from tests.support.reading import A, B, boards_in, errors_in, items_in, rows_of

MAP = "111122333111222333112222333444555666444555666444555666777888999777888999777888999"
WITH_MAPS = ["lines", "labelled", "bare", "titled", "drawn", "spaced", "sheet", "json", "json rows"]


def regions_in(data):
    items = items_in(data)
    return ["".join(map(str, item["rules"]["regions"])) for item in items]


@pytest.mark.parametrize("form", WITH_MAPS)
@pytest.mark.parametrize("grids", [[A, MAP, B, MAP], [MAP, A, MAP, B], [MAP, A, B]], ids=len)
def test_a_map_beside_a_board_is_its_regions(form, grids):
    text = FORMS[form](grids)
    assert (boards_in(text), regions_in(text)) == ([A, B], [MAP, MAP])
    assert "regions" not in str(items_in(text, ignore=("regions",)))
    assert boards_in(text, ReadOptions(ignore=("regions",))) == [A, B]


@pytest.mark.parametrize("labels", ["012345678", "ABCDEFGHI", "abcdefghi"])
def test_a_map_may_have_other_labels(labels):
    other = MAP.translate(str.maketrans("123456789", labels))
    assert regions_in(FORMS["apart"]([A, other])) == [other]


def test_a_map_with_no_board_is_not_skipped():
    assert boards_in(MAP) == [MAP]
    for data in (FORMS["lines"]([A, MAP, MAP]), xlsx(typed(A), typed(MAP))):
        (error,) = errors_in(data)
        assert "a map of regions with no board" in error


def test_a_board_of_equal_rows_is_no_map():
    rows = "".join(digit * 9 for digit in "123456789")
    assert boards_in(f"{A}\n{rows}") == [A, rows]


CORNERS = [(0, 0), (0, 12), (6, 6), (12, 0), (12, 12)]


def padded_samurai():
    random, rows = Random(5), [[" "] * 21 for _ in range(21)]
    for top, left in CORNERS:
        for row in rows[top : top + 9]:
            row[left : left + 9] = random.choices("123456789" + "." * 18, k=9)
    return [*map("".join, rows)]


ROWS = padded_samurai()
PADDED = "".join(ROWS).replace(" ", ".")
FIVE = ["".join(row[left : left + 9] for row in ROWS[top : top + 9]) for top, left in CORNERS]
SAMURAI = {
    "padded": "\n".join(rows_of(PADDED)),
    "padded on a line": PADDED,
    "padded in a sheet": FORMS["sheet"]([PADDED]),
    "padded in JSON": json.dumps({"puzzle": numbers(PADDED)}),
    "ragged": "\n".join(ROWS),
    "ragged and spaced": "\n".join(map(" ".join, ROWS)),
    "ragged on a line": "".join(ROWS).replace(" ", ""),
    "ragged in JSON": json.dumps({"board": [row.replace(" ", "") for row in ROWS]}),
    "five in a list": json.dumps({"grids": [*map(numbers, FIVE)]}),
    "five under keys": json.dumps(dict(zip("abcde", FIVE, strict=True))),
    "five that clash": json.dumps(
        {name: numbers(A) for name in ("nw", "ne", "Center", "sw", "se")}
    ),
}


@pytest.mark.parametrize("form", SAMURAI)
def test_a_samurai_is_refused_by_name(form):
    (error,) = errors_in(SAMURAI[form])
    assert "samurai" in error


def test_boxes_insist_on_a_board_of_21_rows():
    with pytest.raises(MalformedJob, match="samurai"):
        parse_job({"board": PADDED})
    (row,) = judge(parse_job({"boards": [PADDED], "rules": {"box": [3, 7]}}), [PADDED])
    assert row.conflicts
    assert boards_in(SYMBOLS[20] + PADDED[1:]) == [SYMBOLS[20] + PADDED[1:]]


def test_five_boards_that_share_no_corners_are_five_boards():
    assert boards_in(json.dumps([A, B, A, B, A])) == [A, B, A, B, A]

"""A column or a key beside a board is used, or is a label, or is an error that names it."""

import csv
import io
import json

import pytest

from sudokuq.errors import MalformedJob
from sudokuq.formats import ReadOptions, read_sections
from tests.support.files import numbers, parquet, xlsx
from tests.support.reading import SOLVED, A, B, errors_in, items_in, read, rows_of

SMALL = "1234341221434321"
JIGSAW = "1112112233243444"
CAGES = [{"cells": [(0, 0), (0, 1)], "sum": 3}, {"cells": [(3, 2), (3, 3)], "sum": 4}]


def as_text(value):
    return value if isinstance(value, str) else json.dumps(value)


def as_csv(records):
    rows = [[*records[0]], *([*map(as_text, record.values())] for record in records)]
    csv.writer(file := io.StringIO()).writerows(rows)
    return file.getvalue()


TABLES = {
    "csv": as_csv,
    "json": json.dumps,
    "json lines": lambda records: "\n".join(map(json.dumps, records)),
    "parquet": lambda records: parquet({k: [as_text(r[k]) for r in records] for k in records[0]}),
    "xlsx": lambda records: xlsx([[*records[0]], *([*map(as_text, r.values())] for r in records)]),
}
EACH_TABLE = pytest.mark.parametrize("write", TABLES.values(), ids=TABLES)


@EACH_TABLE
@pytest.mark.parametrize(
    "cages",
    [
        [{"sum": 3, "cells": [[0, 0], [0, 1]]}, {"sum": 4, "cells": [[3, 2], [3, 3]]}],
        [{"Total": "3", "cells": [[1, 1], [1, 2]]}, {"total": 4, "cells": [[4, 3], [4, 4]]}],
        [{"sum": 3.0, "cells": [[0.0, 0.0], [0, 1]]}, {"sum": 4, "cells": [["3", "2"], [3, 3]]}],
        [{"id": 1, "sum": 3, "cells": ["r1c1", "R1C2"]}, {"sum": 4, "cells": "r4c3 r4c4"}],
        [
            [3, [{"row": 0, "col": 0}, {"row": 0, "col": 1}]],
            [4, [{"row": 3, "col": 2}, {"row": 3, "column": 3}]],
        ],
    ],
)
def test_cages_beside_a_board_become_its_rules(write, cages):
    assert items_in(write([{"board": SMALL, "Cages": cages, "type": "killer"}])) == [
        {"board": SMALL, "rules": {"cages": CAGES}}
    ]


@pytest.mark.parametrize(
    ("cages", "problem"),
    [
        ([{"sum": 3, "cells": [[1, 1], [1, 2]]}], "may count from 0 or from 1"),
        ([{"sum": 3, "cells": [[0, 0], [0, 4]]}], "run from 0 to 4"),
        ([{"sum": 3, "cells": [[0, 0], [0, 9]]}], "off the 4×4 board"),
        ([{"sum": 2, "op": "*", "cells": [[0, 0], [0, 1]]}], "what 'op' means"),
        ([{"sum": 3, "cells": [0, 1, 2]}], "'0' is not a cell"),
        (18, "must be a list"),
    ],
)
def test_cages_that_cannot_be_read_fail_their_record(cages, problem):
    records = [{"puzzle": SMALL, "cages": cages}, {"puzzle": SMALL, "cages": []}]
    (error,) = errors_in(json.dumps(records))
    assert problem in error
    assert items_in(json.dumps(records), ignore=("cages",)) == [SMALL, SMALL]


@EACH_TABLE
@pytest.mark.parametrize(
    "regions",
    [
        JIGSAW,
        rows_of(JIGSAW),
        numbers(JIGSAW),
        [int(label) - 1 for label in JIGSAW],
        [[divmod(index, 4) for index in range(16) if JIGSAW[index] == label] for label in "1234"],
    ],
)
def test_regions_beside_a_board_become_its_rules(write, regions):
    (item,) = items_in(write([{"puzzle": SMALL, "regions": regions}]))
    labels = item["rules"]["regions"]
    assert [*map(labels.index, labels)] == [*map(JIGSAW.index, JIGSAW)]


@EACH_TABLE
@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("thermos", [[0, 1, 2]]),
        ("shaded", [[0, 0], [4, 4]]),
        ("marked", ["r5c5"]),
        ("clue_list", [{"row": 1, "col": 2, "odd": True}]),
        ("layout", "111222333" * 3 + "444555666" * 3 + "777888999" * 3),
        ("anti_knight", True),
        ("isdiagonal", 1),
        ("extra_constraints", "evens are shaded"),
        ("variant", "Anti-King"),
        ("rules", "Normal rules apply. Digits along a line increase."),
        ("box_rows", 1),
        ("rules", "Normal Sudoku X rules apply."),
        ("variant", "center dot"),
        ("game_type", "anti-knight"),
        ("description", "Cells a knight's move apart cannot contain the same digit."),
        ("groups", [{"sum": 3, "cells": [0, 1]}]),
        ("shaded", ["A1", "A2"]),
        ("cage_totals", [10, 20]),
    ],
)
def test_a_part_that_looks_like_a_rule_is_an_error_until_it_is_ignored(write, name, value):
    data = write([{"puzzle": A, name: value}])
    (error,) = errors_in(data)
    assert f"'{name}'" in error
    assert f"--ignore {name}" in error
    assert items_in(data, ignore=(name.upper(),)) == [A]


@EACH_TABLE
def test_a_reference_is_not_judged_in_place_of_a_prediction(write):
    data = write([{"puzzle": A, "solution": SOLVED, "result": guess} for guess in ("-", B[:-1])])
    with pytest.raises(MalformedJob, match=r"'result' holds a grid too: give --column result"):
        items_in(data)
    assert items_in(data, ignore=("result",)) == [{"board": SOLVED, "puzzle": A}] * 2
    assert items_in(data, column="solution") == [{"board": SOLVED, "puzzle": A}] * 2


@EACH_TABLE
@pytest.mark.parametrize("value", [SOLVED, [[0, 0], [0, 1]]], ids=["grid", "cells"])
def test_a_part_that_is_no_label_is_found_far_down_a_table(write, value):
    records = [{"puzzle": A, "note": value if index == 900 else "fine"} for index in range(1000)]
    (error,) = errors_in(write(records))
    assert "'note'" in error


def test_answers_inside_prose_do_not_lead_to_the_reference():
    rows = "\n".join(f"Row {n}: {' '.join(row)}" for n, row in enumerate(rows_of(SOLVED), 1))
    for question in (A, f"Solve {A}"):
        record = {"question": question, "reply": f"I think:\n{rows}", "ground_truth": SOLVED}
        (error,) = errors_in(json.dumps({"runs": [record]}))
        assert "inside other text" in error
        assert "ground_truth" not in error


@pytest.mark.parametrize(
    ("document", "name"),
    [
        ({"puzzles": [A, B], "antiknight": True}, "antiknight"),
        ({"puzzles": [A, B], "meta": {"variant": "killer"}}, "meta.variant"),
        ({"puzzles": [A], "solutions": [SOLVED], "odd": [[0, 0], [1, 1]]}, "odd"),
        ({"columns": ["puzzle"], "data": [[A]], "diagonal": True}, "diagonal"),
        ({"puzzle": A, "meta": {"more": {"lines": ["r1c1", "r1c2"]}}}, "meta.more.lines"),
        ([*[{"puzzle": A}] * 300, {"puzzle": A, "late": SOLVED}], "late"),
        ({"board": A, "diagonal": True}, "diagonal"),
    ],
)
def test_a_key_counts_wherever_it_stands(document, name):
    (error,) = errors_in(json.dumps(document))
    assert f"'{name}'" in error
    assert errors_in(json.dumps(document), ignore=(name,)) == []


def test_a_rule_beside_the_chosen_list_counts_too():
    text = json.dumps({"easy": [A], "hard": [B], "rules": "Knights apart"})
    assert "'rules'" in errors_in(text, records="/easy")[0]


@EACH_TABLE
def test_labels_are_skipped_and_explained(write, tmp_path):
    labels = {
        "rating": 2.5,
        "region": "Bosnia and Herzegovina",
        "made": "2024-03-05T10:11:12Z",
        "rules": "Normal Sudoku rules apply.",
        "ruleset": "Fill the 9x9 grid so that each row, column and 3x3 subgrid has the digits 1-9.",
        "description": "It has diagonal symmetry, and needs a Skyscraper.",
        "skyscraper": 1,
        "satisfies_constraints": True,
        "kropki": {"white": [], "black": []},
        "prediction": 0.12345678901234568,
        "diagonal": False,
        "shape": [9, 9],
        "hint": "Look at r1c2, and then at r5c5.",
    }
    data = write([{"puzzle": A} | labels])
    (path := tmp_path / "boards").write_bytes(data.encode() if isinstance(data, str) else data)
    readings = []
    (block,) = read_sections(str(path), ReadOptions(), explain=readings.append)
    assert block.items == [A]
    listed = readings[0].choices["--ignore"].removesuffix(", 'kropki.white', 'kropki.black'")
    assert listed == f"skipped as labels: {', '.join(map(repr, labels))}"


def test_rows_of_other_widths_are_noticed_deep_in_a_long_table():
    rows = [f"{A},{SOLVED},1"] * 2000
    rows[1500:1502] = f"{A},{SOLVED},1,{B}", f"{SOLVED},1"
    rows[900] += ",,"
    found = read("\n".join(["puzzle,solution,rating", *rows]))
    assert len(found) == 2000
    assert [line for line, _, board in found if board != SOLVED] == [1502, 1503]


@EACH_TABLE
@pytest.mark.parametrize(
    "answer",
    [
        SOLVED[:54],
        "I cannot solve this one.",
        "r1c3=6, r1c4=4, r1c6=8",
        [[0, 2, 6], [0, 3, 4]],
        {f"row{index}": row for index, row in enumerate(rows_of(SOLVED), 1)},
        {"A1": 5, "A2": 3, "A3": 4},
    ],
)
def test_a_reference_is_not_judged_beside_an_answer_that_is_no_grid(write, answer):
    data = write([{"puzzle": A, "solution": SOLVED, "prediction": answer}])
    (error,) = errors_in(data)
    assert "--ignore prediction" in error
    assert items_in(data, ignore=("prediction",)) == [{"board": SOLVED, "puzzle": A}]


@EACH_TABLE
def test_a_chosen_column_is_not_judged_without_givens_that_another_may_hold(write):
    data = write([{"original": A, "solution": SOLVED, "guess": SOLVED}])
    assert items_in(data, column="guess") == [{"board": SOLVED, "puzzle": A}]
    data = write([{"original": A, "solution": SOLVED, "guess": SOLVED[::-1]}])
    assert "give --puzzle-column original to use them" in errors_in(data, column="guess")[0]
    assert items_in(data, column="original") == [A]
    data = write([{"prompt": f"Solve the sudoku {A} quickly", "guess": SOLVED}])
    assert "'prompt' may hold the givens" in errors_in(data, column="guess")[0]
    assert items_in(data, column="guess", puzzle_column="none") == [SOLVED]


@pytest.mark.parametrize("rules", [{}, {"box": [3, 3]}, {"anti_king": False}])
def test_ordinary_rules_do_not_account_for_a_variant(rules):
    (error,) = errors_in(json.dumps([{"puzzle": A, "variant": "killer", "rules": rules}]))
    assert "'variant' looks like a rule" in error


def test_the_values_of_each_box_are_no_map_of_regions():
    (error,) = errors_in(json.dumps([{"puzzle": A, "solution": SOLVED, "boxes": numbers(SOLVED)}]))
    assert "--ignore boxes" in error


@pytest.mark.parametrize("count", [1, 3000])
def test_a_variant_named_at_the_end_of_a_line_is_an_error(count):
    text = f"{A} hard\n" * count + f"{A} antiknight\n{A} skyscraper\n"
    (error,) = errors_in(text)
    assert "--ignore rest" in error
    assert errors_in(text, ignore=("rest",)) == []


@pytest.mark.parametrize("board", [A, "\n".join(rows_of(A))], ids=["line", "grid"])
@pytest.mark.parametrize("title", ["Killer Sudoku 12", "Sudoku X", "Anti-Knight sudoku", "Rules:"])
def test_a_title_that_names_a_variant_is_an_error_until_it_is_ignored(title, board):
    (error,) = errors_in(f"{title}\n{board}")
    assert "--ignore titles" in error
    assert items_in(f"{title}\n{board}", ignore=("titles",)) == [A]


@pytest.mark.parametrize("title", ["Daily Sudoku 12", "Sudoku 9 x 9", "Sudoku by Ann Knight"])
def test_an_ordinary_title_is_a_label(title):
    assert items_in(f"{title}\n{A}") == [A]

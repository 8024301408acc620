"""CSV with a board a row, and JSON."""

import json

import pytest

from sudokuq.errors import MalformedJob
from sudokuq.formats import ReadOptions
from tests.support.reading import SOLVED, A, B, C, blocks_in, boards_in, items_in, read, rows_of

TABLE = f"id,puzzle,solution,note\na,{A},{SOLVED},x\nb,{B},{SOLVED},y\n"


def by_cell(change):
    return "\n".join(",".join(map(change, line.split(","))) for line in TABLE.splitlines())


@pytest.mark.parametrize("name", ["boards.csv", "boards"])
@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        TABLE.replace(",", ";"),
        TABLE.replace(",", "\t"),
        TABLE.replace("puzzle,solution", "Question , ANSWER"),
        by_cell('"{}"'.format),
        by_cell(' "{}" '.format),
        by_cell(" {} ".format),
        by_cell(lambda cell: f'="{cell}"' if len(cell) == 81 else cell),
        TABLE.replace("\n", ",\n"),
        TABLE.replace("\n", "\n,,,\n\n"),
        TABLE.replace("\nb", "\n# a comment\nb"),
        TABLE.replace("\nb", "\nid,puzzle,solution,note\nb"),
        TABLE.replace(",x", ',"two\nlines, ""quoted"""'),
        TABLE.replace(A, '"' + "\n".join(rows_of(A)) + '"'),
        "Sudoku\nExported,2024-01-15\n,,,\n" + TABLE,
        "sep=,\n" + TABLE,
        TABLE.replace(",", " | ").replace("\na", "\n--- | --- | :-- | ---\na"),
        "# " + TABLE,
        "\n".join(",".join(line.split(",")[::-1]) for line in TABLE.splitlines()),
    ],
)
def test_a_table_gives_answers_checked_against_their_puzzles_however_it_is_saved(text, name):
    assert items_in(text, name) == [
        {"board": SOLVED, "puzzle": A, "ref": "a"},
        {"board": SOLVED, "puzzle": B, "ref": "b"},
    ]


@pytest.mark.parametrize("column", ["puzzle", " PUZZLE", "2"])
def test_a_column_of_puzzles_is_judged_alone(column):
    assert items_in(TABLE, column=column) == [{"board": A, "ref": "a"}, {"board": B, "ref": "b"}]


def test_the_only_column_of_boards_is_judged_whatever_its_name():
    assert read(f"id;Rätsel\n7;{A}\n8;{B}\n") == [(2, "7", A), (3, "8", B)]


@pytest.mark.parametrize("header", ["Rätsel,Lösung\n", "puzzle,quiz\n"])
def test_two_columns_of_boards_need_names_or_a_choice(header):
    text = f"{header}{A},{SOLVED}\n"
    with pytest.raises(MalformedJob, match="choose one, as with --column"):
        read(text)
    assert items_in(text, column="2") == [{"board": SOLVED, "puzzle": A}]


GUESSES = f"run,puzzle,solution,guess\n7,{A},{SOLVED},{B}\n"


@pytest.mark.parametrize(
    ("options", "item"),
    [
        ({"ignore": ("guess",)}, {"board": SOLVED, "puzzle": A}),
        ({"column": "guess"}, {"board": B, "puzzle": A}),
        ({"column": "solution"}, {"board": SOLVED, "puzzle": A}),
        ({"column": "guess", "puzzle_column": "none"}, B),
        ({"column": "4", "puzzle_column": "Solution"}, {"board": B, "puzzle": SOLVED}),
        (
            {"puzzle_column": "none", "ref_column": "run", "ignore": ("4",)},
            {"board": SOLVED, "ref": "7"},
        ),
    ],
)
def test_columns_can_be_named_and_a_board_keeps_the_givens_that_are_found(options, item):
    assert items_in(GUESSES, **options) == [item]


def test_only_a_column_of_boards_is_found_to_be_the_givens():
    assert items_in(f"question,answer\nSolve this,{SOLVED}", column="answer") == [SOLVED]
    some = f"puzzle,answer\n{A},{SOLVED}\n,{SOLVED}"
    assert items_in(some, column="answer") == [{"board": SOLVED, "puzzle": A}, SOLVED]
    with pytest.raises(MalformedJob, match="as with --puzzle-column puzzle"):
        items_in(f"puzzle,quiz,guess\n{A},{B},{SOLVED}", column="guess")


@pytest.mark.parametrize("header", ["input,output", "puzzle_text,Solution text", "clues,solved"])
def test_other_usual_names_tell_givens_from_answers(header):
    assert items_in(f"{header}\n{A},{SOLVED}") == [{"board": SOLVED, "puzzle": A}]


def test_kept_cells_go_with_valid_and_damaged_rows_alike():
    rows = [f"{n},{A[: 80 if n == 1500 else 81]},x{n}" for n in range(2000)]
    options = ReadOptions(keep=("Note", "1"))
    blocks = blocks_in("\n".join(["n,puzzle,note", *rows]), options, block_size=700)
    kept = [block.kept[index] for block in blocks for index in range(len(block.items))]
    assert kept == [(f"x{n}", str(n)) for n in range(2000)]
    with pytest.raises(MalformedJob, match="need columns, but this reads as a board a line"):
        read(A, options)


def test_qqwings_footer_is_no_row():
    footer = "2 puzzles generated in 0.0016 seconds."
    assert boards_in(f"Puzzle,Time,\n{A},0.4,\n{footer}") == boards_in(f"1 {A}\n{footer}") == [A]


def test_an_unknown_column_is_refused_with_the_known_ones():
    with pytest.raises(MalformedJob, match="'id', 'puzzle', 'solution', 'note'"):
        items_in(TABLE, column="grid")


def test_lines_and_refs_stay_right_across_a_long_table():
    rows = [f'{n},{A},"one\ntwo"' if n % 500 == 0 else f"{n},{A},x" for n in range(3000)]
    expected = [(2 + n + (n + 499) // 500, str(n), A) for n in range(3000)]
    assert read("\n".join(["id,puzzle,note", *rows])) == expected


@pytest.mark.parametrize(
    "value", [rows_of(A), list(A), [list(row) for row in rows_of(A)], {"board": A}, [A], [[*A]]]
)
def test_json_may_hold_one_board_in_any_notation(value):
    assert boards_in(json.dumps(value)) == boards_in(json.dumps(value, indent=2)) == [A]


def test_each_item_of_a_json_list_or_batch_has_its_own_line():
    items = [A, {"board": B, "ref": "b"}, C]
    assert read(json.dumps(items, indent=1)) == [(2, None, A), (3, "b", B), (7, None, C)]
    assert [line for line, _, _ in read(json.dumps({"boards": items}, indent=1))] == [3, 4, 8]


def test_jobs_share_a_section_while_their_fields_are_equal():
    jobs = [
        {"board": A},
        {"board": B, "ref": "b", "id": None},
        {"board": A, "budget": 5},
        {"board": B, "budget": 5},
        {"board": A, "id": "one"},
        {"board": A, "id": "one"},
        {"boards": [A, B, C], "ref": "all", "rules": {"diagonal": True}},
        {"board": C},
    ]
    blocks = blocks_in("\n".join(map(json.dumps, jobs)), block_size=2)
    assert [(block.lines, block.fields, block.is_batch) for block in blocks] == [
        ([1, 2], {}, False),
        ([3, 4], {"budget": 5}, False),
        ([5], {"id": "one"}, False),
        ([6], {"id": "one"}, False),
        ([7, 7, 7], {"ref": "all", "rules": {"diagonal": True}}, True),
        ([8], {}, False),
    ]


@pytest.mark.parametrize(
    ("line", "ref", "problem"),
    [
        ('{"board": "53..', None, "bad JSON"),
        ('{"board": "\\ud800"}', None, "bad JSON"),
        ("[" * 5000, None, "nested too deeply"),
        (f'{{"board": "{A}", "ref": "x", "chek": 1}}', "x", "unknown field 'chek'"),
        (f'{{"board": "{A}", "budget": true}}', None, "budget"),
        ('{"ref": "x"}', "x", "a job needs board"),
        ("null", None, "not null"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_first_line_of_json_affects_only_itself(line, ref, problem):
    first, second = read(f"{line}\n{json.dumps({'board': B})}\n")
    assert first[:2] == (1, ref)
    assert problem in first[2]
    assert second == (2, None, B)


def test_a_broken_json_document_is_refused_with_the_line():
    with pytest.raises(MalformedJob, match="bad JSON: trailing comma at line 4"):
        read(f'[\n"{A}",\n"{B}",\n]')


@pytest.mark.parametrize("name", ["boards.csv", "boards"])
@pytest.mark.parametrize("end", ["", "\n", "\n\n"])
def test_a_row_with_a_board_in_its_column_is_no_comment(name, end):
    assert read(f"id,puzzle\n# 1,{A}\n2,{B}{end}", name=name) == [(2, "# 1", A), (3, "2", B)]


def test_stray_quotes_swallow_no_row():
    text = f'id,puzzle,note\n1,{A},"hard\n2,{B},x\n3,{C},tall 5"\n4,{A},y'
    assert read(text) == [(2, "1", A), (3, "2", B), (4, "3", C), (5, "4", A)]
    assert read(f'note,puzzle\n"two\nlines",{A}\nx,{B}') == [(2, None, A), (4, None, B)]


@pytest.mark.parametrize("row", [f"{B},{SOLVED},2", f"b,{SOLVED},2"])
def test_a_short_row_puts_no_other_board_in_the_column(row):
    text = f"id,puzzle,solution,rating\na,{A},{SOLVED},1\n{row}\nc,{C},{SOLVED}"
    first, (line, ref, error), last = read(text, ReadOptions(column="puzzle"))
    assert (first, line, last) == ((2, "a", A), 3, (4, "c", C))
    assert ref != B
    assert "3 cells, not 4" in error


def test_two_rows_on_one_line_are_an_error_but_a_comma_in_a_note_is_not():
    first, second, third = boards_in(f"puzzle,note\n{A},2{B},3\n{B},hard, long\n{C},1")
    assert "line break" in first
    assert (second, third) == (B, C)
    assert "line break" in boards_in(f"puzzle,rating\n{A},2{B},3")[0]

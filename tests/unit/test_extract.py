"""`extract`: which grid is taken out of free text."""

import json
import random

import numpy as np
import pytest

from sudokuq import MalformedJob, validate, validate_many
from sudokuq.core.board import SYMBOLS
from tests.support.boards import PUZZLE, SMALL, SOLVED, as_text, solved_grid
from tests.support.replies import FORMS, MARKS, PLAIN_WRAPPERS, prose, rows_of, written

WRONG = SOLVED[:2] + "64" + SOLVED[4:]
SIZES = [4, 6, 8, 9, 9, 9, 9, 12, 16, 25]


def taken(text, **fields):
    """The grid that is judged, or None if the text is malformed."""
    (row,) = validate_many([text], extract=True, include=["board"], **fields)
    return None if row.error else as_text(cell for cells in row.board for cell in cells)


def spaced(board, rows=9):
    return FORMS["spaced"](rows_of(board, 9)[:rows])


def random_grid(size, rng):
    """A solved grid, or one with some cells changed or blank."""
    cells = solved_grid(size, rng)
    for cell in rng.sample(range(size * size), rng.choice([0, 0, 1, size])):
        cells[cell] = rng.randint(0, size)
    return as_text(cells)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("size", [4, 6, 9, 16, 25])
def test_each_form_is_read_with_or_without_a_puzzle(form, size):
    full = as_text(solved_grid(size, random.Random(size)))
    with_blanks = "".join("." if index % 3 == 1 else cell for index, cell in enumerate(full))
    for grid in full, with_blanks:
        text = (
            f"Here are all {size * size} cells:\n{FORMS[form](rows_of(grid, size))}\nThat is 1 way."
        )
        assert taken(text) == taken(text, puzzle="." * size**2) == grid


@pytest.mark.parametrize("seed", range(8))
def test_the_last_grid_is_taken_whether_it_is_right_or_wrong(seed):
    rng = random.Random(seed)
    for _ in range(150):
        size = rng.choice(SIZES)
        *decoys, last = (random_grid(size, rng) for _ in range(rng.randint(1, 3)))
        is_marked = rng.random() < 0.4
        parts = [written(rng, grid, size, PLAIN_WRAPPERS + MARKS * is_marked) for grid in decoys]
        parts.append(written(rng, last, size, MARKS if is_marked else PLAIN_WRAPPERS))
        if is_marked and rng.random() < 0.5:
            parts.append(written(rng, random_grid(size, rng), size))
        if rng.random() < 0.3:
            parts.append(f"<think>{written(rng, random_grid(size, rng), size, MARKS)}</think>")
        text = "".join(f"{prose(rng)}\n{part}\n" for part in parts) + prose(rng, rng.randrange(3))
        assert taken(text, puzzle=rng.choice([None, "." * size**2])) == last, text


@pytest.mark.parametrize("seed", range(8))
def test_a_grid_that_is_cut_short_is_never_completed(seed):
    rng = random.Random(seed)
    for _ in range(150):
        size = rng.choice(SIZES)
        grid = as_text(solved_grid(size, rng))
        cuts = [rng.choice([1, size, rng.randint(1, size * size - size)]) for _ in range(3)]
        parts = [written(rng, grid[:-cut], size, PLAIN_WRAPPERS + MARKS) for cut in cuts]
        text = "".join(f"{part}\n{prose(rng)}\n" for part in parts)
        assert taken(text, puzzle="." * size**2) is None, text


@pytest.mark.parametrize(
    ("text", "grid"),
    [
        (f"The answer is {SOLVED}.", SOLVED),
        (f"The puzzle is {PUZZLE}. It has 51 blanks.", PUZZLE),
        (f"Try 2 {SOLVED} (81 digits)", SOLVED),
        (f"{WRONG} no: {SOLVED}", SOLVED),
        (f"Solution: {spaced(SOLVED)}. 9 rows agree.", SOLVED),
        (FORMS["compact"](rows_of(SOLVED, 9)) + ".", SOLVED),
        (f"Use the digits 1 2 3 4 5 6 7 8 9\n{spaced(SOLVED)}", SOLVED),
        (f"1 2 3 4 5 6 7 8 9\n-----------------\n{spaced(SOLVED)}", SOLVED),
        (f"{spaced(WRONG)}\n\n{spaced(SOLVED)}", SOLVED),
        (f"{spaced(WRONG, 6)}\n\n{spaced(SOLVED)}", SOLVED),
        (f"{spaced(SOLVED)}\n\n{spaced(WRONG, 3)}", SOLVED),
        (spaced(SOLVED).replace("\n", "\r\n"), SOLVED),
        (json.dumps({"answer": spaced(SOLVED)}), SOLVED),
        (spaced(PUZZLE).replace(".", "x"), PUZZLE),
        (
            spaced(PUZZLE[:9] + "." * 9 + PUZZLE[18:]).replace(".", "-"),
            "53..7" + "." * 13 + PUZZLE[18:],
        ),
        (spaced(SOLVED) + "".join(f"\nColumn {n}: {WRONG[n::9]}" for n in range(9)), SOLVED),
        (f"{WRONG}</think>{SOLVED}", SOLVED),
        (f"{SOLVED}<think>or {WRONG}", SOLVED),
        (f"I will use <answer> tags. {WRONG} <answer>{SOLVED}", SOLVED),
        (rf"{spaced(SOLVED)}, so r1c1 is \boxed{{5}} and \boxed{{\text{{it is solved}}}}", SOLVED),
        (rf"\boxed{{\text{{{SOLVED}}}}} not {WRONG}", SOLVED),
        (f"{SOLVED}</think>I give up.", None),
        (f"<think>{SOLVED}", None),
        (f"{SOLVED} <answer>{spaced(WRONG, 6)}</answer>", None),
        (f"{spaced(SOLVED, 6)}<think>Hm.</think>{spaced(SOLVED, 3)}", None),
        (f"{spaced(SOLVED, 6)}\n\n{spaced(SOLVED, 3)}", None),
        (f"{spaced(SOLVED, 8)}\n1, 2, 3, 4, 5, 6, 7, 8, 9 are all used.", None),
        (f"It is {SOLVED[:80]}.", None),
        (f"It is {SOLVED[:79]} 81 cells", None),
        (f"It starts with {SOLVED[:36]}", None),
        (SOLVED + "1", None),
        ("", None),
    ],
)
def test_what_is_taken(text, grid):
    assert taken(text) == taken(text, puzzle=PUZZLE) == grid


def test_the_size_comes_from_the_puzzle_the_symbols_or_the_rules():
    text = f"First {SOLVED}, then {SMALL}, which is smaller."
    assert taken(text) == SMALL
    assert taken(text, puzzle=rows_of(PUZZLE, 9)) == taken(text, symbols=SYMBOLS[:9]) == SOLVED
    assert taken(text, rules={"box": [3, 3]}) == SOLVED
    assert taken("So:\nW X Y Z\nY Z W X\nX W Z Y\nZ Y X W", symbols="WXYZ") == SMALL


def test_a_last_grid_with_a_value_out_of_range_is_not_passed_over():
    with pytest.raises(MalformedJob, match="r4c4"):
        validate(f"{SMALL} or {SMALL[:-1]}5", puzzle="." * 16, extract=True)


def test_a_prompt_gives_its_puzzle_and_not_its_example():
    prompt = f"Think in <think> tags. Solve:\n{spaced(PUZZLE)}\nas in <answer>{WRONG}</answer>"
    assert validate(SOLVED, puzzle=prompt, extract=True).solved
    with pytest.raises(MalformedJob, match="puzzle has no whole grid") as raised:
        validate(SOLVED, puzzle="Solve it.", extract=True)
    assert raised.value.pointer == "/puzzle"


def test_a_chat_gives_the_last_message_of_each_role():
    chat = [
        {"role": "user", "content": f"Solve {'1' + '.' * 80}"},
        {"role": "assistant", "content": WRONG},
        {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": f"Now {PUZZLE}"}]},
        {"role": "assistant", "content": f"It is {SOLVED}"},
        {"role": "tool", "content": WRONG},
    ]
    assert validate(chat, puzzle=chat, extract=True).solved
    column = np.array([np.array(chat), None], object)[:1]  # As pandas reads it from Parquet.
    assert validate_many(column, column, extract=True).solved.all()
    assert taken([{"content": SOLVED}]) == SOLVED
    assert taken(chat[:1]) is taken([{"role": "assistant", "content": None}]) is None


def test_a_board_that_is_not_text_is_read_as_usual():
    boards = np.array([[*map(int, SOLVED)]])
    assert validate_many(boards, extract=True).solved.all()
    assert taken(rows_of(SOLVED, 9)) == SOLVED


HOSTILE = [
    "1",
    "1 ",
    "1\n",
    "1 2 3 4\n",
    "[",
    "[\n1,",
    "(",
    "<think>",
    "<answer>",
    "\\boxed{",
    "**",
    "|",
    "a",
    "Row 1: ",
    "-",
    "\\",
    " ",
]


@pytest.mark.parametrize("filler", HOSTILE)
def test_a_text_of_filler_has_no_grid(filler):
    assert taken(filler * (100_003 // len(filler)) + "7", puzzle=PUZZLE) is None


def test_past_the_limit_only_that_row_is_malformed():
    at_the_limit = SOLVED.rjust(2**20)
    items = [at_the_limit, {"board": "é" + at_the_limit[1:], "ref": "long"}, SOLVED]
    first, second, third = validate_many(items, extract=True)
    assert (first.solved, third.solved) == (True, True)
    assert (second.ref, second.error.message) == ("long", "board is over 1 MiB of text")


def test_a_reply_reads_the_same_after_others_of_its_shape():
    rng = random.Random(5)
    for name, form in FORMS.items():
        for _ in range(3):
            digits = "".join(rng.sample("123456789", 9))
            grid = PUZZLE.translate(str.maketrans("123456789", digits))
            taken = validate(f"Here:\n{form(rows_of(grid, 9))}", extract=True, include=["board"])
            assert taken.board == validate(grid, include=["board"]).board, name

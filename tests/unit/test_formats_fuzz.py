"""Seeded damage to files of every form. It may cause errors, but no crash and no silent loss."""

from random import Random

import pytest

from sudokuq.errors import MalformedJob
from tests.support.files import BINARY_FORMS, FORMS, MORE_FORMS, each
from tests.support.reading import SOLVED, boards_in

pytestmark = pytest.mark.slow

# No form or noise has a comment, which would hide a board on purpose.
TEXT_FORMS = FORMS | MORE_FORMS | {"labelled": each("0a1b2c3d4e5f {}  7.2 hard".format)}
ROUNDS = 40
NOISE = [
    *'\n\n,,;\t "[]{}:|-.0159xAé<>=+\0',
    "null",
    "puzzle",
    "N/A",
    "4.3E+78",
    "Level 2",
    "\ufeff",
]
JUNK_LINES = ["", "Hard ones", "12", "----", "a,b,c", '"', "{", "[Notes]", "<b>", "1 2 3", "x" * 70]


def some_boards(random):
    relabellings = [random.sample("123456789", 9) for _ in range(random.randint(2, 5))]
    return [
        "".join(random.choice([".", labels[int(cell) - 1]]) for cell in SOLVED)
        for labels in relabellings
    ]


def outcome(data):
    """The boards that were read, and whether there was an error."""
    try:
        found = boards_in(data)
    except MalformedJob:
        return [], True
    return found, any(text.startswith("error") for text in found)


def with_typos(text, random):
    for _ in range(random.randint(1, 3)):
        index = random.randrange(len(text))
        text = (
            text[:index] + random.choice(["", *NOISE]) + text[index + random.choice([0, 1, 1, 4]) :]
        )
    return text


def with_lines_moved(text, random):
    lines = text.split("\n")
    index = random.randrange(len(lines))
    lines[index : index + 2] = random.choice(
        [
            [random.choice(JUNK_LINES), *lines[index : index + 2]],
            [random.choice(["", " "]).join(lines[index : index + 2])],
            [lines[index][:30], lines[index][30:], *lines[index + 1 : index + 2]],
        ]
    )
    return "\n".join(lines)


@pytest.mark.parametrize("damage", [with_typos, with_lines_moved])
@pytest.mark.parametrize("form", TEXT_FORMS)
def test_each_planted_board_gets_a_row_or_there_is_an_error(form, damage):
    random = Random(f"{form} {damage.__name__}")
    for _ in range(ROUNDS):
        boards = some_boards(random)
        text = damage(TEXT_FORMS[form](boards), random)
        found, has_error = outcome(text)
        assert has_error or len(found) >= len(boards), text


@pytest.mark.parametrize("form", ["lines", "labelled", "counted", "csv", "tsv", "jsonl", "library"])
def test_damage_to_one_line_leaves_the_other_boards_judged(form):
    random = Random(form)
    for _ in range(ROUNDS):
        boards = some_boards(random) + some_boards(random)
        lines = TEXT_FORMS[form](boards).splitlines()
        index = random.randrange(1, len(boards))
        lines[-index] = with_typos(lines[-index], random)
        del boards[-index]
        found, _ = outcome("\n".join(lines))
        assert set(boards) <= set(found), lines[-index]


@pytest.mark.parametrize("form", BINARY_FORMS)
def test_a_damaged_binary_file_gives_rows_or_a_refusal(form):
    random = Random(form)
    intact = BINARY_FORMS[form](some_boards(random))
    for _ in range(ROUNDS):
        data = bytearray(intact)
        for _ in range(random.randint(1, 3)):
            data[random.randrange(len(data))] = random.randrange(256)
        found, has_error = outcome(data[: random.choice([None, None, random.randrange(len(data))])])
        assert found or has_error

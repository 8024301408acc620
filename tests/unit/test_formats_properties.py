"""Seeded properties of `check` on files of each form.

What could change a verdict is never skipped, a label changes none, and an error's flags help.
"""

import csv
import io
import json
import re
import shlex
from random import Random

import pytest

from tests.support.command import objects, sudokuq, word
from tests.support.files import FORMS, MORE_FORMS, arrow, numbers, opensudoku, parquet, xlsx
from tests.support.reading import SOLVED, rows_of

pytestmark = pytest.mark.slow

ROUNDS = 12
NAMES = ["result", "Model Output", "extra", "x2", "ANSWER_B", "notes"]
RULES = ["thermo", "Anti_Queen", "arrows", "kropki_dots", "is_windoku", "extra_constraints"]


def some_puzzles(random):
    """Pairs of a puzzle and its solution."""
    relabellings = [random.sample("123456789", 9) for _ in range(random.randint(1, 4))]
    solutions = ["".join(labels[int(cell) - 1] for cell in SOLVED) for labels in relabellings]
    return [("".join(random.choice([".", cell]) for cell in each), each) for each in solutions]


def a_grid(random):
    grid = "".join(random.choices("123456789", k=81))
    spellings = [grid, numbers(grid), " ".join(grid), f"My answer is {' / '.join(rows_of(grid))}!"]
    return random.choice(NAMES), random.choice(spellings)


def some_cells(random):
    cells = [divmod(index, 9) for index in random.sample(range(81), random.randint(2, 6))]
    spellings = [
        [[*cell] for cell in cells],
        [{"row": row, "col": column} for row, column in cells],
        [f"r{row + 1}c{column + 1}" for row, column in cells],
    ]
    return random.choice(NAMES), random.choice(spellings)


def a_rule(random):
    return random.choice(RULES), random.choice([True, "yes", 1])


def a_label(random):
    return random.choice(
        [
            ("rating", round(random.uniform(1, 11), 2)),
            ("author", random.choice(["Ann Lee", "bob", "Åsa"])),
            ("created", f"2024-{random.randint(10, 12)}-{random.randint(10, 28)}T10:11:12.123456Z"),
            ("hash", random.randbytes(16).hex()),
            ("count", random.randrange(10**6)),
            ("source", "https://puzzles.example/daily/17"),
            ("difficulty", random.choice(["easy", "very hard"])),
        ]
    )


def text(value):
    return value if isinstance(value, str) else json.dumps(value)


def records(pairs, part):
    return [{"puzzle": puzzle, "solution": solution, **part} for puzzle, solution in pairs]


def table(pairs, part):
    return [[*records(pairs, part)[0]], *([*pair, *map(text, part.values())] for pair in pairs)]


def columns(pairs, part):
    return {name: cells for name, *cells in zip(*table(pairs, part), strict=True)}


def delimited(rows, delimiter):
    csv.writer(file := io.StringIO(), delimiter=delimiter).writerows(rows)
    return file.getvalue()


def settings(part):
    return [f"{name}={text(value)}" for name, value in part.items()]


def below(write):
    """In these forms, a part is a line of its own under the boards."""
    return lambda pairs, part: "\n".join([write([puzzle for puzzle, _ in pairs]), *settings(part)])


def fpuzzles(pairs, part):
    squares = [[{"value": v, "given": True} if v else {} for v in r] for r in numbers(pairs[0][0])]
    return json.dumps({"size": 9, "grid": squares, **part})


def attributes(part):
    quoted = {
        name.replace(" ", "_"): text(value).replace('"', "&quot;") for name, value in part.items()
    }
    return "".join(f'{name}="{value}" ' for name, value in quoted.items())


# Each writes pairs of a puzzle and its solution, and a further part if there is one.
WRITERS = {
    "csv": lambda *file: delimited(table(*file), ","),
    "tsv": lambda *file: delimited(table(*file), "\t"),
    "parquet": lambda *file: parquet(columns(*file)),
    "arrow": lambda *file: arrow(columns(*file)),
    "xlsx": lambda *file: xlsx(table(*file)),
    "records": lambda *file: json.dumps(records(*file), indent=1),
    "json lines": lambda *file: "\n".join(map(json.dumps, records(*file))),
    "nested": lambda pairs, part: json.dumps(records(pairs, {"meta": part})),
    "wrapper": lambda pairs, part: json.dumps({"data": records(pairs, {}), **part}),
    "by column": lambda *file: json.dumps(columns(*file)),
    "job": lambda pairs, part: json.dumps({"board": pairs[0][1], "puzzle": pairs[0][0], **part}),
    "f-puzzles": fpuzzles,
    "pairs": lambda pairs, part: "\n".join(" ".join([*pair, *settings(part)]) for pair in pairs),
    "lines": lambda pairs, part: "\n".join(" ".join([p, *settings(part)]) for p, _ in pairs),
    "library": lambda pairs, part: "\n".join(
        f":0000:x:{p}:{''.join(settings(part))}" for p, _ in pairs
    ),
    "opensudoku": lambda pairs, part: opensudoku(p for p, _ in pairs).replace(
        "<game ", f"<game {attributes(part)}"
    ),
    **{name: below(FORMS[name]) for name in ("bare", "drawn", "sheet")},
    **{name: below(MORE_FORMS[name]) for name in ("a cell a line", "saved games")},
}
EACH_FORM = pytest.mark.parametrize("form", WRITERS)


@pytest.fixture
def check(tmp_path):
    """Return the verdicts on a file, the exit status, and the errors."""

    def run(data, *flags):
        (file := tmp_path / "boards").write_bytes(data.encode() if isinstance(data, str) else data)
        result = sudokuq("check", file, "--json", *flags)
        rows = objects(result)
        errors = [row["error"]["message"] for row in rows if "error" in row]
        return [*map(word, rows)], result.exit_code, errors + result.stderr.splitlines()

    return run


@EACH_FORM
@pytest.mark.parametrize("make_part", [a_grid, some_cells, a_rule])
def test_what_could_change_a_verdict_is_never_skipped(check, form, make_part):
    random = Random(f"{form} {make_part.__name__}")
    for _ in range(ROUNDS):
        pairs, part = some_puzzles(random), dict([make_part(random)])
        assert check(WRITERS[form](pairs, {}))[1] == 0
        assert check(WRITERS[form](pairs, part))[1] != 0, part


@EACH_FORM
def test_labels_change_no_verdict(check, form):
    random = Random(form)
    for _ in range(ROUNDS):
        pairs, labels = some_puzzles(random), dict(a_label(random) for _ in range(3))
        if random.random() < 0.3:
            pairs[0] = "11" + pairs[0][0][2:], "11" + pairs[0][1][2:]
        assert check(WRITERS[form](pairs, labels))[:2] == check(WRITERS[form](pairs, {}))[:2], (
            labels
        )


FLAG = r"--[a-z-]+[ =](?:'[^']+'|[^\s,;:)]+(?:,\S+)*)"
SUGGESTION = re.compile(rf"(?:give|or|as with) ({FLAG}(?: {FLAG})*)")


def follow_advice(check, data, flags=(), seen=()):
    """Paste each set of flags that the first error suggests. Return how many were followed."""
    _, status, errors = check(data, *flags)
    if status != 2:
        return 0
    assert errors[0] not in seen, flags
    assert len(seen) < 4, errors
    suggestions = SUGGESTION.findall(errors[0])
    more = [[*flags, *shlex.split(each)] for each in suggestions]
    return sum(1 + follow_advice(check, data, each, (*seen, errors[0])) for each in more)


@pytest.mark.parametrize("form", [*WRITERS][:16])
def test_the_flags_that_an_error_suggests_make_progress(check, form):
    random, followed = Random(form), 0
    for _ in range(ROUNDS):
        parts = dict(random.choice([a_grid, some_cells, a_rule])(random) for _ in range(2))
        followed += follow_advice(check, WRITERS[form](some_puzzles(random), parts))
    assert followed


@pytest.mark.parametrize("form", ["lines", "bare", "spaced bare", "csv", "json", "jsonl"])
def test_the_flags_for_other_symbols_make_a_board_readable(check, form):
    random = Random(form)
    write = FORMS.get(form) or (lambda boards: "\n".join(map(" ".join, rows_of(boards[0]))))
    for _ in range(ROUNDS):
        marks = random.choice("x?+·@") + random.choice(["123456789", "ABCDEFGHI", "abcdefghi"])
        data = write([some_puzzles(random)[0][0].translate(str.maketrans(".123456789", marks))])
        error = check(data)[2][0]
        assert (suggestion := SUGGESTION.search(error)), (marks, error)
        assert check(data, *shlex.split(suggestion[1]))[:2] == (["valid"], 0), marks

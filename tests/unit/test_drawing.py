"""Tests `draw`, and the reports that contain drawings."""

import json
import random
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from sudokuq import MalformedJob, draw, validate
from sudokuq.constraints import CONSTRAINT_TYPES
from sudokuq.models import Rules
from tests.support import gallery
from tests.support.boards import CLASHING, PUZZLE, SMALL, SOLVED
from tests.support.command import sudokuq

HTML = '</title></svg><img src=x onerror="alert(1)">&amp;'


def parts(svg, tag):
    return ElementTree.fromstring(svg).findall(f"{{*}}{tag}")


def texts(svg):
    """Return the text that is written in the middle of each cell, or beside the grid."""
    return {
        (float(each.get("y")) // 40, float(each.get("x")) // 40): each.text
        for each in parts(svg, "text")
    }


def shapes(svg):
    """Return everything that is drawn, without its colours."""
    return sorted(
        str((each.tag, each.text, [v for k, v in each.items() if k not in COLOURS]))
        for each in ElementTree.fromstring(svg)[2:]
    )


COLOURS = {"class", "fill", "stroke"}


def test_each_value_is_in_its_cell_in_the_jobs_alphabet():
    svg = draw("AB.. .... ..D. ....", symbols="ABCD")
    assert texts(svg) == {(0, 0): "A", (0, 1): "B", (2, 2): "D"}
    assert svg._repr_svg_() == svg


def test_givens_are_bold():
    values = parts(draw("12" + "." * 14, puzzle="1" + "." * 15), "text")
    assert [each.get("font-weight") for each in values] == ["600", None]


def test_the_cells_of_a_conflict_are_framed_and_explained():
    svg = draw(CLASHING)
    frames = [each for each in parts(svg, "rect") if each.get("class") == "fault-stroke"]
    cells = {(float(each.get("y")) // 40, float(each.get("x")) // 40) for each in frames}
    assert cells == {(0, 0), (0, 8), (7, 8)}
    assert "Row 1 repeats 5 at r1c1 and r1c9." in parts(svg, "desc")[0].text


def test_every_rule_and_answer_looks_different_from_every_other_without_colour():
    assert set(gallery.CONSTRAINTS) == set(CONSTRAINT_TYPES)
    assert set(Rules.model_fields) - set(gallery.RULES) == {"constraints", "no_blanks"}
    no_faults = validate(gallery.BOARD)
    drawn = [draw(gallery.BOARD, no_faults, rules=rules) for rules in gallery.RULES.values()]
    drawn += [*map(draw, [gallery.BOARD, PUZZLE, *gallery.ANSWERS.values()])]
    alike = len(drawn) - len({str(shapes(svg)) for svg in drawn})
    assert alike == 1  # The two dots, which are black and white.


def test_clues_stand_outside_the_grid_at_the_start_of_their_line():
    row = [[1, at] for at in (3, 2, 1, 0)]
    clues = [
        {"type": "sandwich", "cells": row, "sum": 5},
        {"type": "skyscraper", "cells": row, "count": 2},
        {"type": "little_killer", "cells": [[0, 2], [1, 3]], "sum": 7},
    ]
    written = texts(draw("." * 16, rules={"constraints": clues}))
    assert written.items() >= {(1, 4): "5", (1, 5): "2", (-1, 1): "7"}.items()


@pytest.mark.parametrize("kind", CONSTRAINT_TYPES)
def test_a_constraint_on_any_cells_is_drawn_within_the_picture(kind):
    rng, cells = random.Random(kind), [[row, column] for row in range(6) for column in range(6)]
    for _ in range(20):
        own = {"type": kind, **gallery.CONSTRAINTS[kind][0]}
        for field in own.keys() & {"cells", "circle"}:
            own[field] = rng.sample(cells, len(own[field]))
        svg = draw(gallery.BOARD, rules={"constraints": [own] * 4})
        left, top, width, height = map(int, ElementTree.fromstring(svg).get("viewBox").split())
        for each in parts(svg, "text"):
            assert left < float(each.get("x")) < left + width
            assert top < float(each.get("y")) < top + height


def test_a_ref_and_symbols_stay_text():
    svg = draw('<>&"' + "." * 12, symbols='<>&"', ref=HTML + "\0")
    assert parts(svg, "title")[0].text == HTML + "\\x00: valid"
    assert "".join(texts(svg).values()) == '<>&"'


def test_a_hint_does_not_give_the_solution_away():
    assert len(texts(draw(PUZZLE, check="solutions"))) > 81
    assert len(texts(draw(PUZZLE, include=["hint"]))) == 81 - PUZZLE.count(".") + 2


@pytest.mark.parametrize(
    ("job", "verdict", "cause"),
    [
        ({"boards": [SMALL]}, None, "one board"),
        ("12", None, "2 cells"),
        (SMALL, validate(CLASHING), "another board"),
        (PUZZLE, validate("11" + "." * 14), "another board"),
        (SMALL, validate(PUZZLE, check="solutions"), "another board"),
        (gallery.BOARD, validate(gallery.JOBS["thermo"]), "other rules"),
    ],
)
def test_what_cannot_be_drawn_is_refused(job, verdict, cause):
    with pytest.raises(MalformedJob, match=cause):
        draw(job, verdict)


def test_output_svg_is_the_same_drawing(tmp_path):
    job = gallery.JOBS["thermo"] | {"ref": "daily"}
    assert sudokuq("check", json.dumps(job), "--output", tmp_path / "board.SVG").exit_code == 1
    assert (tmp_path / "board.SVG").read_text("utf-8") == draw(job) + "\n"


def test_output_svg_refuses_many_boards_and_keeps_the_earlier_file(tmp_path):
    (path := tmp_path / "board.svg").write_text("earlier")
    result = sudokuq("check", PUZZLE, SOLVED, "--output", path)
    assert (result.exit_code, path.read_text()) == (2, "earlier")
    assert "write an .html file" in result.stderr


def test_output_svg_of_a_malformed_board_says_why(tmp_path):
    sudokuq("check", json.dumps({"board": "<" + PUZZLE[1:]}), "--output", tmp_path / "board.svg")
    (text,) = parts((tmp_path / "board.svg").read_text("utf-8"), "text")
    assert "r1c1: '<' is not a symbol" in text.text


class Parsed(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, _):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


def test_output_html_draws_the_problems_first_and_keeps_text_as_text(tmp_path):
    jobs = [{"board": SOLVED}, {"board": CLASHING, "ref": HTML}, {"board": ["<b>", *"1" * 15]}]
    (source := tmp_path / "<img src=x>.jsonl").write_text("\n".join(map(json.dumps, jobs)))
    sudokuq("check", source, "--output", tmp_path / "report.html")
    report = Parsed(tmp_path / "report.html")
    assert report.tags.count("svg") == 2
    assert not {"img", "b", "script", "link"} & {*report.tags}
    shown = ["3 boards: 1 valid, 1 invalid, 1 malformed", source.name, "'<b>'", HTML, "No problem"]
    assert sorted(shown, key=report.text.index) == shown


def test_output_html_numbers_the_boards_that_share_a_line(tmp_path):
    boards = json.dumps([{"board": SOLVED}, {"board": CLASHING}])
    sudokuq("check", "-", "--output", tmp_path / "report.html", stdin=boards)
    assert "Problemsboard 2" in Parsed(tmp_path / "report.html").text


def test_output_html_counts_what_it_does_not_draw(tmp_path):
    boards = f"{SMALL}\n{'1' * 2:.<16}\n" * 1_100
    sudokuq("check", "-", "--output", tmp_path / "report.html", stdin=boards)
    report = Parsed(tmp_path / "report.html")
    assert report.tags.count("svg") == 1_100
    assert "And 100 more" in report.text
    assert "And 1,000 more" in report.text

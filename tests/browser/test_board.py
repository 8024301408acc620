import json
import subprocess

import pytest
from lzstring import LZString
from playwright.sync_api import expect

from tests.support.boards import CLASHING, PUZZLE, SMALL
from tests.support.browser import alert, board_on, cell, paste, press, verdict
from tests.support.files import drawn

THERMO = {"size": 4, "grid": [[{}] * 4] * 4, "thermometer": [{"lines": [["R1C1", "R1C2"]]}]}


def test_conflicts_are_marked_and_explained_as_you_type(page):
    cell(page, "r1c1").click()
    page.keyboard.type("5 .5")
    expect(verdict(page)).to_contain_text("Row 1 repeats 5 at r1c1 and r1c4.")
    expect(page.locator("svg rect.fault-stroke")).to_have_count(2)
    expect(cell(page, "r1c4")).to_have_attribute("aria-invalid", "true")
    page.keyboard.press("Backspace")
    expect(verdict(page)).to_have_text("valid")
    expect(page.locator("svg rect.fault-stroke")).to_have_count(0)


def test_each_field_lies_over_its_cell_when_clues_stand_outside(page):
    sandwich = {"type": "sandwich", "sum": 5, "cells": [[2, at] for at in range(4)]}
    paste(page, json.dumps({"board": "1..1 .... .... ....", "rules": {"constraints": [sandwich]}}))
    expect(verdict(page)).to_contain_text("Row 1")
    centres = [
        (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        for each in (page.locator("svg rect.fault-stroke").last, cell(page, "r1c4"))
        if (box := each.bounding_box())
    ]
    assert centres[0] == pytest.approx(centres[1], abs=1)


def test_a_key_that_does_nothing_says_why(page):
    press(page, "Classic")
    cell(page, "r1c1").press_sequentially("7")
    expect(page.get_by_text("r1c1 is a given")).to_be_visible()
    page.keyboard.type("x")
    expect(page.get_by_text("x is not one of 1 2 3")).to_be_visible()
    assert board_on(page).startswith("2.")


def test_several_values_at_once_fill_several_cells(page):
    cell(page, "r1c1").click()
    page.keyboard.insert_text("53..7")
    assert board_on(page).startswith("53..7.")


def test_a_given_that_was_not_kept_can_be_put_back(page):
    paste(page, json.dumps({"board": "2" + "." * 15, "puzzle": "1" + "." * 15}))
    expect(verdict(page)).to_contain_text("was not kept")
    cell(page, "r1c1").press_sequentially("1")
    expect(verdict(page)).to_have_text("valid")


def test_a_paste_with_other_blanks_opens_the_field_for_them(page):
    paste(page, CLASHING.replace(".", "X"))
    expect(alert(page)).to_contain_text("“Marks for a blank” X")
    page.get_by_label("Marks for a blank").fill("X")
    press(page, "Try again")
    expect(verdict(page)).to_contain_text("Row 1 repeats 5")


def test_a_pasted_reply_is_sent_to_the_file_screen(page):
    paste(page, json.dumps({"puzzle": PUZZLE, "response": f"It is {CLASHING}, I think."}))
    expect(alert(page)).to_contain_text(
        "“Take grids out of text”, “Column of the boards” response,"
    )
    expect(alert(page)).to_contain_text("use the File screen")


def test_a_large_board_takes_letters_and_outlasts_a_reload(page):
    page.get_by_label("Size of a new board").select_option("16×16")
    press(page, "New board")
    cell(page, "r16c15").click()
    page.keyboard.type("gG")
    page.reload()
    expect(verdict(page)).to_contain_text("Row 16 repeats G at r16c15 and r16c16.")


def test_text_pasted_on_the_grid_replaces_the_board(page):
    page.get_by_label("Paste a board").fill(drawn(CLASHING))
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.press("ControlOrMeta+x")
    cell(page, "r5c5").press("ControlOrMeta+v")
    expect(verdict(page)).to_contain_text("Row 1 repeats 5")
    assert board_on(page) == CLASHING


def test_an_f_puzzles_link_brings_its_rules(page):
    paste(page, f"https://f-puzzles.com/?load={LZString.compressToBase64(json.dumps(THERMO))}")
    expect(page.locator(".cells input")).to_have_count(16)
    cell(page, "r1c1").click()
    page.keyboard.type("32")
    expect(verdict(page)).to_contain_text("The thermometer from r1c1 does not rise at r1c2.")


def test_text_that_is_no_board_leaves_the_board_alone(page):
    paste(page, f"{SMALL}\n{PUZZLE}")
    expect(page.get_by_text("the first of 2 boards")).to_be_visible()
    paste(page, PUZZLE[:80])
    expect(alert(page)).to_contain_text("80 cells")
    assert board_on(page) == SMALL


@pytest.mark.parametrize(
    ("example", "question", "answer"),
    [
        ("Classic", "Difficulty", "Difficulty: easy"),
        ("Classic", "Hint", "Hint, circled: "),
        ("Classic", "Symmetry", "kept by a half turn"),
        ("Classic", "Redundant givens", "could go, one at a time"),
        ("A player's slip", "Mistakes", "1 mistake, struck through: r3c7."),
        ("A setter's draft", "Ambiguous cells", "Solutions differ in 11 cells"),
        ("Thermometers", "Mistakes", "1 mistake, struck through: r1c2."),
        ("Killer", "Count solutions", "valid, exactly one solution"),
        ("Jigsaw", "Count solutions", "valid, exactly one solution"),
    ],
)
def test_a_worker_answers_a_question_about_an_example(page, example, question, answer):
    press(page, example)
    press(page, question)
    expect(verdict(page)).to_contain_text(answer)
    expect(page.locator("svg desc")).to_have_count(1)


def test_the_copied_curl_line_gives_the_same_answer(page):
    paste(page, json.dumps({"board": "'$.. ..'. $..` .`..", "symbols": "'$`\\"}))
    expect(cell(page, "r1c1")).to_have_value("'")
    press(page, "Count solutions")
    expect(verdict(page)).to_contain_text("exactly one solution")
    press(page, "Copy")
    expect(page.get_by_text("Copied.")).to_be_visible()
    page.get_by_label("Paste a board").press("ControlOrMeta+v")
    line = page.get_by_label("Paste a board").input_value()
    printed = subprocess.check_output(line, shell=True, env={"PATH": "/usr/bin:/bin"})
    assert json.loads(printed)["result"]["solution"][0] == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("path", "begin"),
    [
        ("**/v1/drawings", lambda page: press(page, "Thermometers")),
        ("**/v1/jobs/*/drawings", lambda page: press(page, "Count solutions")),
    ],
    ids=["a check", "a question"],
)
def test_a_slow_answer_never_overwrites_a_newer_one(page, path, begin):
    expect(verdict(page)).to_have_text("valid")
    held = []
    page.route(path, lambda route: held.append(route), times=1)
    begin(page)
    while not held:
        page.wait_for_timeout(20)
    cell(page, "r9c1").press_sequentially("7")
    cell(page, "r9c2").press_sequentially("7")
    expect(verdict(page)).to_contain_text("Row 9 repeats 7")
    shown = page.locator("main").inner_html()

    held[0].continue_()
    page.wait_for_timeout(500)
    assert page.locator("main").inner_html() == shown

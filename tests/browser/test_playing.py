"""Setting a puzzle and solving it: the two layers, their history, and help for the player."""

import json
import random

import pytest
from lzstring import LZString
from playwright.sync_api import expect

from tests.support.boards import HARD, PUZZLE, SOLVED
from tests.support.browser import (
    board_on,
    cell,
    choose_mode,
    only_in_chromium,
    paste,
    press,
    verdict,
)

SET, SOLVE = "Set the puzzle", "Solve it"


def load(page, puzzle):
    paste(page, puzzle)
    expect(page.get_by_label(SOLVE)).to_be_checked()
    expect(verdict(page)).to_have_text("valid")


def test_a_wrong_entry_is_a_mistake_and_never_becomes_a_given(page):
    load(page, PUZZLE)
    cell(page, "r1c3").press_sequentially("1")
    expect(verdict(page)).to_have_text("valid")
    expect(verdict(page).locator(".is-fine")).to_have_count(0)
    for _ in range(2):
        press(page, "Mistakes")
        expect(verdict(page)).to_contain_text("1 mistake, struck through: r1c3.")
        expect(verdict(page).locator(".is-problem")).to_have_text("1 mistake")
        choose_mode(page, SET)
        assert board_on(page) == PUZZLE
        choose_mode(page, SOLVE)
    press(page, "Count solutions")
    expect(verdict(page).locator(".is-problem")).to_have_text("1 mistake")


def test_the_givens_that_are_suggested_for_a_pasted_puzzle_make_it_unique(page):
    rows = [
        [{"value": each, "given": True} if each else {} for each in (1, 2, 3, 4)],
        *[[{}] * 4] * 3,
    ]
    link = LZString.compressToBase64(json.dumps({"size": 4, "grid": rows}))
    load(page, f"https://f-puzzles.com/?load={link}")
    press(page, "Ambiguous cells")
    press(page, "Add these givens")
    suggested = board_on(page)
    press(page, "Undo")
    choose_mode(page, SET)
    cell(page, "r1c1").click()
    page.keyboard.type(suggested)
    press(page, "Count solutions")
    expect(verdict(page)).to_contain_text("exactly one solution")


def test_backspace_erases_the_value_that_was_just_typed(page):
    cell(page, "r1c2").press_sequentially("7")
    cell(page, "r1c1").press_sequentially("3")
    page.keyboard.press("Backspace")
    assert board_on(page).startswith(".7.")


def test_backspace_takes_back_only_the_last_key(page):
    load(page, PUZZLE)
    cell(page, "r1c6").press_sequentially("8")
    for key in "1 ":  # One is refused by the given, and the other skips it.
        cell(page, "r1c5").press_sequentially(key)
        page.keyboard.press("Backspace")
    press(page, "Marks")
    cell(page, "r1c6").press_sequentially("2")
    page.keyboard.press("Backspace")
    cell(page, "r1c3").press_sequentially("124")
    page.keyboard.press("Backspace")
    expect(cell(page, "r1c3")).to_have_attribute("title", "Marks: 1 2")
    assert board_on(page).startswith("53..78")
    choose_mode(page, SET)
    cell(page, "r1c4").click()
    press(page, "6")
    page.keyboard.press("Backspace")
    assert board_on(page) == PUZZLE


def test_a_large_board_takes_values_of_two_digits(page):
    page.get_by_label("Size of a new board").select_option("16×16")
    press(page, "New board")
    cell(page, "r1c2").press_sequentially("5")
    cell(page, "r1c1").press_sequentially("10")
    cell(page, "r2c1").click()
    page.keyboard.type("161 2")
    assert board_on(page).startswith("A5" + "." * 14 + "G12.")
    choose_mode(page, SOLVE)
    cell(page, "r2c4").press_sequentially("7")
    cell(page, "r2c3").click()
    page.keyboard.type("12")  # Both digits are meant for the given.
    expect(cell(page, "r2c4")).to_have_value("7")


@pytest.mark.parametrize(
    "replace",
    [
        lambda page: press(page, "New board"),
        lambda page: press(page, "Killer"),
        lambda page: paste(page, HARD[0]),
    ],
    ids=["a new board", "an example", "a paste"],
)
def test_work_that_was_replaced_can_be_brought_back(page, replace):
    load(page, PUZZLE)
    cell(page, "r1c3").press_sequentially("4")
    replace(page)
    expect(page.get_by_text("Undo brings the last board back.")).to_be_visible()
    press(page, "Undo")
    assert board_on(page) == "534" + PUZZLE[3:]


def test_work_outlasts_its_tab(page):
    load(page, PUZZLE)
    (older := page.context.new_page()).goto(page.url)
    expect(verdict(older)).to_have_text("valid")
    page.bring_to_front()
    cell(page, "r1c3").press_sequentially("4")
    expect(cell(page, "r1c3")).to_have_value("4")
    again, address = page.context.new_page(), page.url
    page.close()
    choose_mode(older, SET)
    again.goto(address)
    expect(cell(again, "r1c3")).to_have_value("4")
    press(again, "Undo")
    assert board_on(again) == PUZZLE


def test_a_paste_shows_progress_and_outlasts_a_key(page):
    held = []
    page.route("**/v1/files/preview*", lambda route: held.append(route), times=1)
    paste(page, PUZZLE)
    expect(page.locator("#paste-note")).to_contain_text("Reading")
    cell(page, "r9c1").press_sequentially("7")
    while not held:
        page.wait_for_timeout(20)
    held[0].continue_()
    expect(cell(page, "r1c1")).to_have_value("5")
    press(page, "Undo")
    assert board_on(page) == "." * 72 + "7" + "." * 8


def test_difficulty_spoils_nothing_and_a_hint_is_placed_only_on_request(page):
    load(page, PUZZLE)
    values = page.locator("#grid svg text").count()
    for question, answer in ("Difficulty", "rated 1.2"), ("Ambiguous cells", "many solutions"):
        press(page, question)
        expect(verdict(page)).to_contain_text(answer)
        expect(page.locator("#grid svg text")).to_have_count(values)
    press(page, "Hint")
    expect(verdict(page)).to_contain_text("r1c6 is the only place left for 8")
    assert board_on(page) == PUZZLE
    press(page, "Place it")
    expect(cell(page, "r1c6")).to_have_value("8")


def test_the_solution_is_no_verdict_on_the_entries(page):
    load(page, PUZZLE)
    cell(page, "r1c3").press_sequentially("5")
    press(page, "Solution")
    expect(verdict(page)).to_contain_text("Your entries are kept.")
    expect(verdict(page).locator(".is-fine")).to_have_count(0)
    press(page, "Hide it")
    expect(verdict(page)).to_contain_text("Row 1 repeats 5")


@pytest.mark.parametrize(("first", "puzzle"), [(".", PUZZLE), ("1", SOLVED)])
def test_a_pasted_answer_that_lost_a_given_is_not_solved(page, first, puzzle):
    paste(page, json.dumps({"board": first + SOLVED[1:], "puzzle": puzzle}))
    expect(verdict(page)).to_contain_text("was not kept")
    cell(page, "r1c1").press_sequentially("5")
    expect(verdict(page)).to_have_text("solved")


def test_marks_are_typed_checked_and_filled_in(page):
    load(page, PUZZLE)
    press(page, "Marks")
    cell(page, "r1c3").click()
    page.keyboard.type("121")
    expect(cell(page, "r1c3")).to_have_attribute("title", "Marks: 2")
    press(page, "Mistakes")
    expect(verdict(page)).to_contain_text("The pencil marks lack the right value in r1c3.")
    press(page, "Candidates")
    press(page, "Use as my marks")
    expect(cell(page, "r1c3")).to_have_attribute("title", "Marks: 1 2 4")


def test_the_steps_are_shown_one_by_one(page):
    paste(page, json.dumps({"board": PUZZLE[:4] + SOLVED[4:], "puzzle": PUZZLE}))
    expect(cell(page, "r1c6")).to_have_value("8")
    press(page, "Steps")
    expect(verdict(page)).to_contain_text("step 1 of 2")
    press(page, "Next step")
    expect(verdict(page)).to_contain_text("step 2 of 2")
    press(page, "Previous step")
    expect(verdict(page)).to_contain_text("step 1 of 2")


@only_in_chromium
def test_a_phone_needs_only_taps_and_shows_the_verdict_with_the_board(visit, gateway):
    page = visit(gateway, viewport={"width": 360, "height": 740}, has_touch=True)

    def tap(*names):
        for name in names:
            page.get_by_role("button", name=name, exact=True).tap()

    page.get_by_label("Size of a new board").select_option("16×16")
    tap("New board")
    cell(page, "r1c1").tap()
    tap("G", "Blank", "G")
    expect(verdict(page)).to_contain_text("Row 1 repeats G at r1c1 and r1c3.")
    grid, said = page.locator("#grid").bounding_box(), verdict(page).bounding_box()
    assert 0 <= said["y"] - grid["y"] - grid["height"] < 40
    page.get_by_label(SOLVE).tap()
    cell(page, "r2c2").tap()
    tap("Marks", "3", "B")
    expect(cell(page, "r2c2")).to_have_attribute("title", "Marks: 3 B")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize("seed", range(2))
def test_a_random_walk_never_loses_a_given_or_an_entry(page, seed):
    """The model is a list of (givens, entries), with the position that undo and redo move."""
    rng, blank = random.Random(seed), "." * 81
    history, at = [(blank, blank)], 0

    def shown(mode):
        givens, entries = history[at]
        overlaid = (
            given if entry == "." else entry for given, entry in zip(givens, entries, strict=True)
        )
        return givens if mode == SET else "".join(overlaid)

    for _ in range(70):
        action = rng.choice(["type"] * 5 + ["paste", "Undo", "Undo", "Redo", "mode", "mode"])
        mode = SET if page.get_by_label(SET).is_checked() else SOLVE
        layers = [*history[at]]
        if action == "type":
            index, key = rng.randrange(18), rng.choice([*"123456789", "Delete"])
            cell(page, f"r{index // 9 + 1}c{index % 9 + 1}").press(key)
            value, layer = "." if key == "Delete" else key, int(mode == SOLVE)
            if layer and layers[0][index] != ".":  # Only an entry that covers a given can go.
                value = "." if value in (".", layers[0][index]) else layers[1][index]
            layers[layer] = layers[layer][:index] + value + layers[layer][index + 1 :]
        elif action == "paste":
            layers = ["".join(each if rng.random() < 0.4 else "." for each in SOLVED), blank]
            paste(page, layers[0])
            expect(page.locator("#paste-note")).to_be_empty()
        elif action == "mode":
            choose_mode(page, SET if mode == SOLVE else SOLVE)
        else:
            page.get_by_role("button", name=action, exact=True).press("Enter")
            at = min(max(at + (1 if action == "Redo" else -1), 0), len(history) - 1)
            layers = history[at]
        if tuple(layers) != history[at]:
            history, at = [*history[: at + 1], tuple(layers)], at + 1
        assert board_on(page) == shown(SET if page.get_by_label(SET).is_checked() else SOLVE)
    for mode in (SET, SOLVE):
        choose_mode(page, mode)
        assert board_on(page) == shown(mode)

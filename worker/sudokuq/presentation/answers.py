"""Presents the extra answers that a job asked for with `include`, such as mistakes or a hint.

`marks` says which cells to highlight, `sentences` puts one board's answers into words, and
`Summary` adds up the answers of many boards.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal, TypeAlias

from sudokuq.core.board import cell_name
from sudokuq.core.rules import Cell
from sudokuq.models import Verdict
from sudokuq.models.answers import LEVELS
from sudokuq.presentation.text import join_names, plural

# The reasons for which a cell can be highlighted. A "given" is one of a puzzle's starting values.
#   conflict   it breaks a rule
#   mistake    it differs from the puzzle's one solution
#   culprit    it is one of a set of givens that together leave no solution
#   ambiguous  it differs between the puzzle's solutions
#   redundant  it is a given without which the solution is still unique
#   hint       it is the cell to fill next
Mark: TypeAlias = Literal["conflict", "mistake", "culprit", "ambiguous", "redundant", "hint"]

_MAX_CELLS_IN_BRIEF = 6
_MAX_DUPLICATES_LISTED = 100
_MAX_LOCATIONS_LISTED = 20  # For one duplicated puzzle.
_BUDGET_ADVICE = "--budget can raise it as far as SUDOKUQ_SOLVER_BUDGET_MAX."
_APPLIES_TO = {
    "mistakes": "a puzzle with one solution",
    "score": "a board with a puzzle that has one solution, or that it solves",
    "ambiguity": "a puzzle with many solutions",
    "culprits": "a puzzle with no solution",
    "redundant": "a puzzle with one solution",
    "canonical": "a classic 9×9 puzzle",
    "difficulty": "a classic 9×9 puzzle with one solution",
    "hint": "a classic 9×9 puzzle with one solution, and a board with a blank and no mistake",
}


def marks(verdict: Verdict) -> dict[Cell, Mark]:
    """Return the mark of each cell that the verdict highlights."""
    # If a cell has several marks, the one that is later in this table wins.
    marked: dict[Mark, Sequence[Cell] | None] = {
        "redundant": verdict.redundant,
        "ambiguous": verdict.ambiguity.cells if verdict.ambiguity else None,
        "conflict": [cell for conflict in verdict.conflicts for cell in conflict.cells],
        "hint": [verdict.hint.cell] if verdict.hint else None,
        "mistake": verdict.mistakes,
        "culprit": verdict.culprits,
    }
    return {cell: mark for mark, cells in marked.items() for cell in cells or ()}


def solution_to_show(verdict: Verdict) -> list[list[int]] | None:
    """Return the solution to fill the blanks with, or None if none should be shown.

    It is withheld from a player who asked for a hint or for mistakes, since it would spoil the
    puzzle.
    """
    wants_help = {"hint", "mistakes"} & {*(verdict.model_extra or ())}
    return None if verdict.complete or wants_help else verdict.solution


def sentences(
    verdict: Verdict, symbols: str | None, legend: Mapping[Mark, str] | None = None
) -> Iterator[str]:
    """Yield a sentence or two for each extra answer in the verdict.

    `legend` says how each mark looks on the grid, such as {"hint": "circled"}, and is empty if no
    grid is shown. If it is None, the sentences are brief enough to share one line: they name only a
    few cells, and do not mention answers that do not apply.
    """
    in_full = legend is not None
    max_listed = None if in_full else _MAX_CELLS_IN_BRIEF

    def legend_note(mark: Mark) -> str:
        return f", {legend[mark]}" if legend else ""

    def cell_list(cells: Sequence[Cell], mark: Mark) -> str:
        return (
            f"{legend_note(mark)}: {join_names([cell_name(*cell) for cell in cells], max_listed)}."
        )

    if (cells := verdict.mistakes) is not None:
        yield (
            plural(len(cells), "mistake") + cell_list(cells, "mistake") if cells else "No mistakes."
        )
    if score := verdict.score:
        yield f"Of {plural(score.blanks, 'blank')}, {score.right} right and {score.wrong} wrong."
    if ambiguity := verdict.ambiguity:
        where = cell_list(ambiguity.cells, "ambiguous")
        yield f"Solutions differ in {len(ambiguity.cells)} cells{where}"
        givens = [given.with_symbols(symbols) for given in ambiguity.repair]
        yield f"To leave just one, give {join_names(givens, max_listed)}."
    if (cells := verdict.culprits) is not None:
        yield (
            f"Givens that cannot all stand{cell_list(cells, 'culprit')}"
            if cells
            else "The rules alone have no solution."
        )
    if (cells := verdict.redundant) is not None:
        count_text = f"{plural(len(cells), 'given')} could go, one at a time"
        yield count_text + cell_list(cells, "redundant") if cells else "Every given is needed."
    if verdict.canonical:
        yield f"Canonical form: {verdict.canonical}"
    if difficulty := verdict.difficulty:
        name, is_wing, _ = difficulty.technique.partition("_wing")
        technique = f"{name.upper()}-wing" if is_wing else name.replace("_", " ")
        yield f"Difficulty: {difficulty.level} ({technique})."
    if verdict.hint:
        yield f"Hint{legend_note('hint')}: {verdict.hint.with_symbols(symbols)}"
    if verdict.unanswered:
        yield f"The budget ran out before {join_names(verdict.unanswered)}. {_BUDGET_ADVICE}"
    if in_full:
        for name, answer in (verdict.model_extra or {}).items():
            if answer is None and name not in (verdict.unanswered or ()):
                yield f"({name} applies only to {_APPLIES_TO[name]})"


class Summary:
    """Adds up the extra answers of many boards, and finds the puzzles that occur more than once."""

    def __init__(self) -> None:
        self._counts = Counter[str]()
        # Where a puzzle was first seen, and where it was seen again. The key is its canonical form,
        # a string that stays the same if the puzzle is, say, rotated or has its digits swapped.
        self._first_seen: dict[str, str] = {}
        self._duplicates: dict[str, list[str]] = defaultdict(list)

    def add(self, included: dict[str, list[Any]], locate: Callable[[int], str]) -> None:
        """Count the answers of some rows, given as `Results.included`.

        `locate` turns a row's position into text that tells a person where the board came from.
        """
        self._counts.update(each["level"] for each in included.get("difficulty", ()) if each)
        for name in included.keys() & {"mistakes", "redundant", "unanswered"}:
            self._counts[name] += sum(map(bool, included[name]))
        for score in filter(None, included.get("score", ())):
            self._counts.update(score, scored=1)
        for position, form in enumerate(included.get("canonical", ())):
            if form in self._first_seen:
                self._duplicates[form].append(locate(position))
            elif form:
                self._first_seen[form] = locate(position)

    def lines(self) -> Iterator[str]:
        """Yield the lines of the summary."""
        counts = self._counts
        if levels := [f"{counts[level]:,} {level}" for level in LEVELS if counts[level]]:
            yield f"difficulty: {', '.join(levels)}"
        for name, what in ("mistakes", "mistakes"), ("redundant", "redundant givens"):
            if name in counts:
                yield f"with {what}: {plural(counts[name], 'board')}"
        if counts["scored"]:
            yield (
                f"of {plural(counts['blanks'], 'blank')} in {plural(counts['scored'], 'board')}: "
                f"{counts['right']:,} right, {counts['wrong']:,} wrong"
            )
        if counts["unanswered"]:
            yield f"the budget ran out before some answers: {plural(counts['unanswered'], 'board')}"
        for form in [*self._duplicates][:_MAX_DUPLICATES_LISTED]:
            locations = [self._first_seen[form], *self._duplicates[form]]
            yield f"the same puzzle: {join_names(locations, _MAX_LOCATIONS_LISTED)}"
        if (unlisted := len(self._duplicates) - _MAX_DUPLICATES_LISTED) > 0:
            yield f"... and {unlisted:,} more: --output has their forms"
        if self._first_seen and not self._duplicates:
            yield "no puzzle comes twice"

"""The answers of `--include` for a person: in words, as marks on the grid, and summed up."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal, TypeAlias

from sudokuq.core.board import cell_name
from sudokuq.core.rules import Cell
from sudokuq.models import Verdict
from sudokuq.models.answers import LEVELS
from sudokuq.presentation.text import listed, plural

Mark: TypeAlias = Literal["conflict", "mistake", "culprit", "ambiguous", "redundant", "hint"]

_CELLS_IN_A_LINE = 6
_REPEATS_LISTED = 100
_MORE_BUDGET = "--budget can raise it as far as SUDOKUQ_SOLVER_BUDGET_MAX."
_NEEDS = {
    "mistakes": "a puzzle with one solution",
    "ambiguity": "a puzzle with many solutions",
    "culprits": "a puzzle with no solution",
    "redundant": "a puzzle with one solution",
    "canonical": "a classic 9×9 puzzle",
    "difficulty": "a classic 9×9 puzzle with one solution",
    "hint": "a classic 9×9 puzzle with one solution, and a board with a blank and no mistake",
}


def marks(verdict: Verdict) -> dict[Cell, Mark]:
    """Where a cell has several, the later one here wins."""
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
    """It would spoil the puzzle for a player who asked only for help."""
    wants_help = {"hint", "mistakes"} & {*(verdict.model_extra or ())}
    return None if verdict.complete or wants_help else verdict.solution


def sentences(
    verdict: Verdict, symbols: str | None, legend: Mapping[Mark, str] | None = None
) -> Iterator[str]:
    """`legend` says how each mark looks. With none, they stand in a line and name few cells."""
    in_full = legend is not None
    most = None if in_full else _CELLS_IN_A_LINE

    def shown(mark: Mark) -> str:
        return f", {legend[mark]}" if legend else ""

    def named(cells: Sequence[Cell], mark: Mark) -> str:
        return f"{shown(mark)}: {listed([cell_name(*cell) for cell in cells], most)}."

    if (cells := verdict.mistakes) is not None:
        yield plural(len(cells), "mistake") + named(cells, "mistake") if cells else "No mistakes."
    if ambiguity := verdict.ambiguity:
        where = named(ambiguity.cells, "ambiguous")
        yield f"Solutions differ in {len(ambiguity.cells)} cells{where}"
        givens = [given.spelt(symbols) for given in ambiguity.repair]
        yield f"To leave just one, give {listed(givens, most)}."
    if (cells := verdict.culprits) is not None:
        yield (
            f"Givens that cannot all stand{named(cells, 'culprit')}"
            if cells
            else "The rules alone have no solution."
        )
    if (cells := verdict.redundant) is not None:
        spare = f"{plural(len(cells), 'given')} could go, one at a time"
        yield spare + named(cells, "redundant") if cells else "Every given is needed."
    if verdict.canonical:
        yield f"Canonical form: {verdict.canonical}"
    if difficulty := verdict.difficulty:
        name, is_wing, _ = difficulty.technique.partition("_wing")
        technique = f"{name.upper()}-wing" if is_wing else name.replace("_", " ")
        yield f"Difficulty: {difficulty.level} ({technique})."
    if verdict.hint:
        yield f"Hint{shown('hint')}: {verdict.hint.spelt(symbols)}"
    if verdict.unanswered:
        yield f"The budget ran out before {listed(verdict.unanswered)}. {_MORE_BUDGET}"
    for name, answer in (verdict.model_extra or {}).items() if in_full else ():
        if answer is None and name not in (verdict.unanswered or ()):
            yield f"({name} applies only to {_NEEDS[name]})"


class Summary:
    """Counts of answers, and the puzzles that came more than once."""

    def __init__(self) -> None:
        self._counts = Counter[str]()
        self._first: dict[str, str] = {}
        self._again: dict[str, list[str]] = defaultdict(list)

    def add(self, included: dict[str, list[Any]], locate: Callable[[int], str]) -> None:
        """`included` is as in Results, and `locate` says where a row of it is from."""
        self._counts.update(each["level"] for each in included.get("difficulty", ()) if each)
        for name in included.keys() & {"mistakes", "redundant", "unanswered"}:
            self._counts[name] += sum(map(bool, included[name]))
        for position, form in enumerate(included.get("canonical", ())):
            if form in self._first:
                self._again[form].append(locate(position))
            elif form:
                self._first[form] = locate(position)

    def lines(self) -> Iterator[str]:
        counts = self._counts
        if levels := [f"{counts[level]:,} {level}" for level in LEVELS if counts[level]]:
            yield f"difficulty: {', '.join(levels)}"
        for name, what in ("mistakes", "mistakes"), ("redundant", "redundant givens"):
            if name in counts:
                yield f"with {what}: {plural(counts[name], 'board')}"
        if counts["unanswered"]:
            yield f"the budget ran out before some answers: {plural(counts['unanswered'], 'board')}"
        for form in [*self._again][:_REPEATS_LISTED]:
            yield f"the same puzzle: {listed([self._first[form], *self._again[form]], 20)}"
        if len(self._again) > _REPEATS_LISTED:
            yield f"... and {len(self._again) - _REPEATS_LISTED:,} more: --output has their forms"
        if self._first and not self._again:
            yield "no puzzle comes twice"

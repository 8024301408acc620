"""Presents the extra answers that a job asked for with `include`, such as mistakes or a hint.

`marks` says which cells to highlight, and `sentences` puts one board's answers into words.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Literal, TypeAlias

from sudokuq.constraints.candidates import Candidates
from sudokuq.core.board import SYMBOLS, cell_name
from sudokuq.core.marks import Marks
from sudokuq.core.rules import Cell
from sudokuq.core.techniques.catalog import MAX_SIZE, TECHNIQUE_NAMES, applies_to
from sudokuq.models import Verdict
from sudokuq.models.answers import Hint, Step, Symmetry
from sudokuq.models.job import Case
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
_BUDGET_ADVICE = "--budget can raise it as far as SUDOKUQ_SOLVER_BUDGET_MAX."
_SYMMETRIES: dict[Symmetry, str] = {
    "rotate_180": "a half turn",
    "rotate_90": "a quarter turn",
    "mirror_left_right": "mirroring left to right",
    "mirror_top_bottom": "mirroring top to bottom",
    "mirror_diagonal": "mirroring in the main diagonal",
    "mirror_anti_diagonal": "mirroring in the anti-diagonal",
}
_APPLIES_TO = {
    "mistakes": "a puzzle with one solution",
    "score": "a board with a puzzle that has one solution, or that it solves",
    "ambiguity": "a puzzle with many solutions",
    "culprits": "a puzzle with no solution",
    "redundant": "a puzzle with one solution",
    "wrong_marks": "a puzzle with one solution",
    "canonical": "a classic 9×9 puzzle",  # Only in a verdict that an earlier release stored.
    "difficulty": "puzzles up to 16×16, with no sums or constraints",
    "hint": "unsolved boards up to 16×16, with no mistake, sums or constraints",
    "steps": "boards up to 16×16, with no mistake, sums or constraints",
}
_BY_TECHNIQUES = {"difficulty", "hint", "steps"}
_FOR_PLAYERS = {"hint", "steps", "mistakes", "wrong_marks", "candidates"}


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

    It is withheld from a player who asked for help, since it would spoil the puzzle.
    """
    wants_help = _FOR_PLAYERS & {*(verdict.model_extra or ())}
    return None if verdict.complete or wants_help else verdict.solution


def sentences(
    verdict: Verdict,
    case: Case | None,
    legend: Mapping[Mark, str] | None = None,
    unexplained: Collection[str] = (),
) -> Iterator[str]:
    """Yield a sentence or two for each extra answer in the verdict.

    `legend` says how each mark looks on the grid, such as {"hint": "circled"}, and is empty if no
    grid is shown. If it is None, the sentences are brief enough to share one line: they name only a
    few cells, list no steps, and mention few of the answers that do not apply. Nor is that said of
    the `unexplained` answers.
    """
    in_full, symbols = legend is not None, case.symbols if case else None
    max_listed = None if in_full else _MAX_CELLS_IN_BRIEF

    def legend_note(mark: Mark) -> str:
        return f", {legend[mark]}" if legend else ""

    def cell_list(cells: Sequence[Cell], mark: Mark) -> str:
        return (
            f"{legend_note(mark)}: {join_names([cell_name(*cell) for cell in cells], max_listed)}."
        )

    if verdict.candidates is not None:
        listed = candidates_text(verdict.candidates, symbols)
        count = sum(len(values) for row in verdict.candidates for values in row)
        yield f"Candidates: {listed}" if in_full and listed else f"{plural(count, 'candidate')}."
    if (cells := verdict.mistakes) is not None:
        yield (
            plural(len(cells), "mistake") + cell_list(cells, "mistake") if cells else "No mistakes."
        )
    if (cells := verdict.wrong_marks) is not None:
        names = join_names([cell_name(*cell) for cell in cells], max_listed) if cells else ""
        all_clear = "No pencil marks to check." if case and not case.marks else "No wrong marks."
        yield f"The pencil marks lack the right value in {names}." if cells else all_clear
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
    if (symmetry := verdict.symmetry) is not None:
        moves = [_SYMMETRIES[name] for name in symmetry]
        yield f"The givens' pattern is kept by {join_names(moves)}." if moves else "No symmetry."
    if difficulty := verdict.difficulty:
        rating = "" if difficulty.rating is None else f", rated {difficulty.rating}"
        yield f"Difficulty: {difficulty.level} ({TECHNIQUE_NAMES[difficulty.technique]}){rating}."
    if verdict.hint:
        yield from _hint_sentences(verdict.hint, symbols, legend_note("hint"), in_full)
    if (steps := verdict.steps) is not None:
        yield f"{plural(len(steps), 'step')} to the solution{':' if in_full and steps else '.'}"
        yield from _numbered(steps if in_full else (), symbols)
    if verdict.unanswered:
        yield f"The budget ran out before {join_names(verdict.unanswered)}. {_BUDGET_ADVICE}"
    for name, answer in (verdict.model_extra or {}).items():
        is_missed = in_full or (name in _BY_TECHNIQUES and verdict.solutions == "one")
        if answer is None and is_missed and name not in {*(verdict.unanswered or ()), *unexplained}:
            yield _why_not(name, verdict, case)


def _hint_sentences(hint: Hint, symbols: str | None, note: str, in_full: bool) -> Iterator[str]:
    if len(hint.steps) < 2:
        yield f"Hint{note}: {hint.with_symbols(symbols)}"
        return
    placement = hint.steps[-1].place[0].with_symbols(symbols)
    technique = TECHNIQUE_NAMES[hint.technique]
    yield f"Hint{note}: {placement}, in {len(hint.steps)} steps ({technique})."
    yield from _numbered(hint.steps if in_full else (), symbols)


def _numbered(steps: Sequence[Step], symbols: str | None) -> Iterator[str]:
    return (f"{number}. {step.with_symbols(symbols)}" for number, step in enumerate(steps, 1))


def candidates_text(candidates: Marks, symbols: str | None) -> str:
    """Return text such as "r1c3=124 r1c4=26", which leaves out the cells with none."""
    return " ".join(
        f"{cell_name(row, column)}={''.join((symbols or SYMBOLS)[value - 1] for value in values)}"
        for row, cells in enumerate(candidates)
        for column, values in enumerate(cells)
        if values
    )


def _why_not(name: str, verdict: Verdict, case: Case | None) -> str:
    """Say why an answer does not apply, as far as the verdict and the board show that."""
    if name in _BY_TECHNIQUES and case and case.rules.size > MAX_SIZE:
        cause = "boards up to 16×16"
    elif name in _BY_TECHNIQUES and case and not applies_to(case.rules):
        cause = "rules with no sums or constraints"
        if any(isinstance(each, Candidates) for each in case.rules.constraints):
            cause += ", and a grid of candidates is a constraint"
    elif name in _BY_TECHNIQUES and case and verdict.solutions == "one":
        cause = "a board with a blank" if verdict.solved else "a board with no mistake"
    elif name in _BY_TECHNIQUES and verdict.solutions != "one":
        cause = "a puzzle with one solution"
    else:
        cause = _APPLIES_TO[name]
    return f"No answer for {name}, which applies only to {cause}."

"""Verify that the rules imported from an f-puzzles document are all that its puzzle needs."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

from pydantic_core import from_json, to_json

from sudokuq.core.board import cell_name, parse_boards, to_rows
from sudokuq.errors import MalformedJob
from sudokuq.formats.names import flag_with
from sudokuq.judge import validate
from sudokuq.models import Verdict

_PROBLEMS = {"none": "has no solution", "many": "has many solutions"}


def check_solution(fields: dict[str, Any], solution: Any) -> list[list[int]]:
    """Return the setter's solution as rows. Raises MalformedJob if it breaks the imported rules."""
    if isinstance(solution, str) and "," in solution:
        solution = solution.split(",")
    # A setter may leave cells open, with a question mark.
    if isinstance(solution, str | list):
        solution = [0 if cell == "?" else cell for cell in solution if cell != " "]
    try:
        rows = to_rows(parse_boards(solution)[0])
        if len(rows) != len(fields["puzzle"]):
            raise MalformedJob(f"it is {len(rows)}×{len(rows)}, and the grid is not")
        givens = [
            [given if value else 0 for given, value in zip(*pair, strict=True)]
            for pair in zip(fields["puzzle"], rows, strict=True)
        ]
        verdict = _verdict(to_json({"board": rows, "puzzle": givens, "rules": fields["rules"]}))
    except MalformedJob as error:
        raise MalformedJob(f"its solution cannot be read: {error}", "/solution") from None
    for conflict in verdict.conflicts:
        cells = " ".join(cell_name(*cell) for cell in conflict.cells[:4])
        raise MalformedJob(
            f"its solution breaks the rule {conflict.rule!r} at {cells}, so either that is wrong, "
            "or the puzzle changes the rules in a way that sudokuq lacks",
            "/solution",
        )
    return rows


def check_no_rule_is_missing(
    possible_rules: Sequence[str], fields: dict[str, Any], solution: list[list[int]] | None
) -> None:
    """Raise MalformedJob unless the imported rules alone give the puzzle exactly one solution.

    It must also be the setter's `solution`, if there is one. `possible_rules` names the keys that
    may draw or describe a further rule. If the check passes, no such rule can change which board
    solves the puzzle.
    """
    job = {"board": fields["puzzle"], "rules": fields["rules"], "check": "solutions"}
    verdict = _verdict(to_json(job))
    if verdict.solution is None:
        problem = _PROBLEMS.get(verdict.solutions or "", "could not be solved within the budget")
    elif solution and not _agree(solution, verdict.solution):
        problem = "has another solution than the document's"
    else:
        return
    names = ", ".join(repr(name[:60]) for name in possible_rules[:10])
    flag = flag_with("--ignore", ",".join(possible_rules[:10]))
    raise MalformedJob(
        f"{names} may hold a rule that is only drawn or described, and without it the puzzle "
        f"{problem}: give {flag} to judge it without"
    )


def _agree(given: list[list[int]], found: list[list[int]]) -> bool:
    """Whether the setter's solution, which may have blanks, matches the one that was found."""
    pairs = zip(chain(*given), chain(*found), strict=True)
    return all(value in (0, other) for value, other in pairs)


@lru_cache(maxsize=16)
def _verdict(job: bytes) -> Verdict:
    """Judge a job given as JSON.

    The result is cached because a file of players' boards has the same link on many lines.
    """
    return validate(from_json(job))

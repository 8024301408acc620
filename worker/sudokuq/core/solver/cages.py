"""Cage sums as clauses.

A cage repeats no value, so its sum depends only on which values it uses, not on where they
stand. Both encodings therefore read n variables, one a value, however many cells the cage has.
"""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import TypeAlias

from sudokuq.core.rules import CageSum
from sudokuq.core.solver.formula import Formula

# Shared equally among a rule set's cages. This is what bounds the time and memory of encoding.
_MAX_STATES = 30_000

_State: TypeAlias = tuple[int, int]
"""How many values are still to be picked, and what they must add up to."""


def encode_sums(formula: Formula, cages: Sequence[CageSum]) -> Iterator[None]:
    """Use a decision diagram, which prunes well, or where that is too large a compact adder."""
    for cage in cages:
        used = _used_values(formula, cage.cells)
        layers = _layers(formula.size, (len(cage.cells), cage.total), _MAX_STATES // len(cages))
        if layers is None:
            _add_up(formula, used, cage.total)
        else:
            _walk(formula, used, layers)
        yield


def _used_values(formula: Formula, cells: Sequence[int]) -> dict[int, int]:
    """For each value, largest first, a variable that is true when one of the cells holds it."""
    used = {value: formula.new_variable() for value in range(formula.size, 0, -1)}
    for value, variable in used.items():
        formula.exactly(1, [-variable, *formula.holds(cells, value)])
    formula.exactly(len(cells), [*used.values()])
    return used


def _reachable(state: _State, largest: int) -> bool:
    """Distinct values from 1 to `largest` make every sum between their least and greatest."""
    count, total = state
    least = count * (count + 1) // 2
    return 0 <= count <= largest and least <= total <= least + count * (largest - count)


def _layers(size: int, start: _State, limit: int) -> list[list[_State]] | None:
    """The live states before each value is taken or passed over, largest first, and after all."""
    layers = [[start] if _reachable(start, size) else []]
    for value in range(size, 0, -1):
        taken = [(count - 1, total - value) for count, total in layers[-1]]
        layers.append([state for state in {*layers[-1], *taken} if _reachable(state, value - 1)])
        limit -= len(layers[-1])
        if limit < 0:
            return None
    return layers


def _walk(formula: Formula, used: dict[int, int], layers: list[list[_State]]) -> None:
    """The used values must trace a path through the layers. A true state is on that path."""
    here = {state: formula.new_variable() for state in layers[0]}
    formula.any_of(*here.values())
    for (value, is_used), layer in zip(used.items(), layers[1:], strict=True):
        below = {state: formula.new_variable() for state in layer}
        parents = defaultdict(list)
        allowing: dict[int, list[int]] = {is_used: [], -is_used: []}
        for (count, total), node in here.items():
            children = []
            for choice, state in (is_used, (count - 1, total - value)), (-is_used, (count, total)):
                if child := below.get(state):
                    formula.any_of(-node, -choice, child)
                    children.append(child)
                    parents[child].append(node)
                    allowing[choice].append(node)
                else:
                    formula.any_of(-node, -choice)
            formula.any_of(-node, *children)
        # These follow from the rest, but let propagation drop a value that no path allows.
        for child, nodes in parents.items():
            formula.any_of(-child, *nodes)
        for choice, nodes in allowing.items():
            formula.any_of(-choice, *nodes)
        if len(below) > 1:
            formula.at_most(1, [*below.values()])
        here = below


def _add_up(formula: Formula, used: dict[int, int], total: int) -> None:
    """Add the used values in binary, a column of bits at a time."""
    carries: list[int] = []
    for place in range(sum(used).bit_length()):
        column = deque([is_used for value, is_used in used.items() if value >> place & 1] + carries)
        carries = []
        while len(column) > 1:
            digit, carry = _adder(formula, [column.popleft() for _ in range(min(len(column), 3))])
            column.append(digit)
            carries.append(carry)
        if total >> place & 1:
            formula.any_of(*column)
        elif column:
            formula.any_of(-column[0])
    for carry in carries:
        formula.any_of(-carry)


def _adder(formula: Formula, bits: list[int]) -> tuple[int, int]:
    """The low and high bit of the sum of two or three bits."""
    digit, carry = formula.new_variable(), formula.new_variable()
    for unless in product(*((bit, -bit) for bit in bits)):
        ones = sum(literal < 0 for literal in unless)
        formula.any_of(*unless, digit if ones % 2 else -digit)
    for pair in combinations(bits, 2):
        formula.any_of(-pair[0], -pair[1], carry)
    for others in combinations(bits, len(bits) - 1):
        formula.any_of(*others, -carry)
    return digit, carry

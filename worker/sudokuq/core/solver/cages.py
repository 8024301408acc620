"""Encodes the sums of killer cages as SAT clauses.

A cage repeats no value, so its sum depends only on which values it uses, and not on their
positions. Both encodings therefore work on n variables, one per value, however many cells the cage
has.
"""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import TypeAlias

from sudokuq.core.rules import CageSum
from sudokuq.core.solver.formula import Formula

# The limit on decision diagram states, shared equally among a rule set's cages. It bounds the time
# and memory that encoding takes.
_MAX_STATES = 30_000

_State: TypeAlias = tuple[int, int]
"""How many values are still to be picked, and what they must add up to."""


def encode_sums(formula: Formula, cages: Sequence[CageSum]) -> Iterator[None]:
    """Add the clauses for each cage's sum, yielding after each cage.

    A decision diagram is preferred, because it prunes well. Where it would be too large, a compact
    binary adder is used.
    """
    for cage in cages:
        used = _used_values(formula, cage.cells)
        layers = _diagram_layers(
            formula.size, (len(cage.cells), cage.total), _MAX_STATES // len(cages)
        )
        if layers is None:
            _encode_binary_sum(formula, used, cage.total)
        else:
            _encode_diagram(formula, used, layers)
        yield


def _used_values(formula: Formula, cells: Sequence[int]) -> dict[int, int]:
    """Return a variable for each value, largest first, that is true if the cage holds it."""
    used = {value: formula.new_variable() for value in range(formula.size, 0, -1)}
    for value, variable in used.items():
        formula.exactly(1, [-variable, *formula.holds(cells, value)])
    formula.exactly(len(cells), [*used.values()])
    return used


def _is_feasible(state: _State, largest: int) -> bool:
    """Return whether `count` distinct values from 1 to `largest` can add up to `total`.

    Every total between the smallest and the largest possible one can be made.
    """
    count, total = state
    least = count * (count + 1) // 2
    return 0 <= count <= largest and least <= total <= least + count * (largest - count)


def _diagram_layers(size: int, start: _State, limit: int) -> list[list[_State]] | None:
    """Return the states of a cage's decision diagram, or None if there are more than `limit`.

    The diagram takes or skips each value in turn, largest first. There is a layer of feasible
    states before each decision, and one after the last.
    """
    layers = [[start] if _is_feasible(start, size) else []]
    for value in range(size, 0, -1):
        taken = [(count - 1, total - value) for count, total in layers[-1]]
        layers.append([state for state in {*layers[-1], *taken} if _is_feasible(state, value - 1)])
        limit -= len(layers[-1])
        if limit < 0:
            return None
    return layers


def _encode_diagram(formula: Formula, used: dict[int, int], layers: list[list[_State]]) -> None:
    """Add clauses that make the used values trace a path through the decision diagram.

    Each state gets a variable, its node, which is true if the state is on that path.
    """
    nodes_before = {state: formula.new_variable() for state in layers[0]}
    formula.any_of(*nodes_before.values())
    for (value, is_used), layer in zip(used.items(), layers[1:], strict=True):
        nodes_after = {state: formula.new_variable() for state in layer}
        parents = defaultdict(list)
        supports: dict[int, list[int]] = {is_used: [], -is_used: []}
        for (count, total), node in nodes_before.items():
            children = []
            for choice, state in (is_used, (count - 1, total - value)), (-is_used, (count, total)):
                if child := nodes_after.get(state):
                    formula.any_of(-node, -choice, child)
                    children.append(child)
                    parents[child].append(node)
                    supports[choice].append(node)
                else:
                    formula.any_of(-node, -choice)
            formula.any_of(-node, *children)
        # These follow from the rest, but let propagation drop a value that no path allows.
        for child, nodes in parents.items():
            formula.any_of(-child, *nodes)
        for choice, nodes in supports.items():
            formula.any_of(-choice, *nodes)
        if len(nodes_after) > 1:
            formula.at_most(1, [*nodes_after.values()])
        nodes_before = nodes_after


def _encode_binary_sum(formula: Formula, used: dict[int, int], total: int) -> None:
    """Add clauses that sum the used values in binary, column by column, and require `total`."""
    carries: list[int] = []
    for bit_index in range(sum(used).bit_length()):
        column = deque(
            [is_used for value, is_used in used.items() if (value >> bit_index) & 1] + carries
        )
        carries = []
        while len(column) > 1:
            digit, carry = _adder(formula, [column.popleft() for _ in range(min(len(column), 3))])
            column.append(digit)
            carries.append(carry)
        # At most one bit is left in the column, and it must equal this bit of the total.
        if (total >> bit_index) & 1:
            formula.any_of(*column)
        elif column:
            formula.any_of(-column[0])
    for carry in carries:
        formula.any_of(-carry)


def _adder(formula: Formula, bits: list[int]) -> tuple[int, int]:
    """Return variables for the low bit and the carry of the sum of two or three bits."""
    digit, carry = formula.new_variable(), formula.new_variable()
    # One clause for each assignment of the inputs: either an input differs, or `digit` is right.
    for differs in product(*((bit, -bit) for bit in bits)):
        ones = sum(literal < 0 for literal in differs)
        formula.any_of(*differs, digit if ones % 2 else -digit)
    # The carry is set exactly when at least two inputs are.
    for pair in combinations(bits, 2):
        formula.any_of(-pair[0], -pair[1], carry)
    for others in combinations(bits, len(bits) - 1):
        formula.any_of(*others, -carry)
    return digit, carry

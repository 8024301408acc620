"""Translates a `Model` into the clauses of a SAT `Formula`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from sudokuq.core.solver.automata import SumAutomaton, TransitionTable, tabulate
from sudokuq.core.solver.cages import encode_sums
from sudokuq.core.solver.formula import Formula
from sudokuq.core.solver.model import Model


class SumTooLarge(Exception):
    """A sum's automaton has too many states to be encoded."""


def encode(model: Model, formula: Formula) -> Iterator[None]:
    """Add every constraint of `model` to `formula`. Raise SumTooLarge if a sum cannot be encoded.

    The whole job can take seconds, so this yields often, to let the caller pause or give up.
    """
    size = model.size
    values = range(1, size + 1)
    for cell, allowed in enumerate(model.allowed):
        formula.exactly(1, [cell * size + value for value in values])
        if allowed != 2**size - 1:
            formula.any_of(
                *(cell * size + value for value in values if (allowed >> (value - 1)) & 1)
            )
    for cells in _needed_groups(model.groups):
        for value in values:
            places = formula.holds(cells, value)
            if len(cells) == size:
                formula.exactly(1, places)
            elif len(cells) == 2:
                formula.any_of(-places[0], -places[1])
            else:
                formula.at_most(1, places)
    for (first, second), table in model.pairs.items():
        _encode_pair(formula, first * size, second * size, table)
        yield
    for line_cells, automaton in model.lines:
        yield from _encode_line(formula, line_cells, automaton)
    for split in model.sums:
        # Each cell becomes a part of its own. The groups already forbid repeats, and tracking them
        # would multiply the automaton's states.
        single_cells = tuple((weight, 1) for weight, cells in split.parts for _ in cells)
        if not (sum_table := tabulate(SumAutomaton(size, single_cells, split.total), size)):
            raise SumTooLarge
        yield from _encode_line(formula, split.cells, sum_table)
    yield from encode_sums(formula, model.cages)


def _needed_groups(groups: Sequence[tuple[int, ...]]) -> Iterator[tuple[int, ...]]:
    """Yield the groups that are not contained in another group.

    The rest add nothing. They include most cages, and all pairs of side-by-side cells.
    """
    member_of: defaultdict[int, set[int]] = defaultdict(set)
    for number, cells in enumerate(sorted(groups, key=len, reverse=True)):
        if not set.intersection(*(member_of[cell] for cell in cells)):
            for cell in cells:
                member_of[cell].add(number)
            yield cells


def _encode_pair(formula: Formula, first: int, second: int, table: Sequence[int]) -> None:
    """Add clauses by which each value of either cell requires a compatible value in the other.

    `first` and `second` are the offsets of the two cells' variables: `cell * size`.
    """
    values = range(1, len(table) + 1)
    for value in values:
        in_second = [second + other for other in values if (table[value - 1] >> (other - 1)) & 1]
        in_first = [first + other for other in values if (table[other - 1] >> (value - 1)) & 1]
        formula.any_of(-(first + value), *in_second)
        formula.any_of(-(second + value), *in_first)


def _encode_line(formula: Formula, cells: Sequence[int], table: TransitionTable) -> Iterator[None]:
    """Add clauses that make the automaton accept the values of `cells`, yielding after each cell.

    Each state that can be reached before each cell gets a variable, its node. A node is true if it
    is on the path that the values take.
    """
    nodes_before = {0: formula.new_variable()}
    formula.any_of(nodes_before[0])
    for cell in cells:
        nodes_after = defaultdict[int, int](formula.new_variable)
        parents, supports, offset = defaultdict(set), defaultdict(list), cell * formula.size
        for state, node in nodes_before.items():
            transitions = table.transitions[state]
            for value, target in transitions.items():
                formula.any_of(-node, -offset - value, nodes_after[target])
                parents[nodes_after[target]].add(node)
                supports[value].append(node)
            formula.any_of(-node, *(offset + value for value in transitions))
            # The remaining clauses in this loop over cells are redundant, but let propagation rule
            # out more values.
            formula.any_of(-node, *{nodes_after[target] for target in transitions.values()})
        for child, nodes in parents.items():
            formula.any_of(-child, *nodes)
        for value in range(1, formula.size + 1):
            formula.any_of(-offset - value, *supports[value])
        if len(nodes_after) > 1:
            formula.at_most(1, [*nodes_after.values()])
        nodes_before = dict(nodes_after)
        yield
    for state in nodes_before.keys() - table.accepting:
        formula.any_of(-nodes_before[state])

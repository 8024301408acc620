"""Turn a model into a formula."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from sudokuq.core.solver.automata import SumAutomaton, TransitionTable, tabulate
from sudokuq.core.solver.cages import encode_sums
from sudokuq.core.solver.formula import Formula
from sudokuq.core.solver.model import Model


class SumTooLarge(Exception):
    """A sum has too many states to be written out."""


def encode(model: Model, formula: Formula) -> Iterator[None]:
    """It yields often, since all of it can take seconds."""
    size = model.size
    values = range(1, size + 1)
    for cell, allowed in enumerate(model.allowed):
        formula.exactly(1, [cell * size + value for value in values])
        if allowed != 2**size - 1:
            formula.any_of(*(cell * size + value for value in values if allowed >> value - 1 & 1))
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
    for line, transitions in model.lines:
        yield from _encode_line(formula, line, transitions)
    for parts in model.sums:
        alone = tuple((weight, 1) for weight, cells in parts.parts for _ in cells)
        if not (adding := tabulate(SumAutomaton(size, alone, parts.total), size)):
            raise SumTooLarge
        yield from _encode_line(formula, parts.cells, adding)
    yield from encode_sums(formula, model.cages)


def _needed_groups(groups: Sequence[tuple[int, ...]]) -> Iterator[tuple[int, ...]]:
    """Leave out a group that lies within another, as most cages and all side-by-side pairs do."""
    member_of: defaultdict[int, set[int]] = defaultdict(set)
    for number, cells in enumerate(sorted(groups, key=len, reverse=True)):
        if not set.intersection(*(member_of[cell] for cell in cells)):
            for cell in cells:
                member_of[cell].add(number)
            yield cells


def _encode_pair(formula: Formula, first: int, second: int, table: Sequence[int]) -> None:
    """Each value of either cell needs one that goes with it in the other."""
    places = range(len(table))
    for at in places:
        formula.any_of(-first - at - 1, *(second + to + 1 for to in places if table[at] >> to & 1))
        formula.any_of(-second - at - 1, *(first + to + 1 for to in places if table[to] >> at & 1))


def _encode_line(formula: Formula, cells: Sequence[int], table: TransitionTable) -> Iterator[None]:
    """A variable for each state before each cell, true on the path that the values take."""
    here = {0: formula.new_variable()}
    formula.any_of(here[0])
    for cell in cells:
        below = defaultdict[int, int](formula.new_variable)
        parents, allowing, offset = defaultdict(set), defaultdict(list), cell * formula.size
        for state, node in here.items():
            transitions = table.transitions[state]
            for value, after in transitions.items():
                formula.any_of(-node, -offset - value, below[after])
                parents[below[after]].add(node)
                allowing[value].append(node)
            formula.any_of(-node, *(offset + value for value in transitions))
            # This and what follows only let propagation drop more values.
            formula.any_of(-node, *{below[after] for after in transitions.values()})
        for child, nodes in parents.items():
            formula.any_of(-child, *nodes)
        for value in range(1, formula.size + 1):
            formula.any_of(-offset - value, *allowing[value])
        if len(below) > 1:
            formula.at_most(1, [*below.values()])
        here = dict(below)
        yield
    for state in here.keys() - table.accepting:
        formula.any_of(-here[state])

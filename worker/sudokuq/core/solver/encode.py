"""Turn a rule set into a formula."""

from collections import defaultdict
from collections.abc import Iterator

from sudokuq.core.rules import RuleSet
from sudokuq.core.solver.cages import encode_sums
from sudokuq.core.solver.formula import Formula


def encode(rules: RuleSet, formula: Formula) -> Iterator[None]:
    """It yields after each cage, since all of them together can take a second."""
    size = rules.size
    values = range(1, size + 1)
    for cell in range(size * size):
        formula.exactly(1, [cell * size + value for value in values])
    for cells in _needed_groups(rules):
        for value in values:
            places = formula.holds(cells, value)
            if len(cells) == size:
                formula.exactly(1, places)
            elif len(cells) == 2:
                formula.any_of(-places[0], -places[1])
            else:
                formula.at_most(1, places)
    yield from encode_sums(formula, rules.sums)


def _needed_groups(rules: RuleSet) -> Iterator[tuple[int, ...]]:
    """Leave out a group that lies within another, as most cages and all side-by-side pairs do."""
    member_of: defaultdict[int, set[int]] = defaultdict(set)
    longest_first = sorted((group.cells for group in rules.groups), key=len, reverse=True)
    for number, cells in enumerate(longest_first):
        if not set.intersection(*(member_of[cell] for cell in cells)):
            for cell in cells:
                member_of[cell].add(number)
            yield cells

"""A rule set's building blocks, simplified, as both the search and SAT read them."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from operator import and_
from weakref import WeakKeyDictionary

import numpy as np

from sudokuq.core.blocks import Allowed, Automaton, Distinct, Line, Pairs, Sum
from sudokuq.core.rules import RuleSet
from sudokuq.core.solver.automata import SumAutomaton, TransitionTable, tabulate
from sudokuq.core.solver.sums import SplitSum, combine_sums, split_sum, subtract_houses

# A sum with so few ways to fill it prunes better as an automaton, and all those of a rule set may
# take this many transitions.
_FEW_WAYS, _FOR_SHORT_SUMS = 9**4, 100_000
_KEPT = 500_000  # Transitions and values of pairs, in the models of earlier rule sets.


class Model:
    """Sets of values are bits, value 1 in bit 0. A *house* is a group that holds every value.

    `pairs` has, for each value of a pair's first cell, those of the second. `sums` and `lines` are
    what the rules say. The hinted ones are what SAT knows by other means, or can do without.
    """

    def __init__(self, rules: RuleSet) -> None:
        self.size, self.cost = rules.size, 0
        self.allowed = [2**rules.size - 1] * rules.size**2
        self.groups = [group.cells for group in rules.groups]
        self.cages = rules.sums
        self.pairs: dict[tuple[int, int], tuple[int, ...]] = {}
        self.sums: list[SplitSum] = []
        self.lines: list[tuple[Sequence[int], TransitionTable]] = []
        self.implied_sums: list[SplitSum] = []
        self.implied_lines: list[tuple[Sequence[int], TransitionTable]] = []
        self.peers: list[set[int]] = [set() for _ in self.allowed]
        self._left_for_sums = _FOR_SHORT_SUMS

    @cached_property
    def houses(self) -> list[tuple[int, ...]]:
        return [*dict.fromkeys(cells for cells in self.groups if len(cells) == self.size)]

    def build(self, rules: RuleSet, most: int) -> bool:
        """Returns False once its automata have cost more than `most` transitions."""
        blocks = [block for each in rules.constraints for block in each.blocks(rules)]
        self.groups += [tuple(sorted(b.cells)) for b in blocks if isinstance(b, Distinct)]
        for cells in self.groups:
            for cell in cells:
                self.peers[cell].update(cells)
        for cell, peers in enumerate(self.peers):
            peers.discard(cell)

        tables: dict[Automaton, TransitionTable] = {}
        for block in blocks:
            if isinstance(block, Allowed):
                self._allow(block.cells, sum(1 << value - 1 for value in set(block.values)))
            elif isinstance(block, Pairs):
                self._add_pairs(block)
            elif isinstance(block, Sum):
                self._add_sum(block, is_hint=False)
            elif isinstance(block, Line):
                if block.automaton not in tables:
                    table = tabulate(block.automaton, self.size)
                    if not table or self.cost + table.cost > most:
                        return False
                    tables[block.automaton], self.cost = table, self.cost + table.cost
                self.lines.append((block.cells, tables[block.automaton]))
        cages = [Sum.of(cage.cells, cage.total) for cage in self.cages]
        for hint in *cages, *combine_sums([b for b in blocks if isinstance(b, Sum)], rules):
            self._add_sum(hint, is_hint=True)
        return True

    def _allow(self, cells: Iterable[int], bits: int) -> None:
        for cell in cells:
            self.allowed[cell] &= bits

    def _add_pairs(self, block: Pairs) -> None:
        values = np.arange(1, self.size + 1, dtype=np.int16)
        related, bits = block.relation(values[:, None], values), 1 << np.arange(self.size)
        forwards, backwards = (related @ bits).tolist(), (bits @ related).tolist()
        unequal, anything = (~bits).tolist(), [-1] * self.size
        for first, second in block.pairs:
            if first == second:
                self._allow([first], int(related.diagonal() @ bits))
                continue
            pair = min(first, second), max(first, second)
            known = self.pairs.get(pair) or (unequal if second in self.peers[first] else anything)
            self.pairs[pair] = tuple(map(and_, known, forwards if first < second else backwards))

    def _add_sum(self, block: Sum, is_hint: bool) -> None:
        if shorter := subtract_houses(block, self.houses, self.size):
            self._add_runs(split_sum(shorter, self.houses, self.peers), is_hint)
        self._add_runs(split_sum(block, self.houses, self.peers), is_hint or bool(shorter))

    def _add_runs(self, parts: SplitSum, is_hint: bool) -> None:
        if not parts.cells:
            if parts.total:  # No board can make it, so leave some cell no value.
                self.allowed[0] = 0
        elif table := self._as_automaton(parts):
            (self.implied_lines if is_hint else self.lines).append((parts.cells, table))
        else:
            (self.implied_sums if is_hint else self.sums).append(parts)

    def _as_automaton(self, parts: SplitSum) -> TransitionTable | None:
        is_one_cage = len(parts.parts) == 1 and self.size <= 9
        if self._left_for_sums <= 0 or not (
            is_one_cage or self.size ** len(parts.cells) <= _FEW_WAYS
        ):
            return None
        counts = tuple((weight, len(cells)) for weight, cells in parts.parts)
        table = tabulate(SumAutomaton(self.size, counts, parts.total), self.size)
        self._left_for_sums -= table.cost if table else 0
        return table


_models: WeakKeyDictionary[RuleSet, Model] = WeakKeyDictionary()


def model_of(rules: RuleSet, most: int) -> Model | None:
    """None if it costs more than `most`, whether or not it has been built before."""
    if (model := _models.get(rules)) is None:
        if not (model := Model(rules)).build(rules, most):
            return None
        if sum(each.cost + len(each.pairs) * each.size for each in [*_models.values()]) > _KEPT:
            _models.clear()
        _models[rules] = model
    return model if model.cost <= most else None

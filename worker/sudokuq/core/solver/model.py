"""Compiles a rule set into the simplified form that both backtracking and SAT work from."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from operator import and_
from weakref import WeakKeyDictionary

import numpy as np

from sudokuq.core.blocks import Allowed, Automaton, Distinct, Line, Pairs, Sum
from sudokuq.core.rules import RuleSet
from sudokuq.core.solver.automata import SumAutomaton, TransitionTable, tabulate
from sudokuq.core.solver.sums import SplitSum, combine_sums, split_sum, subtract_houses

# An automaton prunes a sum better than bounds do, but is only affordable for a short sum: one whose
# cells can be filled in at most this many ways. Up to 9×9, a single cage always counts as short.
_MAX_SHORT_SUM_FILLINGS = 9**4
_SHORT_SUM_TRANSITIONS = 100_000  # The allowance for all the short sums of one rule set.
# The cache of models is emptied when they hold more transitions and pair table entries than this.
_MAX_CACHED_ENTRIES = 500_000


class Model:
    """A rule set reduced to the few kinds of constraint that the solver understands.

    A set of values is a bitmask, with value 1 in bit 0.

    - `allowed`: for each cell, the values that it may hold.
    - `groups`: sets of cells that may not repeat a value. `peers` has, for each cell, the other
      cells of its groups.
    - `cages`: the killer cages that have a sum.
    - `pairs`: for a pair of cells, a table of the values that the second may hold, indexed by the
      value of the first.
    - `sums`: weighted sums that are too long to be automata.
    - `lines`: lists of cells, each with the automaton that must accept their values.
    - `implied_sums`, `implied_lines`: more of the same, which follow from the fields above. They
      help backtracking to prune, and SAT ignores them.
    - `cost`: the number of transitions computed for the automata of `Line` blocks.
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
        self._sum_transitions_left = _SHORT_SUM_TRANSITIONS

    @cached_property
    def houses(self) -> list[tuple[int, ...]]:
        """The groups that have a cell for every value, such as rows, columns and boxes."""
        return [*dict.fromkeys(cells for cells in self.groups if len(cells) == self.size)]

    def build(self, rules: RuleSet, max_transitions: int) -> bool:
        """Add the constraints. Return False if their automata need more than `max_transitions`."""
        blocks = [block for constraint in rules.constraints for block in constraint.blocks(rules)]
        self.groups += [tuple(sorted(b.cells)) for b in blocks if isinstance(b, Distinct)]
        for cells in self.groups:
            for cell in cells:
                self.peers[cell].update(cells)
        for cell, peers in enumerate(self.peers):
            peers.discard(cell)

        tables: dict[Automaton, TransitionTable] = {}
        for block in blocks:
            if isinstance(block, Allowed):
                self._allow(block.cells, sum(1 << (value - 1) for value in set(block.values)))
            elif isinstance(block, Pairs):
                self._add_pairs(block)
            elif isinstance(block, Sum):
                self._add_sum(block, is_implied=False)
            elif isinstance(block, Line):
                if block.automaton not in tables:
                    table = tabulate(block.automaton, self.size)
                    if not table or self.cost + table.cost > max_transitions:
                        return False
                    tables[block.automaton], self.cost = table, self.cost + table.cost
                self.lines.append((block.cells, tables[block.automaton]))
        cages = [Sum.of(cage.cells, cage.total) for cage in self.cages]
        for implied in *cages, *combine_sums([b for b in blocks if isinstance(b, Sum)], rules):
            self._add_sum(implied, is_implied=True)
        return True

    def _allow(self, cells: Iterable[int], bits: int) -> None:
        for cell in cells:
            self.allowed[cell] &= bits

    def _add_pairs(self, block: Pairs) -> None:
        """Add a table for each pair, intersected with what is already known about the pair."""
        values = np.arange(1, self.size + 1, dtype=np.int16)
        related = block.relation(values[:, None], values)  # Indexed by [first, second value].
        bits = 1 << np.arange(self.size)
        # Multiplying by `bits` packs each row, or each column, of `related` into a bitmask.
        forwards, backwards = (related @ bits).tolist(), (bits @ related).tolist()
        unequal, anything = (~bits).tolist(), [-1] * self.size
        for first, second in block.pairs:
            if first == second:
                self._allow([first], int(related.diagonal() @ bits))
                continue
            pair = min(first, second), max(first, second)
            known = self.pairs.get(pair) or (unequal if second in self.peers[first] else anything)
            self.pairs[pair] = tuple(map(and_, known, forwards if first < second else backwards))

    def _add_sum(self, block: Sum, is_implied: bool) -> None:
        """Add a sum. If it has a shorter equivalent, add that, and keep the original as implied."""
        if shorter := subtract_houses(block, self.houses, self.size):
            self._add_split_sum(split_sum(shorter, self.houses, self.peers), is_implied)
        self._add_split_sum(split_sum(block, self.houses, self.peers), is_implied or bool(shorter))

    def _add_split_sum(self, split: SplitSum, is_implied: bool) -> None:
        """Add a sum as an automaton if that is affordable, and otherwise as a sum."""
        if not split.cells:
            if split.total:  # An empty sum cannot reach this total, so make the model unsolvable.
                self.allowed[0] = 0
        elif table := self._as_automaton(split):
            (self.implied_lines if is_implied else self.lines).append((split.cells, table))
        else:
            (self.implied_sums if is_implied else self.sums).append(split)

    def _as_automaton(self, split: SplitSum) -> TransitionTable | None:
        """Return the table of a short sum, or None if it is long or the allowance is used up."""
        is_one_cage = len(split.parts) == 1 and self.size <= 9
        is_short = is_one_cage or self.size ** len(split.cells) <= _MAX_SHORT_SUM_FILLINGS
        if self._sum_transitions_left <= 0 or not is_short:
            return None
        counts = tuple((weight, len(cells)) for weight, cells in split.parts)
        table = tabulate(SumAutomaton(self.size, counts, split.total), self.size)
        self._sum_transitions_left -= table.cost if table else 0
        return table


_models: WeakKeyDictionary[RuleSet, Model] = WeakKeyDictionary()


def model_of(rules: RuleSet, max_transitions: int) -> Model | None:
    """Return the model of a rule set, or None if it needs more than `max_transitions`.

    The limit applies to a cached model too, so that an answer never depends on what ran before.
    """
    if (model := _models.get(rules)) is None:
        if not (model := Model(rules)).build(rules, max_transitions):
            return None
        cached = [*_models.values()]
        if sum(each.cost + len(each.pairs) * each.size for each in cached) > _MAX_CACHED_ENTRIES:
            _models.clear()
        _models[rules] = model
    return model if model.cost <= max_transitions else None

"""Rewrites sum constraints into forms that give tighter bounds, and derives extra ones.

A *house* is a group that holds every value once, such as a row, so its sum is known.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sudokuq.core.blocks import Sum
from sudokuq.core.rules import RuleSet

_MAX_SUMS_TO_COMBINE = 32
_MAX_COMBINED_SUMS = 48
# A combined sum is kept only if its slack is below this many times the board's size. With more
# slack, it would prune too late in the search to be worth its cost.
_MAX_SLACK_PER_VALUE = 6


class SplitSum(NamedTuple):
    """A weighted sum in parts. Each part is a weight, and cells that cannot repeat a value.

    The split tightens the bounds: three cells of one part add up to at least 1 + 2 + 3, not 3.
    """

    parts: list[tuple[int, list[int]]]
    total: int

    @property
    def cells(self) -> list[int]:
        return [cell for _, cells in self.parts for cell in cells]


def split_sum(block: Sum, houses: Sequence[Collection[int]], peers: Sequence[set[int]]) -> SplitSum:
    """Split a sum greedily into large parts whose cells have one weight and are all peers."""
    cells_by_weight = defaultdict(set)
    for cell, weight in _weights(block).items():
        if weight:
            cells_by_weight[weight].add(cell)
    parts = []
    for weight, cells in sorted(cells_by_weight.items(), key=lambda item: -abs(item[0])):
        while cells:
            # Start with the most cells that one house has, and add any that are peers of them all.
            part = max((cells.intersection(house) for house in houses), key=len)
            for cell in sorted(cells - part):
                if part <= peers[cell]:
                    part.add(cell)
            parts.append((weight, sorted(part)))
            cells -= part
    return SplitSum(parts, block.total)


def subtract_houses(block: Sum, houses: Sequence[Collection[int]], size: int) -> Sum | None:
    """Return an equivalent sum with fewer cells, or None if subtracting houses gives none.

    For example, "seven cells of a 9×9 row add up to 40" becomes "the other two add up to 5".
    """
    weights, total, is_shorter = _weights(block), block.total, False
    while len(weights) > size // 2:
        # Subtracting `weight` times a house removes its cells of that weight from the sum, and
        # brings in its cells of weight 0. The gain is the difference.
        options = []
        for house in houses:
            cell_counts = Counter(weights[cell] for cell in house)
            options += [(n - cell_counts[0], weight, house) for weight, n in cell_counts.items()]
        gain, weight, house = max(options)
        if gain <= 0:
            break
        weights.subtract(dict.fromkeys(house, weight))
        total, is_shorter = total - weight * size * (size + 1) // 2, True
    return Sum([*weights.items()], total) if is_shorter else None


def combine_sums(sums: Sequence[Sum], rules: RuleSet) -> Iterator[Sum]:
    """Yield totals of several long sums that together are close to the limit of their boxes.

    People do the same with neighbouring little killer clues. The *slack* of a combined sum is the
    distance from its total to the largest (or smallest) total that its cells could have. Those with
    the least slack prune best, and come first.
    """
    # Only long, unweighted sums are combined.
    long_sums = [s for s in sums if len(s.terms) > 4 and set(_weights(s).values()) == {1}]
    long_sums = long_sums[:_MAX_SUMS_TO_COMBINE]
    if len(long_sums) < 2:
        return
    size, slacks = rules.size, dict[tuple[int, ...], int]()
    cells = np.zeros((len(long_sums), size**2), np.int64)  # 1 where a sum has a cell.
    for row, long_sum in zip(cells, long_sums, strict=True):
        row[[cell for cell, _ in long_sum.terms]] = 1
    in_region = cells @ np.eye(size, dtype=np.int64)[rules.regions]  # Cell counts, by [sum, box].
    totals, overlaps = np.array([long_sum.total for long_sum in long_sums]), cells @ cells.T > 0
    # The second pass finds totals near their minimum. Replacing each value v with n + 1 - v turns a
    # low total into a high one, so the same upper bound serves for both.
    for targets in totals, (size + 1) * cells.sum(axis=1) - totals:
        for first in range(len(long_sums)):
            # Greedily add the sum that leaves the least slack, of those that share no cell.
            chosen = [first]
            while len(others := np.flatnonzero(~overlaps[chosen].any(axis=0))):
                counts = in_region[chosen].sum(axis=0) + in_region[others]
                # k cells of one box add up to at most n + (n - 1) + ... + (n - k + 1).
                largest = (counts * (2 * size + 1 - counts) // 2).sum(axis=1)
                slack = largest - targets[chosen].sum() - targets[others]
                chosen.append(others[slack.argmin()])
                if slack.min() < _MAX_SLACK_PER_VALUE * size:
                    slacks.setdefault(tuple(sorted(chosen)), slack.min())
    for combination in sorted(slacks, key=slacks.__getitem__)[:_MAX_COMBINED_SUMS]:
        terms = [term for index in combination for term in long_sums[index].terms]
        yield Sum(terms, int(totals[[*combination]].sum()))


def _weights(block: Sum) -> Counter[int]:
    """Return each cell's weight, adding up the terms of a cell that is listed more than once."""
    weights = Counter[int]()
    for cell, weight in block.terms:
        weights[cell] += weight
    return weights

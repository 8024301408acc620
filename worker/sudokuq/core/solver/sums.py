"""What follows from sums, put in the forms that bound them best."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sudokuq.core.blocks import Sum
from sudokuq.core.rules import RuleSet

_MOST_PARTS, _MOST_JOINED = 32, 48
_SPARE_A_VALUE = 6  # A joined sum with more than this to spare for each value prunes too late.


class SplitSum(NamedTuple):
    """A sum in *runs*: each is a weight, and cells that repeat no value."""

    parts: list[tuple[int, list[int]]]
    total: int

    @property
    def cells(self) -> list[int]:
        return [cell for _, cells in self.parts for cell in cells]


def split_sum(block: Sum, houses: Sequence[Collection[int]], peers: Sequence[set[int]]) -> SplitSum:
    alike = defaultdict(set)
    for cell, weight in _weights(block).items():
        if weight:
            alike[weight].add(cell)
    parts = []
    for weight, cells in sorted(alike.items(), key=lambda item: -abs(item[0])):
        while cells:
            run = max((cells.intersection(house) for house in houses), key=len)
            for cell in sorted(cells - run):
                if run <= peers[cell]:
                    run.add(cell)
            parts.append((weight, sorted(run)))
            cells -= run
    return SplitSum(parts, block.total)


def subtract_houses(block: Sum, houses: Sequence[Collection[int]], size: int) -> Sum | None:
    """A house's sum is known, so most of one can give way to the rest of it. None if none does."""
    weights, total, is_shorter = _weights(block), block.total, False
    while len(weights) > size // 2:
        gain, weight, house = max(
            (count - found[0], weight, house)
            for house in houses
            for found in [Counter(weights[cell] for cell in house)]
            for weight, count in found.items()
        )
        if gain <= 0:
            break
        weights.subtract(dict.fromkeys(house, weight))
        total, is_shorter = total - weight * size * (size + 1) // 2, True
    return Sum([*weights.items()], total) if is_shorter else None


def combine_sums(sums: Sequence[Sum], rules: RuleSet) -> Iterator[Sum]:
    """Add up long sums that crowd the same boxes, as people do with neighbouring little killers."""
    parts = [s for s in sums if len(s.terms) > 4 and set(_weights(s).values()) == {1}][:_MOST_PARTS]
    if len(parts) < 2:
        return
    size, spares = rules.size, dict[tuple[int, ...], int]()
    cells = np.zeros((len(parts), size**2), np.int64)
    for row, part in zip(cells, parts, strict=True):
        row[[cell for cell, _ in part.terms]] = 1
    in_region = cells @ np.eye(size, dtype=np.int64)[rules.regions]
    totals, overlaps = np.array([part.total for part in parts]), cells @ cells.T > 0
    # A low sum is a high one of the values n + 1 - v, so one bound serves for both.
    for wanted in totals, (size + 1) * cells.sum(axis=1) - totals:
        for chosen in ([first] for first in range(len(parts))):
            while len(others := np.flatnonzero(~overlaps[chosen].any(axis=0))):
                counts = in_region[chosen].sum(axis=0) + in_region[others]
                most = (counts * (2 * size + 1 - counts) // 2).sum(axis=1)
                spare = most - wanted[chosen].sum() - wanted[others]
                chosen.append(others[spare.argmin()])
                if spare.min() < _SPARE_A_VALUE * size:
                    spares.setdefault(tuple(sorted(chosen)), spare.min())
    for some in sorted(spares, key=spares.__getitem__)[:_MOST_JOINED]:
        yield Sum([term for at in some for term in parts[at].terms], int(totals[[*some]].sum()))


def _weights(block: Sum) -> Counter[int]:
    weights = Counter[int]()
    for cell, weight in block.terms:
        weights[cell] += weight
    return weights

"""The one search behind every kind of chain: assume a candidate, and look for a contradiction.

A candidate that is true, or *on*, turns its rivals off. A requirement with one option left turns
that one on. A requirement with none left is the contradiction. The kinds of chain differ only in
which requirements they may use:

    search          values      turns an option on if the others     may end in a requirement with
    X_CHAIN         one         all had the same cause               one or two causes
    Y_CHAIN         in cells    were just one                        two options
    FORCING_CHAIN   all         were just one                        two options
    NISHIO          one         are off                              any number
    BRANCHED_CHAIN  all         were just one                        any number
    DYNAMIC_CHAIN   all         are off                              any number

The search is breadth first, so short chains are found early. A chain's *length* is the number of
candidates that it turns on or off, counted for each branch that leads to the contradiction.

    grid.path       the list of candidates that are on, in order
    grid.remaining  each requirement's options that are not off
    grid.cause      for a candidate that is off, the one that turned it off
    grid.reason     for a candidate that is on, the requirement that turned it on
    grid.depth      for a candidate that is on, how many others lie before it. Otherwise -1
"""

from sudokuq.core.kernels import bit_count, helper, lowest_bit_index
from sudokuq.core.techniques.catalog import (
    BRANCHED_CHAIN,
    DYNAMIC_CHAIN,
    FORCING_CHAIN,
    NISHIO,
    X_CHAIN,
    Y_CHAIN,
)
from sudokuq.core.techniques.grid import WORK, Grid, append, has, list_rivals
from sudokuq.core.techniques.layout import Layout, requirement_of


@helper
def refute(layout: Layout, grid: Grid, search: int, start: int, max_length: int) -> tuple[int, int]:
    """Return the requirement that the best chain from `start` empties, or -1, and its length."""
    _restart(layout, grid, start)
    mixes_values = search in (FORCING_CHAIN, BRANCHED_CHAIN, DYNAMIC_CHAIN)
    emptied, done = -1, 0
    while done < grid.path[0] and 2 * grid.depth[grid.path[done + 1]] + 4 <= max_length:
        done += 1
        cause = grid.path[done]
        if not has(grid.remaining, cause):
            continue
        list_rivals(layout, grid.remaining, cause, mixes_values, grid.rivals)
        grid.tally[WORK] += 2 + grid.rivals[0]
        for index in range(1, grid.rivals[0] + 1):
            rival = grid.rivals[index]
            grid.cause[rival] = cause
            for home_index in range(1, layout.homes[rival, 0] + 1):
                home = layout.homes[rival, home_index]
                requirement = home >> 4
                left = grid.remaining[requirement] & ~(1 << (home & 15))
                grid.remaining[requirement] = left
                if left & (left - 1) or not _may_use(search, home_index == 1):
                    continue
                if left:
                    _turn_on(layout, grid, search, requirement, cause)
                    continue
                length = _length(layout, grid, search, requirement)
                if 0 < length <= max_length:
                    emptied, max_length = requirement, length - 1
    return emptied, max_length + 1


@helper
def _restart(layout: Layout, grid: Grid, start: int) -> None:
    for requirement in range(requirement_of(layout, layout.house_count, 0)):
        grid.remaining[requirement] = grid.options[requirement]
    for index in range(1, grid.path[0] + 1):
        grid.depth[grid.path[index]] = -1
    grid.path[0], grid.path[1], grid.depth[start], grid.reason[start] = 1, start, 0, -1


@helper
def _may_use(search: int, is_cell: bool) -> bool:
    return search != X_CHAIN and search != NISHIO if is_cell else search != Y_CHAIN


@helper
def _turn_on(layout: Layout, grid: Grid, search: int, requirement: int, cause: int) -> None:
    """Turn on the requirement's last option, if this kind of chain may."""
    last = layout.members[requirement, lowest_bit_index(grid.remaining[requirement])]
    if grid.depth[last] >= 0:
        return
    if search == X_CHAIN:
        is_allowed = _count_causes(layout, grid, requirement)[0] == 1
    else:
        is_dynamic = search in (NISHIO, DYNAMIC_CHAIN)
        is_allowed = is_dynamic or bit_count(grid.options[requirement]) == 2
    if is_allowed:
        grid.depth[last], grid.reason[last] = grid.depth[cause] + 1, requirement
        append(grid.path, last)


@helper
def _count_causes(layout: Layout, grid: Grid, requirement: int) -> tuple[int, int]:
    """Return whether the options that are off have 1, 2 or more causes, and two causes' depths."""
    first = second = -1
    options = grid.options[requirement] & ~grid.remaining[requirement]
    while options:
        cause = grid.cause[layout.members[requirement, lowest_bit_index(options)]]
        if first < 0:
            first = cause
        elif second < 0 and cause != first:
            second = cause
        elif cause not in (first, second):
            return 3, 0
        options &= options - 1
    return (1, grid.depth[first]) if second < 0 else (2, grid.depth[first] + grid.depth[second])


@helper
def _length(layout: Layout, grid: Grid, search: int, emptied: int) -> int:
    """Return the length of the chain that has emptied a requirement, or 0 if it may not count."""
    options, length = grid.options[emptied], 0
    if search == X_CHAIN:
        causes, depths = _count_causes(layout, grid, emptied)
        return 2 * depths + 4 if causes <= 2 else 0
    if search in (Y_CHAIN, FORCING_CHAIN) and bit_count(options) > 2:
        return 0
    while options:
        cause = grid.cause[layout.members[emptied, lowest_bit_index(options)]]
        if search in (Y_CHAIN, FORCING_CHAIN, BRANCHED_CHAIN):
            length += 2 * grid.depth[cause] + 2
        else:
            length += mark_ancestors(layout, grid, cause) + 1
            clear_marks(grid)
        options &= options - 1
    return length


@helper
def mark_ancestors(layout: Layout, grid: Grid, candidate: int) -> int:
    """Mark a candidate that is on, and all that led to it. Return the length of that much chain.

    `grid.visited` has the marks, and `grid.via` is the list of the marked candidates.
    """
    done, length = grid.via[0], 0
    if not grid.visited[candidate]:
        grid.visited[candidate] = 1
        append(grid.via, candidate)
    while done < grid.via[0]:
        done += 1
        on, reason = grid.via[done], grid.reason[grid.via[done]]
        options = grid.options[reason] if reason >= 0 else 0
        length += max(bit_count(options), 1)
        while options:
            member = layout.members[reason, lowest_bit_index(options)]
            if member != on and not grid.visited[grid.cause[member]]:
                grid.visited[grid.cause[member]] = 1
                append(grid.via, grid.cause[member])
            options &= options - 1
    grid.tally[WORK] += length
    return length


@helper
def clear_marks(grid: Grid) -> None:
    for index in range(1, grid.via[0] + 1):
        grid.visited[grid.via[index]] = 0
    grid.via[0] = 0

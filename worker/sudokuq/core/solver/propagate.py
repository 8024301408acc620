"""The kernel of the general search: propagate, guess, and backtrack.

A grid is a word for each cell, with a bit for each candidate. `code` holds the propagators, as
`general.py` lays them out: number i starts at `code[i]`, with its kind, its count of cells, those
cells, and then what its kind needs. `pending` has a bit for each one that is due, and the lowest,
which is the cheapest, runs first. `watchers` has the same words for each cell.
"""

from sudokuq.core.kernels import (
    IntArray,
    Kernel,
    bit_count,
    helper,
    highest_bit_index,
    lowest_bit_index,
)
from sudokuq.core.solutions import EXCLUDE, NO_SOLUTION, ONE, UNKNOWN

CELL, PAIR, HOUSE, SUM, LINE = range(5)
WORD_BITS = 62  # The bits that are used of each word of `pending`.
# A state of an automaton is a word of its values as bits, two marks, two words of needed values,
# and then the next state for each value.
ACCEPTING, NEXT_STATES = 1 << 30, 5
WORK_PER_SLICE = (
    2_000_000  # Work between pauses. A unit is about one candidate or cell that is looked at.
)
# What a paused search keeps beside its grids.
ANSWER, TOP, WORK, GUESSED, FAILURES, STAMP, STATE_SIZE = range(7)


@Kernel
def search(
    puzzles: IntArray,
    resume: int,
    most: int,
    stop_at: int,
    answers: IntArray,
    solutions: IntArray,
    allowed: IntArray,
    program: IntArray,
    watchers: IntArray,
    initial_scores: IntArray,
    state: IntArray,
    grids: IntArray,
    pending: IntArray,
    scores: IntArray,
    scratch: IntArray,
) -> tuple[int, int]:
    """Returns how many puzzles it took up, and its work. The last may be UNKNOWN, and resumed."""
    length, done, work = len(allowed), 0, -state[WORK] * resume
    while length * done < len(puzzles) and work < WORK_PER_SLICE:
        if not resume:
            state[ANSWER] = NO_SOLUTION
            state[TOP] = state[WORK] = state[GUESSED] = state[FAILURES] = 0
            for cell in range(length):
                value = puzzles[length * done + cell]
                bit = 1 << value % EXCLUDE >> 1
                grids[cell] = allowed[cell] & (bit if 0 < value < EXCLUDE else ~bit)
                scores[cell] = initial_scores[cell]
                _wake(pending, watchers, cell)
        solution = solutions[length * done : length * (done + 1)]
        answer = _count(
            most, stop_at, solution, program, watchers, state, grids, pending, scores, scratch
        )
        answers[done] = answer
        done, work = done + 1, work + state[WORK]
        if answer == UNKNOWN:
            break
    return done, work


@helper
def _count(
    most: int,
    stop_at: int,
    solution: IntArray,
    program: IntArray,
    watchers: IntArray,
    state: IntArray,
    grids: IntArray,
    pending: IntArray,
    scores: IntArray,
    scratch: IntArray,
) -> int:
    """Below the grid at TOP are those still to try, each followed by the cell that was guessed."""
    length, pause = len(solution), state[WORK] + WORK_PER_SLICE
    while state[TOP] >= 0:
        top = state[TOP]
        grid = grids[top : top + length]
        failed = _propagate(grid, program, watchers, state, pending, scratch, pause)
        if state[WORK] >= pause and not failed:
            return UNKNOWN
        if failed:
            _blame(program, failed, state, scores)
        else:
            cell = _cell_to_guess(grid, scores)
            if cell >= 0:
                if state[WORK] >= most:
                    return UNKNOWN
                state[TOP], state[GUESSED], grids[top + length] = top + length + 1, cell, cell
                state[WORK] += 2 * length
                other = grids[top + length + 1 : top + 2 * length + 1]
                for each in range(length):
                    other[each] = grid[each]
                other[cell] &= -grid[cell]
                grid[cell] &= grid[cell] - 1
                _wake(pending, watchers, cell)
                continue
            state[ANSWER] += 1
            if state[ANSWER] == ONE:
                for each in range(length):
                    solution[each] = lowest_bit_index(grid[each]) + 1
            if state[ANSWER] == stop_at:
                break
        for word in range(len(pending)):
            pending[word] = 0
        state[TOP] = top - length - 1
        if top:
            state[GUESSED] = grids[top - 1]
            _wake(pending, watchers, grids[top - 1])
    answer: int = state[ANSWER]
    return answer


@helper
def _blame(program: IntArray, failed: int, state: IntArray, scores: IntArray) -> None:
    """Cells that lead to dead ends are guessed sooner. Old dead ends count for less."""
    scores[state[GUESSED]] += 1
    if program[failed] != CELL:
        for place in range(failed + 2, failed + 2 + program[failed + 1]):
            scores[program[place]] += 1
    state[FAILURES] += 1
    if state[FAILURES] % 8192 == 0:
        for cell in range(len(scores)):
            scores[cell] -= scores[cell] >> 1


@helper
def _cell_to_guess(grid: IntArray, scores: IntArray) -> int:
    """The one with the highest score for each wrong candidate, or -1 if none is open."""
    best, score, candidates = -1, 0, 1
    for cell in range(len(grid)):
        count = bit_count(grid[cell]) - 1
        if count > 0 and scores[cell] * candidates > score * count:
            best, score, candidates = cell, scores[cell], count
    return best


@helper
def _wake(pending: IntArray, watchers: IntArray, cell: int) -> None:
    for word in range(len(pending)):
        pending[word] |= watchers[cell * len(pending) + word]


@helper
def _keep(grid: IntArray, cell: int, bits: int, pending: IntArray, watchers: IntArray) -> None:
    if grid[cell] & ~bits:
        grid[cell] &= bits
        _wake(pending, watchers, cell)


@helper
def _propagate(
    grid: IntArray,
    program: IntArray,
    watchers: IntArray,
    state: IntArray,
    pending: IntArray,
    scratch: IntArray,
    pause: int,
) -> int:
    """Returns where the propagator starts that met a contradiction, or else 0."""
    word = 0
    while word < len(pending) and state[WORK] < pause:
        if not pending[word]:
            word += 1
            continue
        place = lowest_bit_index(pending[word])
        pending[word] ^= 1 << place
        at: int = program[WORD_BITS * word + place]
        kind, parameters = program[at], at + 2 + program[at + 1]
        cells = program[at + 2 : parameters]
        if kind == CELL:
            work = _spread(grid, cells, pending, watchers)
        elif kind == PAIR:
            work = _pair(grid, cells, program[program[parameters] :], pending, watchers)
        elif kind == HOUSE:
            work = _place_hidden(grid, cells, pending, watchers)
        elif kind == SUM:
            work = _bound(grid, cells, program[parameters:], pending, watchers)
        else:
            table, peers = program[program[parameters] :], program[program[parameters + 1] :]
            work = _walk(grid, cells, table, state, scratch, pending, watchers)
            if work:
                _keep_room(grid, cells, table[3], peers, pending, watchers)
        if not work:
            return at
        if kind in (PAIR, LINE):  # These leave nothing for a second run to do.
            pending[word] &= ~(1 << place)
        state[WORK] += work + len(pending)
        word = 0
    return 0


# Each propagator returns the work that it did, or 0 at a contradiction.


@helper
def _spread(grid: IntArray, cells: IntArray, pending: IntArray, watchers: IntArray) -> int:
    """Take the first cell's value, once it has one, from the others, which are its peers."""
    bits = grid[cells[0]]
    if bits & (bits - 1):
        return 1
    for place in range(1, len(cells)):
        if grid[cells[place]] == bits:
            return 0
        _keep(grid, cells[place], ~bits, pending, watchers)
    return len(cells) if bits else 0


@helper
def _pair(
    grid: IntArray, cells: IntArray, table: IntArray, pending: IntArray, watchers: IntArray
) -> int:
    """`table` has the values of the second cell that go with each value of the first."""
    untried, seconds, first, second = grid[cells[0]], grid[cells[1]], 0, 0
    while untried:
        value = lowest_bit_index(untried)
        untried &= untried - 1
        fitting = table[value] & seconds
        first, second = first | (fitting != 0) << value, second | fitting
    _keep(grid, cells[0], first, pending, watchers)
    _keep(grid, cells[1], second, pending, watchers)
    return 8 if first else 0


@helper
def _place_hidden(grid: IntArray, cells: IntArray, pending: IntArray, watchers: IntArray) -> int:
    """Place each value that has one cell left in a house."""
    once = twice = placed = 0
    for place in range(len(cells)):
        bits = grid[cells[place]]
        placed |= bits * (bits & (bits - 1) == 0)
        twice |= once & bits
        once |= bits
    hidden = once & ~twice & ~placed
    if hidden:
        for place in range(len(cells)):
            own = grid[cells[place]] & hidden
            if own & (own - 1):
                return 0
            if own:
                _keep(grid, cells[place], own, pending, watchers)
    return len(cells) if bit_count(once) == len(cells) else 0


@helper
def _bound(
    grid: IntArray, cells: IntArray, parameters: IntArray, pending: IntArray, watchers: IntArray
) -> int:
    """Keep the values with which a sum can be reached. `facts`: it, then weights and lengths."""
    to_spare, to_lose, first, run = parameters[0], -parameters[0], 0, 1
    while first < len(cells):
        least, most, _, _ = _extremes(grid, cells[first : first + parameters[run + 1]])
        if least > most:
            return 0
        to_spare -= min(parameters[run] * least, parameters[run] * most)
        to_lose += max(parameters[run] * least, parameters[run] * most)
        first, run = first + parameters[run + 1], run + 2
    if to_spare < 0 or to_lose < 0:
        return 0
    first, run = 0, 1
    while first < len(cells):
        weight, some = abs(parameters[run]), cells[first : first + parameters[run + 1]]
        up, down = (to_spare, to_lose) if parameters[run] > 0 else (to_lose, to_spare)
        if min(up, down) < 25 * weight:
            _, _, ceiling, floor = _extremes(grid, some)
            ceiling, floor = min(ceiling + up // weight, 30), max(floor - down // weight, 0)
            fitting = (1 << ceiling + 1) - 1 & -1 << floor
            for place in range(len(some)):
                if grid[some[place]] & (grid[some[place]] - 1):
                    _keep(grid, some[place], fitting, pending, watchers)
        first, run = first + parameters[run + 1], run + 2
    return 8 * len(cells)


@helper
def _extremes(grid: IntArray, cells: IntArray) -> tuple[int, int, int, int]:
    """The least and the greatest sum of cells that repeat no value. The least is the greater if
    there is none. Then the highest bit that an open cell adds to the one, and the lowest to the
    other.
    """
    least = most = free = 0
    for place in range(len(cells)):
        bits = grid[cells[place]]
        if bits & (bits - 1):
            free |= bits
        else:
            least += highest_bit_index(bits) + 1
    most, lows, highs = least, free, free
    for place in range(len(cells)):
        bits = grid[cells[place]]
        if bits & (bits - 1):
            above, below = lows & -(bits & -bits), highs & (2 << highest_bit_index(bits)) - 1
            if not above or not below:
                return 1, 0, 0, 0
            low, high = lowest_bit_index(above), highest_bit_index(below)
            lows, highs = lows ^ 1 << low, highs ^ 1 << high
            least, most = least + low + 1, most + high + 1
    return least, most, highest_bit_index(free ^ lows), lowest_bit_index(free ^ highs | 1 << 30)


@helper
def _walk(
    grid: IntArray,
    cells: IntArray,
    table: IntArray,
    state: IntArray,
    scratch: IntArray,
    pending: IntArray,
    watchers: IntArray,
) -> int:
    """Keep the values that lie on a path through an automaton: go forwards, and then back.

    A state is its place in `table`. `scratch` lists the states before each cell, with -1 ahead of
    each list. The values that every path needs are left in `table[3]`.
    """
    scratch[0], scratch[1], first, end, work = -1, 0, 1, 2, 1
    for place in range(len(cells)):
        state[STAMP] += 1
        stamp, bits, stop = state[STAMP], grid[cells[place]], end
        scratch[end], end = -1, end + 1
        for at in range(first, stop):
            untried = table[scratch[at]] & bits
            while untried:
                after = table[scratch[at] + NEXT_STATES + lowest_bit_index(untried)]
                untried &= untried - 1
                scratch[end] = after
                end += table[after + 1] != stamp
                table[after + 1] = stamp
                work += 2
        first = stop + 1

    state[STAMP] += 1
    for at in range(first, end):
        if table[scratch[at]] & ACCEPTING:
            table[scratch[at] + 1], table[scratch[at] + 3] = state[STAMP], 0
    at, mark = first - 1, 1
    for place in range(len(cells) - 1, -1, -1):
        state[STAMP] += 1
        stamp, bits, kept = state[STAMP], grid[cells[place]], 0
        at -= 1
        while scratch[at] >= 0:
            untried, good, needed = table[scratch[at]] & bits, 0, -1
            while untried:
                value = lowest_bit_index(untried)
                untried &= untried - 1
                after = table[scratch[at] + NEXT_STATES + value] + mark
                is_good = table[after] == stamp - 1
                good |= is_good << value
                needed &= table[after + 2] | 1 << value | is_good - 1
            table[scratch[at] + 3 - mark] = stamp * (good != 0)
            table[scratch[at] + 5 - mark] = needed
            kept, at = kept | good, at - 1
        if not kept:
            return 0
        _keep(grid, cells[place], kept, pending, watchers)
        mark = 3 - mark
    table[3] = table[mark + 2]
    return work


@helper
def _keep_room(
    grid: IntArray,
    cells: IntArray,
    needed: int,
    peers: IntArray,
    pending: IntArray,
    watchers: IntArray,
) -> None:
    """Take each value that a line needs from the cells that see all of its places on the line."""
    words = len(grid) // WORD_BITS + 1
    for place in range(len(cells)):
        bits = grid[cells[place]]
        needed &= ~(bits * (bits & (bits - 1) == 0))
    while needed:
        bit = needed & -needed
        needed ^= bit
        for word in range(words):
            seeing = -1  # A needed value has a place, so this does not stay.
            for place in range(len(cells)):
                if grid[cells[place]] & bit:
                    seeing &= peers[cells[place] * words + word]
            while seeing:
                _keep(grid, WORD_BITS * word + lowest_bit_index(seeing), ~bit, pending, watchers)
                seeing &= seeing - 1

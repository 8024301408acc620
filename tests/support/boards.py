"""Boards of our own making."""

import random

from sudokuq.core.board import SYMBOLS
from sudokuq.core.rules import default_box

PUZZLE = "53..7....6..195....98....6.8...6...34..8.3..17...2...6.6....28....419..5....8..79"
SOLVED = "534678912672195348198342567859761423426853791713924856961537284287419635345286179"
CLASHING = PUZZLE[:8] + "5" + PUZZLE[9:]
SMALL = "1234341221434321"


def solved_grid(size, rng):
    """A random solved grid, as a flat list of values."""
    height, width = default_box(size)

    def shuffled_lines(band):
        bands = rng.sample(range(size // band), size // band)
        return [start * band + line for start in bands for line in rng.sample(range(band), band)]

    values = rng.sample(range(1, size + 1), size)
    columns = shuffled_lines(width)
    return [
        values[(width * (row % height) + row // height + column) % size]
        for row in shuffled_lines(height)
        for column in columns
    ]


def as_text(cells):
    return "".join(("." + SYMBOLS)[value] for value in cells)


def mixed_boards(count, seed=0):
    """Solved 9×9 boards, of which every tenth, from the first, has one cell changed."""
    rng = random.Random(seed)
    grids = [as_text(solved_grid(9, rng)).encode() for _ in range(min(count, 500))]
    boards = []
    for index in range(count):
        if index % len(grids) == 0:
            relabel = bytes.maketrans(b"123456789", bytes(rng.sample(list(b"123456789"), 9)))
        board = grids[index % len(grids)].translate(relabel).decode()
        if index % 10 == 0:
            cell = rng.randrange(81)
            board = f"{board[:cell]}{int(board[cell]) % 9 + 1}{board[cell + 1 :]}"
        boards.append(board)
    return boards

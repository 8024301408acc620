"""Recognises a samurai Sudoku: five 9×9 grids in an X, whose corner boxes overlap.

sudokuq cannot judge one. The parsers use these tests to refuse it with a clear error, where they
would otherwise judge it as one 21×21 board or as five separate boards.
"""

from collections.abc import Sequence

SIZE = 21  # The side of the square that the five grids fit in.
CELLS = 369  # Five grids of 81 cells, less the four boxes that they share.
REFUSAL = "a samurai (five overlapping grids), which sudokuq cannot judge"

# The top left cell of each grid, as (row, column) in the 21×21 square.
_GRID_ORIGINS = ((0, 0), (0, 12), (6, 6), (12, 0), (12, 12))
_GRID_CELLS = {
    (top + r) * SIZE + left + c for top, left in _GRID_ORIGINS for r in range(9) for c in range(9)
}
_GAPS = sorted(set(range(SIZE**2)) - _GRID_CELLS)
_MIN_GIVENS = 20  # With fewer, the gaps of a real 21×21 board could be empty by chance.
# The cells of a 9×9 grid's corner boxes: top left, top right, bottom left, bottom right.
_CORNER_BOXES = [
    [(top + r) * 9 + left + c for r in range(3) for c in range(3)]
    for top in (0, 6)
    for left in (0, 6)
]


def is_padded(board: bytes) -> bool:
    """Return whether `board` looks like a samurai padded with blanks to 21×21.

    Such a board has no value above 9, and no value in the gaps between the five grids.
    """
    if len(board) != SIZE**2 or max(board) > 9 or any(board[cell] for cell in _GAPS):
        return False
    return len(board) - board.count(0) >= _MIN_GIVENS


def are_ragged_rows(widths: Sequence[int]) -> bool:
    """Return whether these row widths are a samurai's, with all or some of its gaps left out."""
    if len(widths) != SIZE or len(set(widths)) == 1:
        return False
    # The top and bottom six rows cross two grids, with or without the gap between them. The middle
    # three cross one grid, with no gap, the left gap or both. The other rows have no gap.
    top, middle = widths[0], widths[9]
    expected = [top] * 6 + [SIZE] * 3 + [middle] * 3 + [SIZE] * 3 + [top] * 6
    return top in (18, SIZE) and middle in (9, 15, SIZE) and list(widths) == expected


def grids_overlap(grids: Sequence[bytes]) -> bool:
    """Return whether one of five 9×9 grids shares its corner boxes with the others."""
    corners = [[bytes(grid[index] for index in box) for box in _CORNER_BOXES] for grid in grids]
    for centre in corners:
        # A corner of the centre grid is the opposite corner of its neighbour.
        shared = [
            box
            for index, box in enumerate(centre)
            if any(box) and any(other != centre and other[3 - index] == box for other in corners)
        ]
        # Require two shared boxes and five givens in them, so that a chance match does not count.
        if len(shared) >= 2 and sum(9 - box.count(0) for box in shared) >= 5:
            return True
    return False

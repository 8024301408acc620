"""Recognise a samurai: five 9×9 grids whose corners overlap, which sudokuq cannot judge."""

from collections.abc import Sequence

SIZE, CELLS = 21, 369
REFUSAL = "a samurai (five overlapping grids), which sudokuq cannot judge"

_CORNERS = ((0, 0), (0, 12), (6, 6), (12, 0), (12, 12))
_USED = {(top + r) * SIZE + left + c for top, left in _CORNERS for r in range(9) for c in range(9)}
_GAPS = sorted(set(range(SIZE**2)) - _USED)
_FEWEST_GIVENS = 20
# For each corner box of a grid, its cells.
_BOXES = [
    [(top + r) * 9 + left + c for r in range(3) for c in range(3)]
    for top in (0, 6)
    for left in (0, 6)
]


def is_padded(board: bytes) -> bool:
    """Whether a 21×21 board has only values to 9, and none in the gaps between five grids."""
    if len(board) != SIZE**2 or max(board) > 9 or any(board[at] for at in _GAPS):
        return False
    return len(board) - board.count(0) >= _FEWEST_GIVENS


def are_ragged_rows(widths: Sequence[int]) -> bool:
    """Whether 21 rows of these widths are a samurai's, with all or some of its gaps left out."""
    if len(widths) != SIZE or len(set(widths)) == 1:
        return False
    top, middle = widths[0], widths[9]
    bands = [top] * 6 + [SIZE] * 3 + [middle] * 3 + [SIZE] * 3 + [top] * 6
    return top in (18, SIZE) and middle in (9, 15, SIZE) and list(widths) == bands


def overlap(grids: Sequence[bytes]) -> bool:
    """Whether, of five 9×9 grids, one shares corner boxes with the others."""
    corners = [[bytes(grid[at] for at in box) for box in _BOXES] for grid in grids]
    for centre in corners:
        shared = [
            box
            for at, box in enumerate(centre)
            if any(box) and any(other != centre and other[3 - at] == box for other in corners)
        ]
        if len(shared) >= 2 and sum(9 - box.count(0) for box in shared) >= 5:
            return True
    return False

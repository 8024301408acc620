"""The 9×9 checker that one would write first. It says only whether a board is valid."""

GROUPS = [[9 * row + column for column in range(9)] for row in range(9)]
GROUPS += [[9 * row + column for row in range(9)] for column in range(9)]
GROUPS += [
    [9 * (top + row) + left + column for row in range(3) for column in range(3)]
    for top in (0, 3, 6)
    for left in (0, 3, 6)
]


def is_valid(board):
    for group in GROUPS:
        seen = set()
        for cell in group:
            mark = board[cell]
            if mark != ".":
                if mark in seen:
                    return False
                seen.add(mark)
    return True

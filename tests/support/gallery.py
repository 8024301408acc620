"""A board for each thing that can be drawn. Run it to see them: it prints an HTML page."""

from sudokuq import draw
from tests.support.boards import CLASHING, HARD, PUZZLE, SOLVED

BENT = [[1, 1], [1, 2], [2, 3], [3, 3], [4, 2]]
ROW, COLUMN = [[1, at] for at in range(6)], [[at, 4] for at in range(5, -1, -1)]
PAIRS = [{"cells": cells} for cells in ([[0, 0], [0, 1]], [[3, 1], [2, 1]], [[3, 3], [5, 4]])]
LINES = [{"cells": BENT}]
ACROSS = [{"cells": ROW}, {"cells": COLUMN}, {"cells": [[4, 0], [4, 1], [5, 2]]}]

# The last of each has cells that a setter would not choose, where the kind allows that.
CONSTRAINTS = {
    **dict.fromkeys(["even", "odd", "equal"], ({"cells": [[1, 1], [2, 3], [4, 4]]},)),
    **dict.fromkeys(["thermo", "renban", "palindrome", "between", "zipper"], LINES),
    **dict.fromkeys(["region_sum", "entropic", "modular"], LINES),
    **dict.fromkeys(["x", "v", "greater"], PAIRS),
    "candidates": [{"cells": [[1, 1], [2, 3]], "values": [1, 2, 5]}],
    "arrow": [
        {"circle": [[0, 0]], "cells": [[1, 1], [1, 2]]},
        {"circle": [[5, 0], [5, 1]], "cells": [[4, 2], [4, 3], [3, 4], [2, 4]]},
    ],
    "whisper": [*LINES, {"cells": [[5, 3], [5, 4], [4, 5]], "difference": 2}],
    "white_dot": [*PAIRS, {"cells": [[0, 4], [0, 5]], "difference": 3}],
    "black_dot": [*PAIRS, {"cells": [[0, 4], [0, 5]], "ratio": 3}],
    "little_killer": [
        {"cells": cells, "sum": 6 * len(cells) - 2}
        for cells in ([[0, 3], [1, 4], [2, 5]], [[5, 5]], [[4, 0], [4, 1]])
    ],
    "sandwich": [each | {"sum": 12} for each in ACROSS],
    "x_sum": [each | {"sum": 12} for each in ACROSS],
    "skyscraper": [each | {"count": 3} for each in ACROSS],
    "quadruple": [
        {"cells": [[0, 0], [0, 1], [1, 0], [1, 1]], "values": [1, 2, 2, 5]},
        {"cells": [[0, 3], [0, 4], [1, 3], [1, 4]], "values": [3, 6]},
        {"cells": [[4, 1], [4, 2], [4, 3]], "values": [1, 4, 6]},
    ],
    "no_unmarked": [{"of": ["white_dot", "x"]}],
}
RULES = {
    "cages": {
        "cages": [
            {"sum": 14, "cells": [[0, 0], [1, 0], [1, 1], [1, 2]]},
            {"cells": [[0, 4], [0, 5]]},
            {"sum": 7, "cells": [[4, 1], [3, 4], [4, 4]]},
        ]
    },
    "regions": {"regions": "aaaabb acabbb ccccdb ecdddd eeefdf eeffff"},
    "box": {"box": [3, 2]},
    "groups": {"groups": [[[1, 1], [1, 2], [2, 1], [2, 2]], [[4, 0], [4, 4]]]},
    "diagonal": {"diagonal": True},
    "anti_knight": {"anti_knight": True},
    "anti_king": {"anti_king": True},
    **{
        kind: {"constraints": [{"type": kind, **each} for each in some]}
        for kind, some in CONSTRAINTS.items()
    },
}
BOARD = "...... .3.... ...2.. ...... ...... .....4"
TWO_WAYS = ".." + PUZZLE[2:71] + "." + PUZZLE[72:]
ANSWERS = {
    "conflicts": {"board": CLASHING},
    "solution": {"board": PUZZLE, "check": "solutions"},
    "mistakes": {"board": "5312" + PUZZLE[4:], "puzzle": PUZZLE, "include": ["mistakes"]},
    "ambiguity": {"board": TWO_WAYS, "include": ["ambiguity"]},
    "culprits": {"board": "531" + PUZZLE[3:], "include": ["culprits"]},
    "redundant": {"board": PUZZLE, "include": ["redundant"]},
    "hint": {"board": SOLVED[:4] + PUZZLE[4:], "puzzle": PUZZLE, "include": ["hint"]},
    "candidates": {"board": PUZZLE, "include": ["candidates"]},
    "steps": {"board": HARD[0], "include": ["hint"]},
}
JOBS = {name: {"board": BOARD, "rules": rules} for name, rules in RULES.items()} | ANSWERS

if __name__ == "__main__":
    print('<!doctype html><meta charset="utf-8"><body style="display:flex;flex-wrap:wrap">')
    for name, job in JOBS.items():
        print(f'<figure style="margin:8px">{name}<br>{draw(job)}</figure>')

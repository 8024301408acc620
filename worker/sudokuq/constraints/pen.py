"""The strokes of which a drawing is made, as SVG.

A point is (row, column), with a cell's centre at whole numbers, and a length is in cells. Colours
are attributes, so that any program shows them. Each is also a class, for the page's dark theme.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from html import escape
from itertools import count, takewhile
from math import dist
from typing import Literal, TypeAlias, get_args

from sudokuq.core.rules import Cell

Point: TypeAlias = tuple[float, float]
Layer: TypeAlias = Literal["shading", "lines", "grid", "clues", "values"]
"""From the bottom up."""

CELL_SIZE = 40  # In the SVG's own units.
ORTHOGONAL_STEPS = ((0, 1), (1, 0), (0, -1), (-1, 0))
DIAGONAL_STEPS = ((1, 1), (1, -1), (-1, 1), (-1, -1))
_COLOURS = {
    "paper": "#fff",
    "ink": "#1b2330",
    "pencil": "#667085",
    "grey": "#cdd1d8",
    "entry": "#1d55c8",
    "fault": "#c4182b",
    "doubt": "#9a5b00",
    "help": "#13753c",
    "white": "#fff",
    "black": "#000",
    "green": "#86e09a",
    "pink": "#f3a8ec",
    "lavender": "#c9bcf7",
    "blue": "#96d0fa",
    "peach": "#ffc79c",
    "teal": "#7fd8d0",
}
_MOST_STACKED = 3


class Pen:
    """`reach` is how far outside the grid it has drawn. `notes` go under the grid."""

    def __init__(self, size: int, symbols: str) -> None:
        self.size, self.symbols = size, symbols
        self.layers: dict[Layer, list[str]] = {name: [] for name in get_args(Layer)}
        self.notes: dict[str, None] = {}
        self.margin = 0.1
        self._clues = Counter[Cell]()

    def note(self, text: str) -> None:
        self.notes[text] = None

    def strokes(
        self,
        lines: Iterable[Sequence[Point]],
        colour: str,
        width: float,
        layer: Layer = "lines",
        dashed: bool = False,
    ) -> None:
        path = "".join("M" + "L".join(map(_place, line)) for line in lines)
        dashes = ' stroke-dasharray="3 3" stroke-linecap="butt"' if dashed else ""
        self.layers[layer].append(f'<path d="{path}"{_paint(None, colour, width)}{dashes}/>')

    def line(
        self, points: Sequence[Point], colour: str, width: float, layer: Layer = "lines"
    ) -> None:
        self.strokes([[points[0], *points]], colour, width, layer)  # So that one point shows too.

    def shape(
        self,
        centre: Point,
        side: float,
        fill: str | None,
        outline: str | None = None,
        *,
        roundness: float = 1,
        opacity: float = 1,
        layer: Layer = "lines",
    ) -> None:
        """A circle or, with no `roundness`, a square."""
        x, y = _units(centre[1] + 0.5 - side / 2), _units(centre[0] + 0.5 - side / 2)
        box = f'x="{x}" y="{y}" width="{_units(side)}" height="{_units(side)}"'
        corners = f' rx="{_units(roundness * side / 2)}"' if roundness else ""
        tint = f' fill-opacity="{opacity}"' if opacity < 1 else ""
        self.layers[layer].append(f"<rect {box}{corners}{_paint(fill, outline, 0.04)}{tint}/>")

    def write(
        self,
        centre: Point,
        text: str,
        height: float,
        colour: str = "ink",
        layer: Layer = "clues",
        bold: bool = False,
    ) -> None:
        x, y = _units(centre[1] + 0.5), _units(centre[0] + 0.5 + 0.35 * height)
        font = f'font-size="{_units(height)}"' + ' font-weight="600"' * bold
        start = f'<text x="{x}" y="{y}" {font}{_paint(colour)}>'
        self.layers[layer].append(f"{start}{escape(text)}</text>")

    def label(self, cell: Cell, text: str, corner: Cell = (-1, -1)) -> None:
        """Small print in a corner of the cell, clear of what is under it."""
        row, half = cell[0] + 0.33 * corner[0], 0.075 * len(text)
        column = cell[1] + (0.44 - half) * corner[1]
        self.line(
            [(row, column - half + 0.08), (row, column + half - 0.08)], "paper", 0.23, "clues"
        )
        self.write((row, column), text, 0.25)

    def arrowhead(self, tail: Point, tip: Point, length: float, colour: str, layer: Layer) -> None:
        """An arrow's head."""
        back = towards(tip, tail, length)
        down, across = 0.8 * (back[0] - tip[0]), 0.8 * (back[1] - tip[1])
        barbs = (back[0] + across, back[1] - down), (back[0] - across, back[1] + down)
        self.line([barbs[0], tip, barbs[1]], colour, 0.045, layer)

    def lettered_line(self, cells: Sequence[Cell], colour: str, letter: str, noun: str) -> None:
        """The letter tells it from other lines without its colour."""
        self.line(cells, colour, 0.24)
        start = towards(cells[0], cells[1], 0.5)
        self.shape(start, 0.34, colour, layer="clues")
        self.write(start, letter, 0.25 if len(letter) == 1 else 0.19)
        self.note(f"{letter}: {noun}")

    def place_mark(self, cells: Sequence[Cell]) -> Point:
        """Where a mark on these cells goes. Unless they meet there, dashes lead to it."""
        rows, columns = zip(*cells, strict=True)
        middle = sum(rows) / len(cells), sum(columns) / len(cells)
        if len(cells) == 4 and all(0.7 < dist(cell, middle) < 0.71 for cell in cells):
            return middle
        if len(cells) == 2 and dist(*cells) == 1:
            return middle
        if min(dist(cell, middle) for cell in cells) < 0.4:  # It would hide a value.
            middle = middle[0] - 0.5, middle[1]
        ties = [(middle, towards(cell, middle, 0.25)) for cell in cells]
        self.strokes(ties, "pencil", 0.04, dashed=True)
        return middle

    def outside_clue(
        self,
        cells: Sequence[Cell],
        number: int,
        noun: str,
        steps: Sequence[Cell] = ORTHOGONAL_STEPS,
    ) -> Point | None:
        """Write it outside the grid, if the cells cross it from there. Else it labels a line."""
        first = cells[0]
        for down, across in steps:
            spot = first[0] - down, first[1] - across
            ray = ((first[0] + down * at, first[1] + across * at) for at in count())
            if not self._has(spot) and [*takewhile(self._has, ray)] == [*cells]:
                away = 0.95 + 0.7 * min(self._clues[spot], _MOST_STACKED - 1)
                self._clues[spot] += 1
                self.margin = max(self.margin, away)
                place = first[0] - down * away, first[1] - across * away
                self.write(place, str(number), 0.36)
                return place
        self.strokes([cells], "pencil", 0.04, dashed=True)
        self.label(first, f"{noun} {number}", (1, -1))
        return None

    def _has(self, cell: Cell) -> bool:
        return min(cell) >= 0 and max(cell) < self.size


def towards(start: Point, goal: Point, length: float) -> Point:
    share = length / (dist(start, goal) or 1)
    return start[0] + share * (goal[0] - start[0]), start[1] + share * (goal[1] - start[1])


def _units(length: float) -> str:
    return f"{round(length * CELL_SIZE, 1):g}"


def _place(point: Point) -> str:
    return f"{_units(point[1] + 0.5)} {_units(point[0] + 0.5)}"


def _paint(fill: str | None, stroke: str | None = None, width: float = 0) -> str:
    used = [(part, name) for part, name in (("fill", fill), ("stroke", stroke)) if name]
    classes = " ".join(f"{name}-{part}" for part, name in used)
    colours = "".join(f' {part}="{_COLOURS[name]}"' for part, name in used)
    return f' class="{classes}"{colours}' + (f' stroke-width="{_units(width)}"' if stroke else "")

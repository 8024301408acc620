"""The SVG drawing primitives with which the constraints, and `presentation/drawing`, draw a board.

A point is (row, column), with the centre of a cell at whole numbers. Lengths, widths and text
heights are in cells. The fractions that callers pass are sizes chosen for their look.

Each colour is written twice: as an SVG attribute, which any viewer shows, and as a CSS class, which
lets the web page recolour the drawing for its dark theme.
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
"""The layers of a drawing, from the bottom up. A later layer covers an earlier one."""

CELL_SIZE = 40  # The side of a cell, in SVG units.
# Steps to a neighbouring cell, as (rows down, columns across).
ORTHOGONAL_STEPS = ((0, 1), (1, 0), (0, -1), (-1, 0))
DIAGONAL_STEPS = ((1, 1), (1, -1), (-1, 1), (-1, -1))
_COLOURS = {
    "paper": "#fff",  # The background.
    "ink": "#1b2330",  # Givens (the puzzle's starting values), box borders and clues.
    "pencil": "#667085",  # Thin lines and secondary text.
    "grey": "#cdd1d8",
    "entry": "#1d55c8",  # Values that the player filled in.
    "fault": "#c4182b",  # Conflicts, mistakes, and givens that leave no solution.
    "doubt": "#9a5b00",  # Cells where solutions differ, and givens that could be removed.
    "help": "#13753c",  # Hints.
    "white": "#fff",
    "black": "#000",
    "green": "#86e09a",
    "pink": "#f3a8ec",
    "lavender": "#c9bcf7",
    "blue": "#96d0fa",
    "peach": "#ffc79c",
    "teal": "#7fd8d0",
}
# Clues for one row or column stand one behind another, up to this many. Further ones overlap.
_MAX_STACKED_CLUES = 3


class Pen:
    """Collects the SVG elements of one board's drawing, layer by layer.

    `margin` is the room that the drawing needs on each side of the grid, which grows as clues are
    written there. `notes` are the entries of the legend under the grid.
    """

    def __init__(self, size: int, symbols: str) -> None:
        self.size, self.symbols = size, symbols
        self.layers: dict[Layer, list[str]] = {name: [] for name in get_args(Layer)}
        self.notes: dict[str, None] = {}  # Used as an ordered set.
        self.margin = 0.1
        self._clue_counts = Counter[Cell]()

    def note(self, text: str) -> None:
        """Add an entry to the legend, unless it is there already."""
        self.notes[text] = None

    def strokes(
        self,
        lines: Iterable[Sequence[Point]],
        colour: str,
        width: float,
        layer: Layer = "lines",
        dashed: bool = False,
    ) -> None:
        """Draw several lines as one SVG path. Each line is a list of points."""
        path = "".join("M" + "L".join(map(_coordinates, line)) for line in lines)
        dashes = ' stroke-dasharray="3 3" stroke-linecap="butt"' if dashed else ""
        self.layers[layer].append(f'<path d="{path}"{_paint(None, colour, width)}{dashes}/>')

    def line(
        self, points: Sequence[Point], colour: str, width: float, layer: Layer = "lines"
    ) -> None:
        """Draw one line through the points."""
        # The first point is doubled, so that a line of a single point shows as a dot.
        self.strokes([[points[0], *points]], colour, width, layer)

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
        """Draw a circle (`roundness` 1), a square (0) or a rounded square (in between)."""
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
        """Write text that is centred on a point."""
        # SVG places text by its baseline, which is about 0.35 of its height below its middle.
        x, y = _units(centre[1] + 0.5), _units(centre[0] + 0.5 + 0.35 * height)
        font = f'font-size="{_units(height)}"' + ' font-weight="600"' * bold
        start = f'<text x="{x}" y="{y}" {font}{_paint(colour)}>'
        self.layers[layer].append(f"{start}{escape(text)}</text>")

    def label(self, cell: Cell, text: str, corner: Cell = (-1, -1)) -> None:
        """Write small text in a corner of a cell, on a patch of background that keeps it legible.

        Despite its type, `corner` is not a cell but a direction from the cell's centre, as (rows
        down, columns across): (-1, -1) is top left, and (1, 1) is bottom right.
        """
        row, half_width = cell[0] + 0.33 * corner[0], 0.075 * len(text)
        column = cell[1] + (0.44 - half_width) * corner[1]
        self.line(
            [(row, column - half_width + 0.08), (row, column + half_width - 0.08)],
            "paper",
            0.23,
            "clues",
        )
        self.write((row, column), text, 0.25)

    def arrowhead(self, tail: Point, tip: Point, length: float, colour: str, layer: Layer) -> None:
        """Draw the head, but not the shaft, of an arrow that points from `tail` to `tip`."""
        back = towards(tip, tail, length)
        down, across = 0.8 * (back[0] - tip[0]), 0.8 * (back[1] - tip[1])
        barbs = (back[0] + across, back[1] - down), (back[0] - across, back[1] + down)
        self.line([barbs[0], tip, barbs[1]], colour, 0.045, layer)

    def lettered_line(self, cells: Sequence[Cell], colour: str, letter: str, noun: str) -> None:
        """Draw a thick line with a letter near its start, and explain the letter in the legend.

        The letter lets a reader tell the types of line apart without relying on colour.
        """
        self.line(cells, colour, 0.24)
        start = towards(cells[0], cells[1], 0.5)
        self.shape(start, 0.34, colour, layer="clues")
        self.write(start, letter, 0.25 if len(letter) == 1 else 0.19)
        self.note(f"{letter}: {noun}")

    def place_mark(self, cells: Sequence[Cell]) -> Point:
        """Return the point at which to draw a mark, such as a dot, that belongs to these cells.

        That is their shared edge or corner. If they have none, this draws dashed lines from the
        point to each cell.
        """
        rows, columns = zip(*cells, strict=True)
        middle = sum(rows) / len(cells), sum(columns) / len(cells)
        # The four cells around a corner are each √2 / 2, or 0.707, away from it.
        if len(cells) == 4 and all(0.7 < dist(cell, middle) < 0.71 for cell in cells):
            return middle
        if len(cells) == 2 and dist(*cells) == 1:
            return middle
        if min(dist(cell, middle) for cell in cells) < 0.4:  # The mark would hide a value.
            middle = middle[0] - 0.5, middle[1]
        connectors = [(middle, towards(cell, middle, 0.25)) for cell in cells]
        self.strokes(connectors, "pencil", 0.04, dashed=True)
        return middle

    def outside_clue(
        self,
        cells: Sequence[Cell],
        number: int,
        noun: str,
        steps: Sequence[Cell] = ORTHOGONAL_STEPS,
    ) -> Point | None:
        """Write a number outside the grid, in front of the first cell, and return its position.

        That is possible only if the cells run from edge to edge in the direction of one of `steps`,
        which are (rows down, columns across), not cells. Otherwise this draws a dashed line through
        them, labels it with `noun` and the number, and returns None.
        """
        first = cells[0]
        for down, across in steps:
            before_first = first[0] - down, first[1] - across
            ray = ((first[0] + down * step, first[1] + across * step) for step in count())
            starts_at_edge = not self._is_on_board(before_first)
            if starts_at_edge and [*takewhile(self._is_on_board, ray)] == [*cells]:
                earlier_clues = min(self._clue_counts[before_first], _MAX_STACKED_CLUES - 1)
                distance = 0.95 + 0.7 * earlier_clues
                self._clue_counts[before_first] += 1
                self.margin = max(self.margin, distance)
                position = first[0] - down * distance, first[1] - across * distance
                self.write(position, str(number), 0.36)
                return position
        self.strokes([cells], "pencil", 0.04, dashed=True)
        self.label(first, f"{noun} {number}", (1, -1))
        return None

    def _is_on_board(self, cell: Cell) -> bool:
        return min(cell) >= 0 and max(cell) < self.size


def towards(start: Point, goal: Point, length: float) -> Point:
    """Return the point that is `length` away from `start`, in the direction of `goal`."""
    share = length / (dist(start, goal) or 1)
    return start[0] + share * (goal[0] - start[0]), start[1] + share * (goal[1] - start[1])


def _units(length: float) -> str:
    """Convert a length in cells to the text of that length in SVG units."""
    return f"{round(length * CELL_SIZE, 1):g}"


def _coordinates(point: Point) -> str:
    """Convert a point to the "x y" of an SVG path."""
    return f"{_units(point[1] + 0.5)} {_units(point[0] + 0.5)}"


def _paint(fill: str | None, stroke: str | None = None, width: float = 0) -> str:
    """Return the SVG attributes that give an element these named colours."""
    used = [(part, name) for part, name in (("fill", fill), ("stroke", stroke)) if name]
    classes = " ".join(f"{name}-{part}" for part, name in used)
    colours = "".join(f' {part}="{_COLOURS[name]}"' for part, name in used)
    return f' class="{classes}"{colours}' + (f' stroke-width="{_units(width)}"' if stroke else "")

"""Read NumPy's `.npy` files, which hold one board or a stack of them.

The "line" that is reported for a board is its position in the stack, counting from 1.
"""

from collections.abc import Iterator
from math import isqrt, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sudokuq.core.board import MAX_SIZE, MIN_SIZE, SIZE_OF_LENGTH, to_text
from sudokuq.errors import MalformedJob
from sudokuq.formats.binary import reporting_damage_to
from sudokuq.formats.cell_syntax import CellSyntax
from sudokuq.formats.findings import Found, FoundBoard, Reading, Run
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.readers.sizes import are_rows
from sudokuq.formats.readers.values import as_board, as_text
from sudokuq.formats.source import MAX_LINE_LENGTH, Source

_BYTES_PER_CHUNK = 2**18


def recognise(source: Source, options: ReadOptions) -> Reading | None:
    """Return a reading if the file starts with NumPy's magic bytes."""
    if not source.start.startswith(np.lib.format.MAGIC_PREFIX):
        return None
    return Reading("a NumPy array", _read(source, options))


def as_texts(numbers: NDArray[Any], options: ReadOptions) -> list[str] | None:
    """Convert an array with one board in each row to a string for each board, in one step.

    Returns None unless every number is a value or a blank, in the default alphabet.
    """
    length = numbers.shape[1]
    if numbers.dtype.kind not in "iuf" or length not in SIZE_OF_LENGTH or options.symbols:
        return None
    blanks = [float(blank) for blank in options.blanks if blank.lstrip("-").isdigit()]
    if blanks:
        numbers = np.where(np.isin(numbers, blanks), 0, numbers)
    with np.errstate(invalid="ignore"):
        cells = numbers.astype(np.uint8)
    if (cells != numbers).any() or cells.max(initial=0) > isqrt(length):
        return None
    text = to_text(cells.tobytes())
    return [text[start : start + length] for start in range(0, len(text), length)]


def _read(source: Source, options: ReadOptions) -> Iterator[Found]:
    """Yield the boards, a slice of the array at a time."""
    syntax = CellSyntax(options)
    with source.on_disk() as path:

        def map_stack() -> NDArray[Any]:
            """Memory-map the file.

            A new mapping for each slice releases the memory pages that have been read.
            """
            with reporting_damage_to("NumPy file, or one of Python objects"):
                return _as_stack(np.load(path, mmap_mode="r", allow_pickle=False), options)

        stack = map_stack()
        step = max(1, _BYTES_PER_CHUNK // max(1, stack[:1].nbytes))
        for start in range(0, len(stack), step):
            chunk = np.array(map_stack()[start : start + step])
            lines = range(start + 1, start + 1 + len(chunk))
            if texts := as_texts(chunk.reshape(len(chunk), -1), options):
                yield Run(lines, texts)
                continue
            if chunk.dtype.kind == "S":
                chunk = np.vectorize(as_text, otypes=[object])(chunk)
            elif chunk.dtype.kind == "f":
                chunk = np.where(np.isnan(chunk), 0, chunk)
            yield from map(FoundBoard, lines, (as_board(board, syntax) for board in chunk.tolist()))


def _as_stack(array: NDArray[Any], options: ReadOptions) -> NDArray[Any]:
    """Return the array with one board at each index of its first axis. Raises MalformedJob."""
    shape, is_text = array.shape, array.dtype.kind in "SU"
    if array.dtype.kind not in "iufSU" or not 0 < array.itemsize <= MAX_LINE_LENGTH:
        raise MalformedJob(f"the array holds {array.dtype}, not numbers or boards as text")
    # Drop any axis of length 1, such as the channel axis that image models use.
    while len(shape) > 3 and 1 in shape[1:]:
        shape = (array := array.squeeze(shape.index(1, 1))).shape
    # A list of strings that are each as long as a board, of which the smallest has 16 cells.
    if is_text and len(shape) == 1 and len(array) and len(as_text(array[0])) >= 16:
        return array
    is_square = len(shape) > 1 and shape[-2] == shape[-1] and MIN_SIZE <= shape[-1] <= MAX_SIZE
    # A 16×16 or 25×25 array may be one large board, or a small board in each row.
    if len(shape) == 2 and is_square and shape[1] in SIZE_OF_LENGTH:
        is_square = are_rows([[*map(as_text, row)] for row in array.tolist()], shape[1], options)
    if (len(shape) == 1 and prod(shape) <= MAX_SIZE**2) or (len(shape) == 2 and is_square):
        return array[np.newaxis]
    if (len(shape) == 2 and shape[1] in SIZE_OF_LENGTH) or (len(shape) == 3 and is_square):
        return array
    raise MalformedJob(f"the array has shape {shape}, not (N, n, n), (N, n²) or (n, n)")

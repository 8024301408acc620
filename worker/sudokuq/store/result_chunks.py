"""Pack and unpack a chunk of results: the rows of a batch that one task has judged.

This is a stored format, so every later release must be able to read it. A chunk is compressed with
zlib. Inside is one line of JSON, and then three little-endian arrays: a summary of each row, a
header for each conflict, and the cells of all conflicts. In the code, the first two are `row_heads`
and `heads`. `answers` are the extras, such as hints, that the job named in `include`.
"""

import zlib

import numpy as np
from pydantic_core import from_json, to_json

from sudokuq.core.board import SYMBOLS, to_text, translate
from sudokuq.core.conflicts import CELL, HEAD, Conflicts
from sudokuq.core.rules import RULE_CODES
from sudokuq.core.solutions import ONE
from sudokuq.models import ErrorInfo, Results
from sudokuq.models.results import ROW_HEAD
from sudokuq.store.records import from_a_newer_release

_VERSION = 2
# A conflict's header, by version of the chunk. Version 1 counts its cells in a single byte.
_HEADS = {1: np.dtype([*HEAD.descr[:-1], ("cells", "u1")]), 2: HEAD}
_IS_KNOWN_RULE = np.isin(np.arange(256), list(RULE_CODES.values()))


def pack(results: Results) -> bytes:
    heads, cells = results.conflicts
    header = {
        "v": _VERSION,
        "first": results.batch_indexes[0],
        "rows": len(results),
        "conflicts": len(heads),
        "refs": results.refs,
        "errors": list(results.errors.items()),
        "solutions": _solutions_as_text(results),
    }
    if results.answers:
        header |= {"include": results.include, "answers": results.answers}
    arrays = [
        array.tobytes() for array in (results.row_heads, heads.astype(_HEADS[_VERSION]), cells)
    ]
    return zlib.compress(b"".join([to_json(header), b"\n", *arrays]), level=1)


def unpack(job_id: str, packed: bytes, has_solutions: bool) -> Results:
    line, _, arrays = zlib.decompress(packed).partition(b"\n")
    header = from_json(line)
    if header["v"] not in _HEADS:
        raise from_a_newer_release(job_id)
    row_heads = np.frombuffer(arrays, ROW_HEAD, header["rows"])
    heads = np.frombuffer(arrays, _HEADS[header["v"]], header["conflicts"], row_heads.nbytes)
    if not _IS_KNOWN_RULE[heads["rule"]].all():
        raise from_a_newer_release(job_id)
    cells = np.frombuffer(arrays, CELL, -1, row_heads.nbytes + heads.nbytes)
    errors = {row: ErrorInfo(**error) for row, error in header["errors"]}
    solved = None
    if has_solutions:
        width = int(row_heads["size"].max()) ** 2
        rows, texts = zip(*header["solutions"], strict=True) if header["solutions"] else ((), ())
        values = translate("".join([text.ljust(width, ".") for text in texts]), SYMBOLS)
        solved = np.zeros((len(row_heads), width), np.uint8)
        solved[list(rows)] = np.frombuffer(values, np.uint8).reshape(len(rows), width)
    conflicts = Conflicts(heads.astype(HEAD), cells)
    asked = {name: header[name] for name in ("include", "answers") if name in header}
    results = Results(row_heads, conflicts, header["refs"], errors, solved, **asked)
    return results.starting_at(header["first"])


def _solutions_as_text(results: Results) -> list[tuple[int, str]]:
    """Return the position and the solution of each row that has exactly one."""
    if (cells := results.solved_cells) is None:
        return []
    rows, width = np.flatnonzero(results.row_heads["solutions"] == ONE), cells.shape[1]
    text = to_text(cells[rows].tobytes())
    return [
        (row, text[index * width : (index + 1) * width].rstrip("."))
        for index, row in enumerate(rows.tolist())
    ]

"""JSON and JSON Lines: boards, jobs or the records of a data set."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from pydantic_core import from_json

from sudokuq.errors import MalformedJob
from sudokuq.formats.findings import Damaged, Reading
from sudokuq.formats.marks import Marks, starts_json
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.readers.datasets import RecordReader, is_data_set
from sudokuq.formats.readers.jobs import read_job
from sudokuq.formats.readers.json_nodes import Node, parse, read_document
from sudokuq.formats.readers.wrappers import Unwrapper
from sudokuq.formats.remarks import is_remark
from sudokuq.formats.source import MAX_LINE, SAMPLE, Source
from sudokuq.models.job import MAX_JOB_BYTES

# Lists as C, Python and NumPy write them, and a grid's rows with no list around them.
_OTHER_LANGUAGE = re.compile(
    r"""\{\s*[{\d] | None | nan | ' | \d\ +\d | \d\.[\ ,\]] | [\d\]],\s*\]
    | \A\s*\[ (\s*\w+\s*,){3,14} \s*\w+\s* \] ,? \s*\n""",
    re.VERBOSE,
)


def recognise(source: Source, options: ReadOptions) -> Reading | None:
    if not (form := options.format or _form(source)):
        return None
    unwrapper, choices = Unwrapper(options), {}
    nodes: Iterator[Node | Damaged]
    if form == "jsonl":
        name, nodes = "JSON Lines", _on_lines(source, unwrapper)
    else:
        root = read_document(source, MAX_JOB_BYTES, ": give a job a line, with --format jsonl")
        name, nodes, choices = "JSON", unwrapper.items(root), unwrapper.choices(root)
    first = _first(nodes)
    objects = [n.value for n in first if isinstance(n, Node) and isinstance(n.value, dict)]
    marks, nodes = Marks(options), chain(first, nodes)
    if not is_data_set(objects, options):
        jobs = (node if isinstance(node, Damaged) else read_job(node, marks) for node in nodes)
        return Reading(f"{name} with boards or jobs", jobs, choices)
    reader = RecordReader(objects, options)
    records = (node if isinstance(node, Damaged) else reader.read(node) for node in nodes)
    return Reading(f"{name} with the records of a data set", records, choices | reader.choices)


def _form(source: Source) -> str | None:
    lines, whole = source.sample, 0
    if '"' not in (text := "\n".join(lines)) and _OTHER_LANGUAGE.search(text):
        return None
    for line in filter(starts_json, lines):
        with suppress(ValueError):
            from_json(line)
            whole += 1
    is_named_so = source.suffix in (".jsonl", ".ndjson") and lines[:1] not in (["["], ["{"])
    if is_named_so or 1 < len(lines) <= 2 * whole:
        return "jsonl"
    return "json" if lines and starts_json(lines[0]) else None


def _on_lines(source: Source, unwrapper: Unwrapper) -> Iterator[Node | Damaged]:
    for number, line in source.lines(MAX_JOB_BYTES):
        try:
            if not is_remark(line):
                yield from unwrapper.items(parse(line.strip("\ufeff \t,"), number))
        except MalformedJob as error:
            yield Damaged(number, error)


def _first(nodes: Iterator[Node | Damaged]) -> list[Node | Damaged]:
    """Enough to tell jobs from records, without holding many long lines."""
    first, texts = [], set()
    for node in nodes:
        first.append(node)
        if isinstance(node, Node) and len(node.text) > MAX_LINE:
            texts.add(id(node.text))
        if len(first) == SAMPLE or len(texts) > 1:
            break
    return first

"""Read JSON and JSON Lines files, which hold boards, jobs or the records of a data set.

`wrappers` finds the values that hold boards. The first of them decide whether `jobs` or `datasets`
reads the file.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

from pydantic_core import from_json

from sudokuq.errors import MalformedJob
from sudokuq.formats.boilerplate import is_boilerplate
from sudokuq.formats.cell_syntax import starts_json
from sudokuq.formats.findings import Damaged, Reading
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.parts.classifier import labels_choice
from sudokuq.formats.readers.datasets import RecordReader, is_data_set
from sudokuq.formats.readers.jobs import JobReader
from sudokuq.formats.readers.json_nodes import JsonNode, parse, read_document
from sudokuq.formats.readers.wrappers import Unwrapper
from sudokuq.formats.source import MAX_LINE_LENGTH, SAMPLE_SIZE, Source
from sudokuq.models.job import MAX_JOB_BYTES

# Text that starts like JSON but is not, and is left to the text readers: lists as C, Python and
# NumPy write them (braces, None, nan, single quotes, spaced numbers, `5.`, a trailing comma), or a
# grid's rows with no list around them.
_OTHER_LANGUAGE = re.compile(
    r"""\{\s*[{\d] | None | nan | ' | \d\ +\d | \d\.[\ ,\]] | [\d\]],\s*\]
    | \A\s*\[ (\s*\w+\s*,){3,14} \s*\w+\s* \] ,? \s*\n""",
    re.VERBOSE,
)


def recognise(source: Source, options: ReadOptions) -> Reading | None:
    """Return a reading if the file is JSON or JSON Lines, or if `--format` says that it is."""
    if not (form := options.format or _detect_format(source)):
        return None
    unwrapper, choices = Unwrapper(options), {}
    nodes: Iterator[JsonNode | Damaged]
    if form == "jsonl":
        name, nodes = "JSON Lines", _json_lines_nodes(source, unwrapper)
    else:
        root = read_document(source, MAX_JOB_BYTES, ": give a job a line, with --format jsonl")
        name, nodes, choices = "JSON", unwrapper.items(root), unwrapper.choices(root)
    first = _take_sample(nodes)
    objects = [n.value for n in first if isinstance(n, JsonNode) and isinstance(n.value, dict)]
    jobs = JobReader(options)
    records = RecordReader(objects, options, jobs) if is_data_set(objects, options) else None
    read = (records or jobs).read
    found = (node if isinstance(node, Damaged) else read(node) for node in chain(first, nodes))
    # Read the first value now, so that --explain can list the keys that are skipped.
    start = [*islice(found, min(len(first), 1))]
    if records:
        choices |= records.rows.choices
    classifiers = [
        unwrapper.classifier,
        jobs.classifier,
        *([records.rows.classifier] if records else []),
    ]
    content = "the records of a data set" if records else "boards or jobs"
    return Reading(
        f"{name} with {content}", chain(start, found), choices | labels_choice(*classifiers)
    )


def _detect_format(source: Source) -> str | None:
    """Return "json", "jsonl", or None if the file is neither.

    It is JSON Lines if its name says so, or if at least half of several lines are JSON values.
    """
    lines, json_line_count = source.sample, 0
    if '"' not in (text := "\n".join(lines)) and _OTHER_LANGUAGE.search(text):
        return None
    for line in filter(starts_json, lines):
        with suppress(ValueError):
            from_json(line)
            json_line_count += 1
    has_jsonl_suffix = source.suffix in (".jsonl", ".ndjson") and lines[:1] not in (["["], ["{"])
    if has_jsonl_suffix or 1 < len(lines) <= 2 * json_line_count:
        return "jsonl"
    return "json" if lines and starts_json(lines[0]) else None


def _json_lines_nodes(source: Source, unwrapper: Unwrapper) -> Iterator[JsonNode | Damaged]:
    """Yield the values on each line of JSON Lines. A bad line is an error of its own."""
    for number, line in source.lines(MAX_JOB_BYTES):
        try:
            if not is_boilerplate(line):
                yield from unwrapper.items(parse(line.strip("\ufeff \t,"), number))
        except MalformedJob as error:
            yield Damaged(number, error)


def _take_sample(nodes: Iterator[JsonNode | Damaged]) -> list[JsonNode | Damaged]:
    """Take enough nodes to tell jobs from records, but stop at the second very long line."""
    first, long_texts = [], set()
    for node in nodes:
        first.append(node)
        if isinstance(node, JsonNode) and len(node.text) > MAX_LINE_LENGTH:
            long_texts.add(id(node.text))
        if len(first) == SAMPLE_SIZE or len(long_texts) > 1:
            break
    return first

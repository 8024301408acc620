"""Read the records of a JSON data set as the rows of a table, whose columns are the keys.

    {"id": 7, "quiz": "1..4...", "solution": "1234...", "rating": 2}

A record may have any keys. A job, which `jobs` reads, may have only sudokuq's own fields.
"""

from collections import Counter
from typing import Any

from sudokuq.errors import MalformedJob
from sudokuq.formats.cell_syntax import CellSyntax
from sudokuq.formats.findings import Damaged, Found, FoundBoard, damaged
from sudokuq.formats.fpuzzles import is_fpuzzles
from sudokuq.formats.merging import with_rules
from sudokuq.formats.names import normalise_name
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.parts.rule_names import names_a_kind
from sudokuq.formats.readers.columns import BOARD_NAMES, Header
from sudokuq.formats.readers.jobs import JobReader, is_job, misspelt_field, split_job
from sudokuq.formats.readers.json_nodes import JsonNode
from sudokuq.formats.readers.replies import is_reply_record
from sudokuq.formats.readers.rows import RowReader
from sudokuq.formats.readers.values import board_length

# The most keys that are considered as columns.
MAX_KEYS = 1_000
# The job fields that a record may also have, with their types. A key with the same name but a value
# of another type is the data set's own.
JOB_SETTINGS = {"rules": dict, "symbols": str, "check": str, "include": list, "budget": int}


def is_data_set(objects: list[dict[str, Any]], options: ReadOptions) -> bool:
    """Whether a file's first objects are the records of a data set, and not jobs.

    They are if a flag refers to their keys, or if more of them are records than jobs.
    """
    objects = [fields for fields in objects if not is_fpuzzles(fields) and "boards" not in fields]
    keys = {normalise_name(key) for fields in objects for key in fields}
    if keys and (
        options.needs_columns
        or options.by in keys
        or normalise_name(options.column or "") in keys - {"board", ""}
    ):
        return True
    syntax = CellSyntax(options)
    records = [
        fields
        for fields in objects
        if not is_job(fields)
        and (
            options.extract
            or is_reply_record(fields, None)
            or any(
                normalise_name(k) in BOARD_NAMES or board_length(v, syntax)
                for k, v in fields.items()
            )
        )
    ]
    jobs = sum(map(is_job, objects))
    return len(records) > jobs


class RecordReader:
    """Reads records as the rows of a table, whose columns are the keys of the `first` records."""

    def __init__(self, first: list[dict[str, Any]], options: ReadOptions, jobs: JobReader) -> None:
        records = [
            _with_inner_keys(_with_normalised_names(fields))
            for fields in first
            if not is_fpuzzles(fields)
        ]
        uses = Counter(name for record in records for name in record)
        self._names, self._jobs = [*uses][:MAX_KEYS], jobs
        self._common_keys = {name for name in uses if 2 * uses[name] > len(records)}
        # Names for a board that the sample lacks. A later board under one would go unjudged.
        self._unseen_board_names = (
            set() if options.column or options.extract else BOARD_NAMES - uses.keys()
        )
        rows = [[_column_value(record, name) for name in self._names] for record in records]
        self.rows = RowReader(Header(self._names, rows, options), rows, options, "key")

    def read(self, node: JsonNode) -> Found:
        """Read one value. Anything that is not a record is passed to the job reader."""
        if not isinstance(node.value, dict) or is_fpuzzles(node.value) or "boards" in node.value:
            return self._jobs.read(node)
        top_level = _with_normalised_names(node.value)
        record = _with_inner_keys(top_level)
        top_level = self.rows.classifier.without_ignored(top_level)
        # An unusual key that is close to a job's field makes this a misspelt job.
        if "board" in node.value and any(map(misspelt_field, top_level.keys() - self._common_keys)):
            return self._jobs.read(node)
        for name in self._unseen_board_names.intersection(top_level):
            if board_length(record[name], self.rows.syntax):
                return damaged(node.line, f"the first records have no {name!r}: split the file")
        settings = {
            name: top_level.pop(name)
            for name in [*top_level]
            if type(top_level[name]) is JOB_SETTINGS.get(name)
        }
        # A record that has rules of its own may also say which variant they make.
        is_variant = any(v for name, v in settings.get("rules", {}).items() if name != "box")
        others = [part for part in top_level.items() if not is_variant or not names_a_kind(part[0])]
        found = self.rows.read_row(node.line, lambda index: record.get(self._names[index]), others)
        if isinstance(found, Damaged) or not settings:
            return found
        item = with_rules(found.item, settings.pop("rules", None))
        item = item if isinstance(item, dict) else {"board": item}
        try:
            board: FoundBoard = split_job(node.line, item | settings)
        except MalformedJob as error:
            return Damaged(node.line, error, item.get("ref"), found.kept)
        return board._replace(kept=found.kept)


def _column_value(record: dict[str, Any], name: str) -> Any:
    """Return a key's value, or None if the key is in JOB_SETTINGS or is nested inside one."""
    outer = name.partition(".")[0]
    return None if type(record.get(outer)) is JOB_SETTINGS.get(outer) else record.get(name)


def _with_normalised_names(fields: dict[str, Any]) -> dict[str, Any]:
    return {normalise_name(key): value for key, value in fields.items()}


def _with_inner_keys(record: dict[str, Any]) -> dict[str, Any]:
    """Return a copy of a record that also has its nested keys, one level deep, as `outer.inner`."""
    return record | {
        f"{outer}.{normalise_name(inner)}": value
        for outer, nested in record.items()
        if type(nested) is dict
        for inner, value in nested.items()
    }

"""Read a JSON value that is a board, a job or a batch.

"1..4.3....2.4..."                                  a board
{"board": "1..4.3....2.4...", "check": "solutions"} a job
{"boards": ["1..4.3....2.4...", ...]}               a batch
"""

from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from pydantic_core import from_json, to_json

from sudokuq.errors import MalformedJob
from sudokuq.formats.candidates import are_candidates, as_item
from sudokuq.formats.cell_syntax import CellSyntax
from sudokuq.formats.findings import Damaged, Found, FoundBoard
from sudokuq.formats.fpuzzles import is_fpuzzles, job_fields
from sudokuq.formats.merging import with_rules
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.parts.classifier import PartClassifier
from sudokuq.formats.readers.columns import BOARD_NAMES
from sudokuq.formats.readers.json_nodes import JsonNode
from sudokuq.formats.readers.replies import has_user_message
from sudokuq.formats.readers.values import as_board, as_text, is_link
from sudokuq.formats.section import Section
from sudokuq.models import BatchItem, ErrorInfo, Job, Rules, parse_job
from sudokuq.models.job import parse_shared

_ITEM_FIELDS, _JOB_FIELDS = frozenset(BatchItem.model_fields), frozenset(Job.model_fields)
_NULL_BOARD = MalformedJob("board must be a string or a list, not null", "/board")


def is_job(fields: dict[str, Any]) -> bool:
    """Whether an object is a job, or is meant as one and has a misspelt field."""
    intended = {misspelt_field(name) for name in fields.keys() - _JOB_FIELDS}
    if not {"board", "boards"} & (fields.keys() | intended):
        return False
    return bool(intended - {None}) if intended else isinstance(fields.get("id"), str | None)


@lru_cache(maxsize=1024)
def misspelt_field(name: str) -> str | None:
    """Return the field of a job or of its rules that `name` is probably a typo for, or None.

    A correct field, or a usual name for a column, is not a typo.
    """
    known = {*_JOB_FIELDS, *Rules.model_fields} - {"id", "lines"}
    fields = [field for field in known if abs(len(field) - len(name)) <= 1]
    is_column = name in _JOB_FIELDS or name.lower() in {*BOARD_NAMES, "ref", "cages", "regions"}
    return None if is_column else next(iter(get_close_matches(name.lower(), fields, 1, 0.8)), None)


class JobReader:
    """Reads values that are boards, jobs or batches. A job's unknown field is an error."""

    def __init__(self, options: ReadOptions) -> None:
        self._syntax, self.classifier = CellSyntax(options), PartClassifier(options, "key")
        self._is_free_text = options.extract

    def read(self, node: JsonNode) -> Found:
        """Return the board or batch in a value, or a `Damaged` if it is malformed."""
        line, job = node.line, node.value
        try:
            if not isinstance(job, dict) or is_fpuzzles(job):
                return (
                    Damaged(line, _NULL_BOARD)
                    if job is None
                    else FoundBoard(line, self._normalise_item(job))
                )
            job = self.classifier.without_ignored(job)
            is_item = "board" in job and job.keys() <= _ITEM_FIELDS
            has_lists = any(job.get(name) is not None for name in ("boards", "puzzles", "lines"))
            if has_lists or (job.get("board") is None and not is_item):
                return self._read_batch(node)
            return split_job(line, self._normalise_item(job))
        except MalformedJob as error:
            return Damaged(
                line, error, _normalise_ref(job.get("ref")) if isinstance(job, dict) else None
            )

    def _read_batch(self, node: JsonNode) -> Section:
        """Return a batch as one section, with the line of each board. Raises MalformedJob."""
        job = self._normalise_item(node.value)
        is_free_text = self._is_free_text or job.get("extract") is True
        items = list(parse_job(job | {"extract": True} if is_free_text else job).items())
        lines = [item.line for _, item in dict(node.children())["boards"].children()]
        errors = {
            index: ErrorInfo.of(_NULL_BOARD) for index, item in enumerate(items) if item is None
        }
        for index, item in enumerate(() if is_free_text else items):
            try:
                items[index] = self._normalise_item(item)
                # Rules that came from a link or from pencil marks must add to the batch's rules,
                # and not replace them.
                if _has_rules(items[index]) and not _has_rules(item):
                    items[index] = with_rules(items[index], job.get("rules"))
            except MalformedJob as error:
                items[index], errors[index] = None, ErrorInfo.of(error)
        fields = _without_nulls(job | {"boards": None, "puzzles": None, "lines": None})
        return Section(items, lines, errors, fields=fields, is_batch=True)

    def _normalise_item(self, job: Any) -> Any:
        """Convert the notations that only files allow to those that a job accepts.

        They are f-puzzles links and documents, pencil marks, separators, `--blanks` and numeric
        refs.
        """
        if is_fpuzzles(job) or (isinstance(job, str) and is_link(job)):
            return job_fields(job, self.classifier)
        if not isinstance(job, dict):
            if self._is_free_text:
                return {"board": job, "puzzle": job} if has_user_message(job) else job
            return as_item(job) if are_candidates(job) else as_board(job, self._syntax)
        job = self.classifier.without_ignored(job)
        if "ref" in job and type(job["ref"]) is not str:
            job = job | {"ref": _normalise_ref(job["ref"])}
        if self._is_free_text or job.get("extract") is True:
            return job
        board = job.get("board")
        if isinstance(board, str) and (is_link(board) or are_candidates(board)):
            expanded = with_rules(self._normalise_item(board), job.get("rules"))
            job = job | (expanded if isinstance(expanded, dict) else {"board": expanded})
        return job | {
            name: as_board(job[name], self._syntax) for name in ("board", "puzzle") if name in job
        }


def split_job(line: int, job: dict[str, Any]) -> FoundBoard:
    """Split a single job into an item and the fields that it can share. Raises MalformedJob."""
    if job.keys() <= _ITEM_FIELDS:
        return FoundBoard(line, job)
    shared = {name: job[name] for name in job.keys() - _ITEM_FIELDS - {"boards"}}
    _check_fields(to_json(shared))
    return FoundBoard(
        line, {name: job[name] for name in job if name in _ITEM_FIELDS}, _without_nulls(shared)
    )


def _has_rules(item: Any) -> bool:
    return isinstance(item, dict) and bool(item.get("rules"))


def _normalise_ref(ref: Any) -> Any:
    """Return a ref that is a whole number as text, and any other ref unchanged."""
    return as_text(ref) if type(ref) is int or (type(ref) is float and ref.is_integer()) else ref


@lru_cache(maxsize=64)
def _check_fields(fields: bytes) -> None:
    """Validate job fields, given as JSON so that the many jobs that repeat them hit the cache."""
    parse_shared(from_json(fields))


def _without_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}

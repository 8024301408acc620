"""The Job model, which is what a caller submits: one board or a batch, and what to check.

A single board is parsed as soon as the Job is made, so a malformed one is refused at once. The
boards of a batch, called its items, are parsed later by the workers.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple, Self, TypeAlias

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    SerializeAsAny,
    SkipValidation,
    StrictBool,
    StrictInt,
    StrictStr,
    model_validator,
)

from sudokuq.core import samurai
from sudokuq.core.board import (
    MAX_SIZE,
    MIN_SIZE,
    SYMBOLS,
    Board,
    parse_boards,
    puzzle_size,
    size_of,
    to_rows,
)
from sudokuq.core.extraction import extract, size_of_grid
from sudokuq.core.marks import Marks, parse_marks
from sudokuq.core.rules import RuleSet
from sudokuq.errors import MalformedJob
from sudokuq.models.answers import INCLUDES, INCLUDES_WITHOUT_SOLVING, Include
from sudokuq.models.columns import as_column, as_list, as_puzzles, check_lengths
from sudokuq.models.rules import Rules, rule_set
from sudokuq.schema import Request, WholeNumber

MAX_BATCH = 100_000  # Boards.
MAX_REF_LENGTH = 256  # Characters.
MAX_JOB_BYTES = 64 * 2**20
MAX_ITEM_BYTES = 2**20
# An item larger than MAX_ITEM_BYTES is replaced by {OVERSIZE: its size in bytes} before it is sent,
# so that no worker has to parse it.
OVERSIZE = "$oversize"
# A board that could not be read from its file is replaced by {UNREAD: the reason}.
UNREAD = "$unread"
# ID_RULE puts this pattern into words.
JOB_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.:-]{0,127}")
ID_RULE = "an ID is 1 to 128 of A-Z a-z 0-9 _ . : - and starts with a letter or a digit"
_MAX_REASON_LENGTH = 300

Check: TypeAlias = Literal["rules", "solutions"]
Priority: TypeAlias = Literal["high", "normal", "low"]
# A "spelling" is any of the ways in which a caller may write a cell or a board.
CellSpelling: TypeAlias = int | float | str | None
BoardSpelling: TypeAlias = str | Sequence[CellSpelling] | Sequence[Sequence[CellSpelling]]
Chat: TypeAlias = Sequence[Mapping[str, Any]]  # Messages with `role` and `content`, for `extract`.

# Pydantic does not validate boards, and uses this type only for the JSON schema. `core/board.py`
# parses them, because its errors can name the cell at fault.
_Board = SerializeAsAny[SkipValidation[BoardSpelling | Chat | None]]
_Marks = Annotated[
    SerializeAsAny[SkipValidation[Sequence[Sequence[Sequence[int | str] | None]] | None]],
    Field(description="The player's pencil marks, as rows of lists. They are notes, never rules"),
]
_Ref = Annotated[
    StrictStr | None,
    Field(max_length=MAX_REF_LENGTH, description="Your own text, handed back untouched"),
]


class Case(NamedTuple):
    """One parsed board with everything that is needed to judge it."""

    board: Board
    givens: Board | None
    rules: RuleSet
    symbols: str
    marks: Marks | None = None

    @classmethod
    def parse(
        cls,
        board: object,
        puzzle: object,
        symbols: str | None,
        rules: Rules | None,
        marks: object = None,
    ) -> Self:
        """Parse a board and its puzzle, and build the rules for its size. Raises MalformedJob."""
        cells, givens, symbols = parse_boards(board, puzzle, symbols)
        if samurai.is_padded(cells) and not (rules and (rules.box or rules.regions)):
            advice = "if it is one 21×21 board, give its boxes (rules.box, or --box 3x7)"
            raise MalformedJob(f"board is {samurai.REFUSAL}; {advice}", "/board")
        return cls(
            cells, givens, rule_set(rules, size_of(cells)), symbols, parse_marks(marks, symbols)
        )


def check_id(job_id: str) -> str:
    """Return `job_id`, or raise MalformedJob if it is not a valid ID."""
    if not isinstance(job_id, str) or not JOB_ID.fullmatch(job_id):
        raise MalformedJob(f"id: {ID_RULE}", "/id")
    return job_id


def _check_symbols(symbols: str) -> str:
    if len(set(symbols)) != len(symbols):
        raise ValueError("each symbol may appear once")
    if not symbols.isprintable() or " " in symbols:
        raise ValueError("a symbol cannot be a space or a control character")
    return symbols


def _check_batch(items: Any) -> Sequence[Any]:
    """Return a batch's items as a sequence, checking only how many there are.

    The workers parse the items, so that a malformed one gives an error in its own row alone.
    """
    items = as_column(items, "boards")
    if not 1 <= len(items) <= MAX_BATCH:
        raise ValueError(f"a batch holds 1 to {MAX_BATCH:,} boards, not {len(items):,}")
    return as_list(items)


class BatchItem(Request):
    """A board in a batch with fields of its own. Its `puzzle` and `rules` replace the batch's."""

    board: _Board
    puzzle: _Board = None
    marks: _Marks = None
    ref: _Ref = None
    rules: Rules | None = None


_Items = Annotated[
    Sequence[Any],
    PlainValidator(
        _check_batch,
        json_schema_input_type=Annotated[
            list[BoardSpelling | BatchItem | Any], Field(min_length=1, max_length=MAX_BATCH)
        ],
    ),
]
_Puzzles = Annotated[
    Sequence[Any],
    PlainValidator(
        lambda puzzles: as_list(as_puzzles(puzzles)),
        json_schema_input_type=list[BoardSpelling | Any],
    ),
]
_Lines = Annotated[
    list[Annotated[StrictInt, Field(ge=0, le=2**53)]], Field(max_length=MAX_BATCH, fail_fast=True)
]
_Symbols = Annotated[
    StrictStr, Field(min_length=MIN_SIZE, max_length=MAX_SIZE), AfterValidator(_check_symbols)
]
_JobId = Annotated[
    StrictStr,
    Field(json_schema_extra={"pattern": f"^{JOB_ID.pattern}$"}),
    AfterValidator(check_id),
]
_Includes = Annotated[
    tuple[Include, ...],
    Field(max_length=4 * len(INCLUDES)),  # Names may repeat, but the list cannot be huge.
    BeforeValidator(lambda names: () if names is None else names),
    # Drop the repeats, and put the names in their standard order.
    AfterValidator(lambda names: tuple(name for name in INCLUDES if name in names)),
]
_EXAMPLE = "53..7....6..195....98....6.8...6...34..8.3..17...2...6.6....28....419..5....8..79"


class Job(Request):
    """A request to judge `board`, or each of `boards`."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"board": _EXAMPLE},
                {"board": _EXAMPLE, "check": "solutions", "ref": "daily"},
                {"boards": [_EXAMPLE, {"board": "1234341221434321", "ref": "small"}]},
            ]
        }
    )

    board: _Board = Field(
        default=None, description="n² symbols, a list of rows, or a flat list of cells"
    )
    boards: _Items | None = Field(default=None, description="In place of `board`: a batch")
    puzzle: _Board = Field(default=None, description="The givens, which the board must keep")
    puzzles: _Puzzles | None = Field(
        default=None, description="In place of `puzzle`: the givens of each of `boards`"
    )
    marks: _Marks = None
    lines: _Lines | None = Field(
        default=None,
        description="For each of `boards`, its line number in your file. "
        "The board's result row has that number as `line`",
    )
    check: Check = Field(default="rules", description="`solutions` also counts the solutions")
    include: _Includes = Field(
        default=(),
        description="Extra answers to add to the verdict. "
        "Those that need the solution also set `check` to `solutions`",
    )
    extract: StrictBool = Field(
        default=False,
        description="The boards and puzzles are free text or lists of chat messages, "
        "and the last whole grid in each is the one that counts",
    )
    symbols: _Symbols | None = Field(
        default=None, description="The characters that stand for the values 1, 2, 3 and so on"
    )
    rules: Rules | None = None
    budget: Annotated[WholeNumber, Field(ge=1)] | None = Field(
        default=None,
        description="How much work the solver may do on each board, up to the operator's maximum",
    )
    id: _JobId | None = Field(default=None, description="By default a random, unguessable ID")
    ref: _Ref = None
    priority: Priority = Field(
        default="normal", description="The job's place among its own tenant's jobs"
    )
    notify: StrictBool = Field(
        default=False, description="Call the tenant's webhook when the job ends"
    )

    @cached_property
    def case(self) -> Case:
        """The parsed board of a job that is not a batch."""
        return Case.parse(self.board, self.puzzle, self.symbols, self.rules, self.marks)

    def items(self) -> Sequence[Any]:
        """Return a batch's boards, each combined with its entry of `puzzles` by `with_puzzle`."""
        boards = self.boards or ()
        return boards if self.puzzles is None else [*map(with_puzzle, boards, self.puzzles)]

    def case_of(self, item: object) -> Case:
        """Parse a board or a batch item, using this job's puzzle, symbols and rules as defaults."""
        return Case.parse(*self._fields_of(item), self._marks_of(item))

    def as_single_job(self, item: object) -> dict[str, Any]:
        """Return a board or a batch item as the JSON fields of a single-board job.

        The board and puzzle become rows of numbers. Fields that have their defaults are left out.
        """
        spelling, puzzle, symbols, rules = self._fields_of(item)
        board, givens, symbols = parse_boards(spelling, puzzle, symbols)
        fields = {
            "board": to_rows(board),
            "puzzle": givens and to_rows(givens),
            "marks": parse_marks(self._marks_of(item), symbols),
            "symbols": symbols != SYMBOLS[: len(symbols)] and symbols,
            "rules": rules and rules.model_dump(mode="json", exclude_defaults=True),
        }
        return {name: value for name, value in fields.items() if value}

    def extracted(self, item: object, puzzle: object = None) -> dict[str, Any]:
        """Return a batch item with its grids in place of its texts. Raises MalformedJob.

        `puzzle` is for an item that has none of its own.
        """
        if type(item) is str:  # The usual item, which has no fields to validate.
            grids = self._grids_in(item, self.puzzle if puzzle is None else puzzle, self.rules)
            return {"board": grids[0], "puzzle": grids[1]}
        item = with_puzzle(item, puzzle)
        board, puzzle, _, _ = self._fields_of(item)
        own = item.given_fields() if isinstance(item, BatchItem) else item
        return {**(own if isinstance(own, Mapping) else {}), "board": board, "puzzle": puzzle}

    def puzzle_as_item(self, item: object) -> dict[str, Any]:
        """Return an item whose board is this one's puzzle, if it has one. Raises MalformedJob."""
        board, puzzle, rules = self._written_fields_of(item)
        if puzzle is not None:
            board = self._puzzle_in(puzzle, rules) if self.extract else puzzle
        return {"board": board} if rules is self.rules else {"board": board, "rules": rules}

    def _grids_in(self, board: object, puzzle: object, rules: Rules | None) -> tuple[Any, Any]:
        """Return the grids in the texts of a board and its puzzle. Raises MalformedJob."""
        puzzle = self._puzzle_in(puzzle, rules)
        size = size_of_grid(puzzle) or self._implied_size(rules)
        return extract(board, "board", size, self.symbols), puzzle

    def _puzzle_in(self, puzzle: object, rules: Rules | None) -> Any:
        return extract(puzzle, "puzzle", self._implied_size(rules), self.symbols)

    def _implied_size(self, rules: Rules | None) -> int | None:
        """Return the size of board that the symbols or the rules call for, if they do."""
        return len(self.symbols or "") or (rules.board_size if rules else None)

    def _fields_of(self, item: object) -> tuple[object, object, str | None, Rules | None]:
        """Return the board, puzzle, symbols and rules that apply to an item."""
        board, puzzle, rules = self._written_fields_of(item)
        if self.extract:
            board, puzzle = self._grids_in(board, puzzle, rules)
        return board, puzzle, self.symbols, rules

    def _marks_of(self, item: object) -> object:
        if type(item) is str or not isinstance(item, Mapping | BatchItem):
            return self.marks
        return item.marks if isinstance(item, BatchItem) else item.get("marks")

    def _written_fields_of(self, item: object) -> tuple[object, object, Rules | None]:
        """Return the board, puzzle and rules that apply to an item, as the caller wrote them.

        Raise MalformedJob if the item is a placeholder for a board that was too large or
        unreadable.
        """
        # A string is the usual item, and testing for it first avoids the slower isinstance.
        if type(item) is str or not isinstance(item, Mapping | BatchItem):
            return item, self.puzzle, self.rules
        if isinstance(item, Mapping) and type(size := item.get(OVERSIZE)) is int:
            limit = f"{MAX_ITEM_BYTES // 2**20} MiB"
            raise MalformedJob(f"this item is {size:,} bytes as JSON; the limit is {limit}")
        if isinstance(item, Mapping) and type(reason := item.get(UNREAD)) is str:
            raise MalformedJob(reason[:_MAX_REASON_LENGTH])
        batch_item = BatchItem.parse(item)
        puzzle = self.puzzle if batch_item.puzzle is None else batch_item.puzzle
        return batch_item.board, puzzle, batch_item.rules or self.rules

    @model_validator(mode="after")
    def _check_boards(self) -> Self:
        """Check that the fields suit each other, and set `check` if `include` needs solutions."""
        if self.include and not INCLUDES_WITHOUT_SOLVING.issuperset(self.include):
            vars(self)["check"] = "solutions"  # The model is frozen, so assignment would raise.
        if self.lines is not None and len(self.lines) != len(self.boards or ()):
            raise MalformedJob("lines needs a number for each of boards", "/lines")
        if self.boards is None:
            if self.board is None:
                raise MalformedJob("a job needs board, or boards for a batch", "/board")
            if self.puzzles is not None:
                raise MalformedJob(
                    "puzzles goes with boards; for one board, give puzzle", "/puzzles"
                )
            if self.extract:
                grids = self._grids_in(self.board, self.puzzle, self.rules)
                vars(self)["board"], vars(self)["puzzle"] = grids
            _ = self.case  # Parse the board now, so that a malformed one raises here.
        elif self.board is not None:
            raise MalformedJob("give board or boards, not both", "/boards")
        elif self.marks is not None:
            raise MalformedJob("marks belong to one board: put them in its item", "/marks")
        elif self.puzzles is not None and self.puzzle is not None:
            raise MalformedJob("give puzzle or puzzles, not both", "/puzzles")
        else:
            check_lengths(self.boards, self.puzzles)
            if self.extract:  # Search the shared puzzle's text once, and not for each board.
                vars(self)["puzzle"] = self._puzzle_in(self.puzzle, self.rules)
            self._check_shared_fields()
        return self

    def _check_shared_fields(self) -> None:
        """Raise MalformedJob if a batch's `puzzle` or `rules` could not suit any board.

        The caller then gets one error instead of the same error in every row. The rules are tried
        at the size that the fields imply, or else at the largest size that the constraints allow.
        """
        rules = self.rules or Rules()
        size = min((each.max_board_size for each in rules.constraints), default=MAX_SIZE)
        if self.puzzle is not None:
            size = puzzle_size(self.puzzle, self.symbols)
        elif rules.board_size is not None:
            size = rules.board_size
        if self.rules is not None:
            rule_set(self.rules, min(max(size, MIN_SIZE), MAX_SIZE))


def with_puzzle(item: object, puzzle: object) -> object:
    """Return a batch item with `puzzle` added, unless the item has a puzzle of its own."""
    if puzzle is None:
        return item
    if type(item) is str or not isinstance(item, Mapping | BatchItem):
        return {"board": item, "puzzle": puzzle}
    fields = item.given_fields() if isinstance(item, BatchItem) else item
    return {**fields, "puzzle": puzzle} if fields.get("puzzle") is None else item


JobLike: TypeAlias = Job | Mapping[str, Any] | BoardSpelling | Chat


def parse_job(job: object, **fields: Any) -> Job:
    """Make a Job from a board, a mapping of fields or another Job. Raises MalformedJob.

    Keyword arguments add fields, or replace those that `job` has.
    """
    if isinstance(job, Job):
        return Job.parse({**job.given_fields(), **fields}) if fields else job
    if isinstance(job, str) or not isinstance(job, Mapping):
        return Job.parse({"board": job, **fields})
    return Job.parse({**job, **fields})


def parse_shared(fields: Mapping[str, Any]) -> Job:
    """Make a Job of the fields that a batch's boards share, with one placeholder for a board.

    This is for code that holds the items separately, and parses them with `Job.case_of`.
    """
    return Job.parse({**fields, "boards": [None]})

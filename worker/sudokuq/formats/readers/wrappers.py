"""Find the boards, jobs and records in JSON, inside whatever lists and objects wrap them.

For example, `{"version": 2, "easy": [...], "hard": [...]}` is a wrapper around two lists of boards.
Its other keys are checked, because they could state a rule.
"""

from collections.abc import Collection, Iterator
from itertools import zip_longest
from typing import Any

from sudokuq.core.board import MAX_SIZE, SIZE_OF_LENGTH
from sudokuq.core.extraction import is_chat
from sudokuq.core.samurai import REFUSAL
from sudokuq.errors import MalformedJob
from sudokuq.formats.cell_syntax import CellSyntax
from sudokuq.formats.findings import Damaged, damaged
from sudokuq.formats.fpuzzles import is_fpuzzles
from sudokuq.formats.names import normalise_name
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.parts.classifier import PartClassifier
from sudokuq.formats.parts.reply_names import names_a_prompt, names_a_reply
from sudokuq.formats.parts.rule_names import may_state_a_rule
from sudokuq.formats.readers.columns import BOARD_NAMES, role_of
from sudokuq.formats.readers.datasets import JOB_SETTINGS
from sudokuq.formats.readers.jobs import is_job
from sudokuq.formats.readers.json_nodes import JsonNode
from sudokuq.formats.readers.replies import is_reply_record
from sudokuq.formats.readers.samurai import is_samurai
from sudokuq.formats.readers.sizes import are_rows
from sudokuq.formats.readers.values import board_length, is_most_of_a_board

# How many wrappers deep the search goes.
MAX_WRAPPERS = 8


class Unwrapper:
    """Walks a JSON value, and yields the nodes that are each one board, job or record."""

    def __init__(self, options: ReadOptions) -> None:
        self._options, self._syntax = options, CellSyntax(options)
        self.classifier = PartClassifier(options, "key")
        # The names that --column and --puzzle-column give.
        self._flag_names = {
            *map(normalise_name, filter(None, (options.column, options.puzzle_column)))
        }

    def items(self, root: JsonNode) -> Iterator[JsonNode | Damaged]:
        """Return the nodes under the JSON Pointer in `--records`, or else under the root."""
        node, pointer = root, self._options.records or ""
        for step in pointer.removeprefix("/").split("/") if pointer else ():
            members = node.children() if isinstance(node.value, list | dict) else ()
            # A JSON Pointer escapes / as ~1, and ~ as ~0.
            key = step.replace("~1", "/").replace("~0", "~")
            if not (found := next((child for name, child in members if name == key), None)):
                known = (
                    f"; there are boards in {pointers}"
                    if (pointers := self._board_pointers(root))
                    else ""
                )
                raise MalformedJob(f"--records {pointer!r} points at nothing{known}")
            if isinstance(node.value, dict):
                self._check_labels(node.value, key)
            node = found
        return self._walk(node, MAX_WRAPPERS)

    def choices(self, root: JsonNode) -> dict[str, str]:
        """Return the entry of `Reading.choices` that says where the boards are, if wrapped."""
        pointers = self._options.records or self._board_pointers(root)
        return {"--records": f"the boards are in {pointers}"} if pointers else {}

    def _board_pointers(self, root: JsonNode) -> str:
        """Return the JSON Pointers of the root's keys that hold boards, as text for a message."""
        members = root.value.items() if self._is_wrapper(root.value) else ()
        keys = [key for key, value in members if self._holds_boards(value, key)]
        return ", ".join("/" + key.replace("~", "~0").replace("/", "~1") for key in keys[:20])

    def _walk(
        self, node: JsonNode, depth: int, is_item: bool = False
    ) -> Iterator[JsonNode | Damaged]:
        """Yield the boards, jobs and records in a node, through at most `depth` wrappers.

        `is_item` says that the node is an item of a list.
        """
        value = node.value
        if is_chat(value) or self._is_reply_record(value):
            yield node
        elif self._is_samurai(value):
            yield damaged(node.line, f"the five grids make {REFUSAL}")
        elif isinstance(value, list) and not is_item and not self._is_one_board(value):
            for _, item in node.children():
                yield from self._walk(item, depth, True) if type(item.value) is dict else [item]
        elif not self._is_wrapper(value):
            yield node
        elif not depth:
            yield Damaged(node.line, MalformedJob("the boards lie too deep: give --records"))
        elif rows := self._table_records(node):
            yield from rows
        else:
            self._check_labels(value)
            for key, member in node.children():
                if self._holds_boards(member.value, key) and not self.classifier.is_ignored(key):
                    yield from self._walk(member, depth - 1)

    def _is_reply_record(self, value: Any) -> bool:
        """Whether a value is a record with a reply. Only --extract says that any text is one."""
        column = self._options.column and normalise_name(self._options.column)
        is_record = is_reply_record(value, column)
        return is_record and (self._options.extract or any(map(is_chat, value.values())))

    def _is_samurai(self, value: Any) -> bool:
        """Whether a value is a samurai's five grids, unless `--column` has chosen one grid."""
        is_chosen = self._options.column is not None
        has_five = isinstance(value, list | dict) and len(value) >= 5
        return has_five and not is_chosen and is_samurai(value, self._syntax)

    def _check_labels(self, wrapper: dict[str, Any], chosen: str | None = None) -> None:
        """Raise MalformedJob if a wrapper's other keys could change a verdict.

        `chosen` is the key that `--records` follows. Without one, a key that holds boards is
        checked too if its name may state a rule, as `killer` does.
        """
        others = {key: value for key, value in wrapper.items() if key != chosen}
        lists = {key for key, value in others.items() if self._holds_boards(value, key)}
        named = {key for key in lists if may_state_a_rule(key) and chosen is None}
        self.classifier.check((key, others[key]) for key in others if key not in lists - named)

    def _is_wrapper(self, value: Any) -> bool:
        """Whether a value is an object with boards further in, and is not itself a job or
        record.
        """
        if type(value) is not dict or not {list, dict} & set(map(type, value.values())):
            return False
        if self._is_reply_record(value):
            return False
        if is_fpuzzles(value) or any(
            type(value.get(n)) is kind for n, kind in JOB_SETTINGS.items()
        ):
            return False
        if is_job(value):  # A list of records may be called `boards`, and still be no batch.
            first = items[0] if type(items := value.get("boards")) is list and items else None
            return (
                type(first) is dict
                and len(value) == 1
                and not is_job(first)
                and self._holds_boards(first)
            )
        names = {*BOARD_NAMES, normalise_name(self._options.column or "board")}
        if any(
            normalise_name(key) in names and self._is_board(each) for key, each in value.items()
        ):
            return False
        return any(self._holds_boards(v, key) and not self._is_board(v) for key, v in value.items())

    def _table_records(self, node: JsonNode) -> list[JsonNode]:
        """Return the records of an object that is a table as pandas writes it, or else nothing.

        The table is either `{"columns": [...], "data": [[...], ...]}`, or has a key for each
        column.
        """
        members, names, rows = dict(node.children()), *map(node.value.get, ("columns", "data"))
        is_split = type(names) is list and type(rows) is list
        if is_split and all(type(row) is list and len(row) == len(names) for row in rows):
            self._check_rest(node.value, {"columns", "data", "index"})
            return [
                JsonNode(dict(zip(map(str, names), row.value, strict=True)), row.line)
                for _, row in members["data"].children()
            ]
        named = {
            normalise_name(key): column
            for key, column in node.value.items()
            if type(column) in (list, dict) and self._is_column(normalise_name(key), column)
        }
        is_indexed = any(type(column) is dict for column in named.values())
        is_asked_for = named.keys() & self._flag_names or (named and self._options.extract)
        if len(named) < 2 and not is_indexed and not is_asked_for:
            return []
        lengths = set(map(len, named.values()))
        columns = {
            key: [cell for _, cell in member.children()]
            for key, member in members.items()
            if type(member.value) in (list, dict) and len(member.value) in lengths
        }
        self._check_rest(node.value, columns)
        return [
            JsonNode(
                {key: cell and cell.value for key, cell in zip(columns, row, strict=True)}, line
            )
            for row in zip_longest(*columns.values())
            for line in [min(cell.line for cell in row if cell)]
        ]

    def _check_rest(self, table: dict[str, Any], columns: Collection[str]) -> None:
        """Raise MalformedJob if a table's keys other than `columns` could change a verdict."""
        self.classifier.check((key, value) for key, value in table.items() if key not in columns)

    def _is_column(self, name: str, cells: Any) -> bool:
        """Whether a value is a column of boards, under a name that suggests boards.

        A column is a list, or an object whose keys are row numbers.
        """
        if type(cells) is dict and not all(map(str.isdigit, cells)) and name not in BOARD_NAMES:
            return False
        first = next(iter(cells.values() if type(cells) is dict else cells), None)
        is_record = type(cells) is dict and any(
            role_of(normalise_name(k)) is not None for k in cells
        )
        if self._options.extract and (names_a_reply(name) or names_a_prompt(name)):
            return type(first) is str or is_chat(first)
        is_suggestive = name in self._flag_names or role_of(name) is not None
        return (
            is_suggestive
            and not is_record
            and type(first) is not dict
            and self._holds_boards(cells)
        )

    def _holds_boards(self, value: Any, key: str = "") -> bool:
        """Whether a value, found under `key`, is a board or has one at any depth."""
        if type(value) is list and value and normalise_name(key) in BOARD_NAMES:
            return True
        if self._is_board(value) or self._is_reply_record(value):
            return True
        if type(value) is list and value and self._options.extract and names_a_reply(key):
            return True
        if type(value) is dict:
            texts = (
                v for k, v in value.items() if type(v) is str and normalise_name(k) in BOARD_NAMES
            )
            members = map(self._holds_boards, value.values(), value)
            return any(map(self._syntax.resembles_board, texts)) or any(members)
        return type(value) is list and any(map(self._holds_boards, value))

    def _is_board(self, value: Any) -> bool:
        """Whether a value is a single board: text, a list, or an f-puzzles document."""
        if type(value) not in (str, list):
            return is_fpuzzles(value)
        if not is_most_of_a_board(value, self._syntax) and not board_length(value, self._syntax):
            return False
        return type(value) is str or self._is_one_board(value)

    def _is_one_board(self, items: list[Any]) -> bool:
        """Whether most of a list's items are cells or rows, and not boards or jobs."""
        sample = items[: MAX_SIZE**2 + 1]
        if any(map(is_chat, sample)):
            return False
        # The items that are longer than a cell, and so are rows or whole boards.
        sequences = [
            "".join(item.split()) if isinstance(item, str) else item
            for item in sample
            if isinstance(item, list) or (isinstance(item, str) and len(item) > 2)
        ]
        if 2 * (sum(isinstance(item, dict) for item in sample) + len(sequences)) < len(sample):
            return True
        rows = [
            [str(cell or "") for cell in row]
            for row in sequences
            if len(row) <= MAX_SIZE and not any(map(_is_row, row))
        ]
        if 2 * len(rows) <= len(sample):
            return False
        width = max(widths := [*map(len, rows)], key=widths.count)
        if width in SIZE_OF_LENGTH:
            return are_rows(rows, width, self._options)
        return len(items) <= 2 * width


def _is_row(item: object) -> bool:
    """Whether an item is a list or a longer string, and so cannot be a single cell."""
    return isinstance(item, list) or (isinstance(item, str) and len(item) > 3)

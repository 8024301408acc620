"""Parse JSON, and keep track of the line on which each value starts, for reports and errors."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic_core import from_json

from sudokuq.errors import MalformedJob
from sudokuq.formats.source import Source

# A comment or a Markdown code fence. No JSON string spans lines, so this cannot be inside one.
_COMMENT_LINE = re.compile(r"^[ \t]*(#|//|```).*", re.MULTILINE)
# The next character that is not a separator: the start of a value, or a closing bracket.
_NEXT_TOKEN = re.compile(r"[^\s,:]")
_DECODER = json.JSONDecoder()


class JsonNode(NamedTuple):
    """A parsed JSON value and its line. `text` is the whole document, and the value is at
    `offset`.
    """

    value: Any
    line: int
    text: str = ""
    offset: int = 0

    def children(self) -> Iterator[tuple[str, "JsonNode"]]:
        """Yield the members of an object or the items of a list, each with its key or index.

        The text is scanned again, because the parser does not report positions.
        """
        is_object, line, end = isinstance(self.value, dict), self.line, self.offset + 1
        count, child_offset, key = 0, self.offset, None
        while (found := _NEXT_TOKEN.search(self.text, end)) and found[0] not in "]}":
            value, end = _DECODER.raw_decode(self.text, found.start())
            if is_object and key is None:
                key = value
                continue
            line += self.text.count("\n", child_offset, found.start())
            child_offset = found.start()
            yield str(count) if key is None else key, JsonNode(value, line, self.text, child_offset)
            count, key = count + 1, None


def read_document(source: Source, limit: int, advice: str = "") -> JsonNode:
    """Parse a whole file as JSON, ignoring comment lines. Raises MalformedJob.

    `advice` is added to the error for a file of more than `limit` characters.
    """
    if len(text := source.text(limit + 1)) > limit:
        raise MalformedJob(f"the JSON document is larger than {limit >> 20} MiB{advice}")
    return parse(_COMMENT_LINE.sub("", text))


def parse(text: str, line: int | None = None) -> JsonNode:
    """Parse a JSON document or, if `line` is given, that one line of a file. Raises
    MalformedJob.
    """
    try:
        value = from_json(text)  # It accepts NaN, which Python writes for a missing number.
    except ValueError as error:
        problem = str(error).replace("recursion limit exceeded", "nested too deeply")
        if line:
            problem = problem.replace("line 1 ", "")
        elif problem.startswith("trailing characters"):
            problem += "; for a value a line, use --format jsonl"
        raise MalformedJob(f"bad JSON: {problem}") from None
    offset = len(text) - len(text.lstrip())
    return JsonNode(value, line or 1 + text.count("\n", 0, offset), text, offset)

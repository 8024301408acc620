"""The path from a file to the batches that hold its boards, for the command and the gateway."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from sudokuq.formats import Reading, Section, read_sections
from sudokuq.formats.file_batch import FileBatch
from sudokuq.formats.flags import ParsedFlags
from sudokuq.formats.merging import merge_rules


@dataclass(frozen=True)
class InputFile:
    """A file of boards, and the flags to read it with.

    `sections` reads the file, and `batch_of` makes a batch of one section. They are two steps so
    that the gateway can join small sections into large ones in between.
    """

    path: str  # A path, `-` for standard input, or a board itself.
    name: str  # What reports and messages call the file. It may be empty.
    flags: ParsedFlags

    def sections(self, max_boards: int, explain: Callable[[Reading], None]) -> Iterator[Section]:
        """Yield the file's sections, with the job fields that the flags set.

        The arguments and errors are those of `read_sections`.
        """
        start = 0
        for section in read_sections(self.path, self.flags.read_options, max_boards, explain):
            section.start, start = start, start + len(section.items)
            _add_job_fields(section, self.flags.job_fields)
            if self.flags.read_options.by and _has_puzzles(section):
                section.fields["include"] = [*section.fields.get("include", ()), "score"]
            yield section

    def batch_of(self, section: Section) -> FileBatch:
        return FileBatch.of(self.name_with(section.sheet), section)

    def name_with(self, sheet: str | None) -> str:
        """Return the file's name, followed by the sheet if there is one: `book.xlsx[Page 2]`."""
        return f"{self.name}[{sheet}]" if sheet else self.name


def _has_puzzles(section: Section) -> bool:
    holders = (section.fields, *section.items)
    return any(isinstance(holder, dict) and holder.get("puzzle") is not None for holder in holders)


def _add_job_fields(section: Section, from_flags: dict[str, Any]) -> None:
    """Set the flags' job fields on a section.

    A flag overrides what the file says, with three exceptions: the file's `symbols` are kept, and
    its `include` and `rules` are combined with those of the flags.
    """
    from_file = section.fields
    section.fields = from_file | from_flags
    for name in ("symbols", "rules"):
        if from_file.get(name) is not None:
            section.fields[name] = from_file[name]
    if "include" in from_flags:
        section.fields["include"] = list({*from_flags["include"], *from_file.get("include", ())})
    if "rules" in from_flags:
        # An item's own rules replace those of its batch, so the item needs the flags' rules too.
        for holder in (section.fields, *section.items):
            if isinstance(holder, dict) and isinstance(rules := holder.get("rules"), dict):
                holder["rules"] = merge_rules(rules, from_flags["rules"])

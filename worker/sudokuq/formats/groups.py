"""Put the boards of a file into groups, for --by."""

from contextlib import suppress
from unicodedata import normalize

from sudokuq.core.solutions import DEFAULT_BUDGET
from sudokuq.errors import MalformedJob
from sudokuq.formats.file_batch import FileBatch
from sudokuq.formats.options import ReadOptions
from sudokuq.judge import judge
from sudokuq.models import parse_job


def groups_of(file_batch: FileBatch, options: ReadOptions) -> list[str]:
    """Return the name of each board's group, which is empty if it has none.

    A difficulty or a size is that of the puzzle, so a reply that cannot be read has one too.
    """
    section, column = file_batch.section, len(options.keep)
    if options.by_needs_column or any(len(kept) > column for kept in section.kept.values()):
        cells = (section.kept.get(position, ())[column:] for position in range(len(file_batch)))
        return [normalize("NFC", "".join(filter(None, cell))).strip() for cell in cells]
    job = file_batch.job
    puzzles: list[object] = []
    for item in section.items:
        puzzles.append(None)
        with suppress(MalformedJob):
            puzzles[-1] = job.puzzle_as_item(item)
    if options.by == "size":
        results = judge(parse_job(job, puzzle=None, include=()), puzzles)
        return [f"{size}×{size}" if size else "" for size in results.row_heads["size"].tolist()]
    batch = parse_job(job, puzzle=None, include=["difficulty"])
    answers = judge(batch, puzzles, None, job.budget or DEFAULT_BUDGET).included["difficulty"]
    return [answer["level"] if answer else "" for answer in answers]

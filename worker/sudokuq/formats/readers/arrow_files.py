"""Read Python values from Parquet and Arrow files with pyarrow, in bounded memory.

A small file can decompress to a huge one, so sizes are checked before and during reading. This
module is imported only when needed, because pyarrow is optional.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from sudokuq.errors import MalformedJob
from sudokuq.formats.binary import check_compression_ratio
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.readers.npy import as_texts
from sudokuq.formats.source import SAMPLE_SIZE

_ROWS_PER_BATCH, _BYTES_PER_BATCH = 4_000, 2**24
# Every row counts as at least this many bytes, which also limits the number of empty rows.
_MIN_ROW_BYTES = 81
# The magic numbers that start a Zstandard frame and an LZ4 frame.
_FRAME_MAGIC_NUMBERS = (0xFD2FB528, 0x184D2204)


class ArrowFile(ABC):
    """A table on disk that pyarrow can read. `size` is the size of the file in bytes."""

    schema: pa.Schema

    def __init__(self, path: Path) -> None:
        self.path, self.size = path, path.stat().st_size

    @abstractmethod
    def batches(self, columns: Sequence[int], max_rows: int) -> Iterator[pa.RecordBatch]:
        """Yield the given columns, in batches of at most `max_rows` rows."""

    @cached_property
    def names(self) -> list[str]:
        return list(self.schema.names)

    def is_scalar(self, column: int) -> bool:
        """Whether a column holds numbers, times or booleans."""
        return bool(pa.types.is_primitive(self.schema.field(column).type))

    def first_rows(self) -> list[Sequence[Any]]:
        """Return a sample of rows with all their columns. Raises MalformedJob if there are none."""
        batch = next(self.batches(range(len(self.names)), SAMPLE_SIZE), None)
        if batch is None:
            raise MalformedJob("the table has no rows")
        return [*zip(*(array.to_pylist() for array in batch.columns), strict=True)]

    def read(
        self, boards: Sequence[int], others: Sequence[int], options: ReadOptions
    ) -> Iterator[tuple[int, dict[int, list[Any]]]]:
        """Yield for each batch its number of rows, and its values by column index.

        `boards` and `others` are the columns to read. Boards that are stored as lists of numbers
        are converted to text where possible.
        """
        columns, unpacked = sorted({*boards, *others}), 0
        for batch in _prefetched(self.batches(columns, _ROWS_PER_BATCH)):
            unpacked += max(batch.nbytes, _MIN_ROW_BYTES * len(batch))
            check_compression_ratio(self.size, unpacked)
            values = {
                index: (index not in others and _grids_as_text(array, options)) or array.to_pylist()
                for index, array in zip(columns, batch.columns, strict=True)
            }
            yield len(batch), values


class ParquetFile(ArrowFile):
    """A Parquet file. Opening it checks the decompressed size that its metadata declares."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._file = pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False)
        self.schema, metadata = self._file.schema_arrow, self._file.metadata
        groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
        unpacked = sum(group.total_byte_size for group in groups)
        check_compression_ratio(self.size, max(unpacked, _MIN_ROW_BYTES * metadata.num_rows))
        # List columns can hold huge numbers of values in few bytes, so count those, at 8 bytes
        # each.
        if lists := [
            index for index, leaf in enumerate(metadata.schema) if leaf.max_repetition_level
        ]:
            # If the statistics are damaged, this raises an exception. Without it, the call of
            # `group.column` below would abort the process.
            self._file.reader.scan_contents(lists)
            values = sum(group.column(index).num_values for group in groups for index in lists)
            check_compression_ratio(self.size, 8 * values)
        # A second reader leaves text dictionary-encoded, to measure the longest value cheaply.
        texts = [field.name for field in self._file.schema_arrow if _is_text(field.type)]
        self._dictionaries = pq.ParquetFile(
            path, metadata=metadata, read_dictionary=texts, buffer_size=2**20, pre_buffer=False
        )

    def batches(self, columns: Sequence[int], max_rows: int) -> Iterator[pa.RecordBatch]:
        names = [self.names[index] for index in columns]
        for group in range(self._file.num_row_groups):
            # Reading one row loads the row group's dictionaries.
            first = next(
                self._dictionaries.iter_batches(1, [group], names, use_threads=False), None
            )
            step = _rows_per_batch(first, max_rows) if first else max_rows
            for batch in self._file.iter_batches(step, [group], names, use_threads=False):
                yield _decoded(batch.select(names))


class IpcFile(ArrowFile):
    """A file in Arrow's IPC format: either the file format (Feather) or the stream format."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with pa.OSFile(str(path)) as file:
            self._is_stream = file.read(6) != b"ARROW1"
            file.seek(0)
            self.schema = self._open(file).schema
        with pa.memory_map(str(path)) as file:
            check_compression_ratio(self.size, _declared_bytes(file.read_buffer()))

    def batches(self, columns: Sequence[int], max_rows: int) -> Iterator[pa.RecordBatch]:
        with pa.OSFile(str(self.path)) as file:
            reader = self._open(file)
            stored = (
                reader
                if self._is_stream
                else map(reader.get_batch, range(reader.num_record_batches))
            )
            for batch in (each.select(list(columns)) for each in stored):
                batch.validate(full=True)
                check_compression_ratio(self.size, _MIN_ROW_BYTES * len(batch))
                step = _rows_per_batch(batch, max_rows)
                yield from (
                    _decoded(batch.slice(index, step)) for index in range(0, len(batch), step)
                )

    def _open(self, file: pa.NativeFile) -> Any:
        return pa.ipc.open_stream(file) if self._is_stream else pa.ipc.open_file(file)


def _declared_bytes(data: pa.Buffer) -> int:
    """Return the total decompressed size that the buffers of an Arrow file declare.

    pyarrow cannot report this without decompressing them. Each compressed buffer is an 8-byte
    length followed by a compression frame, so this searches for the frames' magic numbers.
    """
    words = np.frombuffer(data, "<i8", len(data) // 8)
    total = 0
    for start in range(0, len(words), 2**20):
        window = words[start : start + 2**20 + 1]
        lengths = window[:-1][np.isin(window[1:] & 0xFFFFFFFF, _FRAME_MAGIC_NUMBERS)]
        # A length of a terabyte or more is a chance match inside other data.
        total += int(lengths[(lengths > 0) & (lengths < 2**40)].sum())
    return total


def _prefetched(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Yield the batches, while a thread decodes the next one in the background."""
    with ThreadPoolExecutor(1) as pool:
        upcoming = pool.submit(next, batches, None)
        while (batch := upcoming.result()) is not None:
            upcoming = pool.submit(next, batches, None)
            yield batch


def _rows_per_batch(batch: pa.RecordBatch, max_rows: int) -> int:
    """Return how many rows, up to `max_rows`, can be decoded at once within the memory limit.

    In the worst case, every row repeats the longest text of each column's dictionary.
    """
    widest = 1 + sum(
        _longest_value_bytes(getattr(array, "dictionary", array)) for array in batch.columns
    )
    return max(1, min(max_rows, _BYTES_PER_BATCH // widest))


def _decoded(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Return a batch with its dictionary-encoded columns expanded to plain values."""
    arrays = [a.dictionary_decode() if hasattr(a, "dictionary") else a for a in batch.columns]
    return pa.record_batch(arrays, batch.schema.names)


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def _longest_value_bytes(array: pa.Array) -> int:
    """Return the size in bytes of the longest text, or for other types the mean size of a value."""
    if not _is_text(array.type) or not len(array):
        return int(array.nbytes // max(len(array), 1))
    is_large = array.type in (pa.large_string(), pa.large_binary())
    offsets = np.frombuffer(array.buffers()[1], np.int64 if is_large else np.int32, len(array) + 1)
    return int(np.diff(offsets).max())


def _grids_as_text(array: pa.Array, options: ReadOptions) -> list[str] | None:
    """Convert a column of boards, each a list of numbers or of rows, to text in one step.

    Returns None unless all the boards have the same shape and hold no null.
    """
    shape = [len(array)]
    while hasattr(array, "value_lengths") and not array.null_count:
        if len(lengths := np.unique(array.value_lengths())) != 1:
            return None
        shape, array = [*shape, int(lengths[0])], array.flatten()
    if array.null_count or len(shape) not in (2, 3) or shape[1] != shape[-1]:
        return None
    return as_texts(array.to_numpy(zero_copy_only=False).reshape(shape[0], -1), options)

"""Get Python values out of Parquet and Arrow files, a bounded number of bytes at a time."""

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
from sudokuq.formats.binary import check_growth
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.readers.arrays import as_texts
from sudokuq.formats.source import SAMPLE

_ROWS_AT_ONCE, _BYTES_AT_ONCE = 4_000, 2**24
_BOARD_BYTES = 81  # The least that a row counts for, so that empty ones are bounded too.
_FRAME_STARTS = (0xFD2FB528, 0x184D2204)  # Of Zstandard and of LZ4.


class ArrowFile(ABC):
    schema: pa.Schema

    def __init__(self, path: Path) -> None:
        self.path, self.size = path, path.stat().st_size

    @abstractmethod
    def batches(self, columns: Sequence[int], rows: int) -> Iterator[pa.RecordBatch]:
        """Those columns, at most so many rows at a time."""

    @cached_property
    def names(self) -> list[str]:
        return list(self.schema.names)

    def is_scalar(self, column: int) -> bool:
        """Whether a column holds numbers, times or booleans."""
        return bool(pa.types.is_primitive(self.schema.field(column).type))

    def first_rows(self) -> list[Sequence[Any]]:
        batch = next(self.batches(range(len(self.names)), SAMPLE), None)
        if batch is None:
            raise MalformedJob("the table has no rows")
        return [*zip(*(array.to_pylist() for array in batch.columns), strict=True)]

    def read(
        self, boards: Sequence[int], others: Sequence[int], options: ReadOptions
    ) -> Iterator[tuple[int, dict[int, list[Any]]]]:
        """Yield a number of rows, and their values by column."""
        columns, unpacked = sorted({*boards, *others}), 0
        for batch in _one_ahead(self.batches(columns, _ROWS_AT_ONCE)):
            unpacked += max(batch.nbytes, _BOARD_BYTES * len(batch))
            check_growth(self.size, unpacked)
            values = {
                at: (at not in others and _grids_as_text(array, options)) or array.to_pylist()
                for at, array in zip(columns, batch.columns, strict=True)
            }
            yield len(batch), values


class ParquetFile(ArrowFile):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._file = pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False)
        self.schema, metadata = self._file.schema_arrow, self._file.metadata
        groups = [metadata.row_group(at) for at in range(metadata.num_row_groups)]
        unpacked = sum(group.total_byte_size for group in groups)
        check_growth(self.size, max(unpacked, _BOARD_BYTES * metadata.num_rows))
        if lists := [at for at, leaf in enumerate(metadata.schema) if leaf.max_repetition_level]:
            # On damaged statistics this raises, where `column` would abort the process.
            self._file.reader.scan_contents(lists)
            values = sum(group.column(at).num_values for group in groups for at in lists)
            check_growth(self.size, 8 * values)
        texts = [field.name for field in self._file.schema_arrow if _is_text(field.type)]
        self._dictionaries = pq.ParquetFile(
            path, metadata=metadata, read_dictionary=texts, buffer_size=2**20, pre_buffer=False
        )

    def batches(self, columns: Sequence[int], rows: int) -> Iterator[pa.RecordBatch]:
        names = [self.names[at] for at in columns]
        for group in range(self._file.num_row_groups):
            # A group's dictionaries come with its first row.
            first = next(
                self._dictionaries.iter_batches(1, [group], names, use_threads=False), None
            )
            step = _step(first, rows) if first else rows
            for batch in self._file.iter_batches(step, [group], names, use_threads=False):
                yield _decoded(batch.select(names))


class IpcFile(ArrowFile):
    """Arrow's own form, as a file (Feather) or as a stream."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with pa.OSFile(str(path)) as file:
            self._is_stream = file.read(6) != b"ARROW1"
            file.seek(0)
            self.schema = self._open(file).schema
        with pa.memory_map(str(path)) as file:
            check_growth(self.size, _declared_bytes(file.read_buffer()))

    def batches(self, columns: Sequence[int], rows: int) -> Iterator[pa.RecordBatch]:
        with pa.OSFile(str(self.path)) as file:
            reader = self._open(file)
            stored = (
                reader
                if self._is_stream
                else map(reader.get_batch, range(reader.num_record_batches))
            )
            for batch in (each.select(list(columns)) for each in stored):
                batch.validate(full=True)
                check_growth(self.size, _BOARD_BYTES * len(batch))
                step = _step(batch, rows)
                yield from (_decoded(batch.slice(at, step)) for at in range(0, len(batch), step))

    def _open(self, file: pa.NativeFile) -> Any:
        return pa.ipc.open_stream(file) if self._is_stream else pa.ipc.open_file(file)


def _declared_bytes(data: pa.Buffer) -> int:
    """Each compressed buffer starts with its full length, which pyarrow tells only by unpacking."""
    words = np.frombuffer(data, "<i8", len(data) // 8)
    total = 0
    for start in range(0, len(words), 2**20):
        some = words[start : start + 2**20 + 1]
        lengths = some[:-1][np.isin(some[1:] & 0xFFFFFFFF, _FRAME_STARTS)]
        total += int(lengths[(lengths > 0) & (lengths < 2**40)].sum())
    return total


def _one_ahead(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Another core unpacks the next batch while this one is judged."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = pool.submit(next, batches, None)
            yield batch


def _step(batch: pa.RecordBatch, rows: int) -> int:
    """How many rows to take at once, since each may repeat the longest text of a dictionary."""
    widest = 1 + sum(_longest(getattr(array, "dictionary", array)) for array in batch.columns)
    return max(1, min(rows, _BYTES_AT_ONCE // widest))


def _decoded(batch: pa.RecordBatch) -> pa.RecordBatch:
    arrays = [a.dictionary_decode() if hasattr(a, "dictionary") else a for a in batch.columns]
    return pa.record_batch(arrays, batch.schema.names)


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def _longest(array: pa.Array) -> int:
    if not _is_text(array.type) or not len(array):
        return int(array.nbytes // max(len(array), 1))
    is_large = array.type in (pa.large_string(), pa.large_binary())
    offsets = np.frombuffer(array.buffers()[1], np.int64 if is_large else np.int32, len(array) + 1)
    return int(np.diff(offsets).max())


def _grids_as_text(array: pa.Array, options: ReadOptions) -> list[str] | None:
    """Boards that are lists of numbers, or of rows, if all have one shape and no null."""
    shape = [len(array)]
    while hasattr(array, "value_lengths") and not array.null_count:
        if len(lengths := np.unique(array.value_lengths())) != 1:
            return None
        shape, array = [*shape, int(lengths[0])], array.flatten()
    if array.null_count or len(shape) not in (2, 3) or shape[1] != shape[-1]:
        return None
    return as_texts(array.to_numpy(zero_copy_only=False).reshape(shape[0], -1), options)

"""Decide what a workbook's formulas stand for.

A spreadsheet program saves each formula with its value. A library that writes a workbook saves
nothing there, or a 0, and either would read as a blank. Such a cell keeps its formula as text.
"""

import re
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

SAVE_AGAIN = "open the workbook in a spreadsheet program and save it, so that formulas have values"

_FORMULA = re.compile(rb"[<:]f[ >/]")
_WITHOUT_VALUE = re.compile(rb"([/:]f>|[<:]f [^>]{0,200}/>)\s*</(\w+:)?c>")
_ASKS_FOR_CALCULATION = re.compile(rb"""fullCalcOnLoad=["'](1|true)""")


class Formulas(NamedTuple):
    """Whether a workbook has formulas, and whether the program that saved it worked them out."""

    are_used: bool
    are_calculated: bool

    @classmethod
    def of(cls, archive: zipfile.ZipFile) -> Self:
        are_used, are_calculated = False, True
        for name in archive.namelist():
            if name.endswith("workbook.xml"):
                are_calculated &= not _ASKS_FOR_CALCULATION.search(archive.read(name))
            elif "sheets/" in name and _FORMULA.search(sheet := archive.read(name)):
                are_used = True
                are_calculated &= not _WITHOUT_VALUE.search(sheet)
        return cls(are_used, are_calculated)

    def rows(self, saved: Any, written: Any) -> Iterator[Sequence[object]]:
        """Yield a sheet's values, from its reading with saved values and that with formulas."""
        for sheet in (saved, written):
            sheet.reset_dimensions()  # Some programs get them wrong.
        if not self.are_used:
            yield from saved.iter_rows(values_only=True)
            return
        for cells in zip(saved.iter_rows(), written.iter_rows(), strict=True):
            yield [*map(self._value, *cells)]

    def _value(self, saved: Any, written: Any) -> object:
        has_value = saved.value is not None or saved.data_type == "str"  # That is an empty string.
        if written.data_type != "f" or saved.value or (has_value and self.are_calculated):
            return saved.value
        return getattr(written.value, "text", written.value)  # An array formula is an object.

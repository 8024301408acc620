"""Decide which value to read from each cell of a workbook that holds a formula.

A spreadsheet program saves each formula together with its value. A library that writes a workbook
saves no value, or a 0, and either would be read as a blank. For such a cell the formula's text is
returned instead, so that the board gets an error.
"""

import re
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

SAVE_AGAIN = "open the workbook in a spreadsheet program and save it, so that formulas have values"

# In a sheet's XML, `<c>` is a cell, `<f>` is its formula and `<v>` is its value. Any tag may have a
# namespace prefix.
_FORMULA = re.compile(rb"[<:]f[ >/]")
# A formula that is directly followed by the end of its cell.
_WITHOUT_VALUE = re.compile(rb"([/:]f>|[<:]f [^>]{0,200}/>)\s*</(\w+:)?c>")
# A library sets this so that a spreadsheet program computes the values on opening the file.
_ASKS_FOR_CALCULATION = re.compile(rb"""fullCalcOnLoad=["'](1|true)""")


class Formulas(NamedTuple):
    """Whether a workbook has formulas, and whether the program that saved it worked them out."""

    are_used: bool
    are_calculated: bool

    @classmethod
    def of(cls, archive: zipfile.ZipFile) -> Self:
        """Inspect the XML of a workbook, without parsing it."""
        are_used, are_calculated = False, True
        for name in archive.namelist():
            if name.endswith("workbook.xml"):
                are_calculated &= not _ASKS_FOR_CALCULATION.search(archive.read(name))
            elif "sheets/" in name and _FORMULA.search(sheet := archive.read(name)):
                are_used = True
                are_calculated &= not _WITHOUT_VALUE.search(sheet)
        return cls(are_used, are_calculated)

    def rows(self, saved: Any, written: Any) -> Iterator[Sequence[object]]:
        """Yield the values of each row of a sheet.

        openpyxl loads either values or formulas, so the sheet is given twice: as `saved`, with the
        values, and as `written`, with the formulas.
        """
        for sheet in (saved, written):
            sheet.reset_dimensions()  # Some programs record a wrong size for the sheet.
        if not self.are_used:
            yield from saved.iter_rows(values_only=True)
            return
        for cells in zip(saved.iter_rows(), written.iter_rows(), strict=True):
            yield [*map(self._value, *cells)]

    def _value(self, saved: Any, written: Any) -> object:
        """Return a cell's saved value, or its formula if that value cannot be trusted."""
        # A formula whose result is an empty string has the type "str" and the value None.
        has_value = saved.value is not None or saved.data_type == "str"
        if written.data_type != "f" or saved.value or (has_value and self.are_calculated):
            return saved.value
        return getattr(written.value, "text", written.value)  # An array formula is an object.

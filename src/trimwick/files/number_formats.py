"""Recovers numbers as they were typed from their cell formats, since a workbook stores 25% as 0.25 and 007 as 7."""

import re
import warnings
from collections.abc import Iterator
from typing import BinaryIO
from zipfile import ZipFile

_FORMAT = re.compile(r"(?P<whole>[#,]*0+)(?:\.(?P<decimals>0+))?(?P<percent> ?%)?")
_STYLE = re.compile(rb'<(?:\w+:)?xf\b[^>]*?numFmtId="[1-9]')


def has_formats(archive: ZipFile) -> bool:
    """Return whether any style in the workbook has a number format other than General."""
    return "xl/styles.xml" in archive.namelist() and bool(_STYLE.search(archive.read("xl/styles.xml")))


def formatted_numbers(file: BinaryIO, sheet: str, rows: int, columns: int) -> Iterator[tuple[int, int, str]]:
    """Yield the row, column (both from 0) and text of each formatted number.

    This uses openpyxl, because calamine, which is much quicker, does not give formats.
    """
    import openpyxl

    with warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        for row, cells in enumerate(book[sheet].iter_rows(1, rows, 1, columns)):
            for column, cell in enumerate(cells):
                if type(value := cell.value) in (int, float) and (
                    text := _shown(float(str(value)), cell.number_format)
                ):
                    yield row, column, text


def _shown(value: float, number_format: str) -> str:
    """Return the number padded as its format shows it, but never rounded. An unknown format gives ""."""
    found = _FORMAT.search(re.sub(r'"[^"]*"|\[[^]]*]', "", number_format).partition(";")[0])
    plain = f"{abs(value) * (100 if found and found['percent'] else 1):.15g}"
    if not found or "e" in plain:
        return ""
    whole, _, decimals = plain.partition(".")
    decimals = decimals.ljust(len(found["decimals"] or ""), "0")
    whole = whole.zfill(found["whole"].count("0"))
    return "-" * (value < 0) + whole + "." * bool(decimals) + decimals + "%" * bool(found["percent"])

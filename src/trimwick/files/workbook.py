"""Reads a spreadsheet workbook within limits on its size, with its numbers as they were typed."""

import logging
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from datetime import datetime, time
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from trimwick.core.errors import TrimwickError
from trimwick.core.survey import MAX_CELL
from trimwick.core.textfile import open_bytes
from trimwick.files.header import HEADER_SEARCH_ROWS, Columns, Grid, find_header

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

_log = logging.getLogger("trimwick")

Cell = tuple[int, int]


def read_workbook(path: Path, columns: Columns) -> Grid:
    """Return the numbered rows of the first visible sheet that has a header."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with open_bytes(path) as file:
            with zipfile.ZipFile(file) as archive:
                check_workbook(path, archive)
                styles = archive.read("xl/styles.xml") if "xl/styles.xml" in archive.namelist() else b""
            file.seek(0)
            book = CalamineWorkbook.from_filelike(file)
            visible = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
            sheets = {name: sheet for name in visible if (sheet := book.get_sheet_by_name(name)).height}
            tops = {name: _rows(sheet, HEADER_SEARCH_ROWS) for name, sheet in sheets.items()}
            tables = [name for name, rows in tops.items() if find_header(enumerate(rows), columns)]
            if not tables:
                if tops:
                    raise columns.missing(path, next(iter(tops.values()))[0])
                return iter(())
            rows = _rows(sheets[tables[0]], None)
            if _STYLE.search(styles):  # Some style has a number format other than General.
                for row, column, text in formatted_numbers(file, tables[0], len(rows), len(rows[0])):
                    rows[row][column] = text
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, KeyError, ValueError, CalamineError):
        raise TrimwickError(
            f"{path}: not a workbook that can be opened. Save it again as XLSX, without a password."
        ) from None
    if len(tables) > 1:
        _log.warning("%s: only the sheet %r is read, not %s.", path, tables[0], ", ".join(tables[1:]))
    _fill_merged(rows, sheets[tables[0]].merged_cell_ranges or (), columns)
    return enumerate(rows, 1)


def _rows(sheet: "CalamineSheet", most: int | None) -> list[list[str]]:
    return [list(map(_as_typed, row)) for row in sheet.to_python(skip_empty_area=False, nrows=most)]


def _fill_merged(rows: list[list[str]], merged: Iterable[tuple[Cell, Cell]], columns: Columns) -> None:
    """Copy a cell that is merged down several rows into each of those rows that is not empty."""
    header = (find_header(enumerate(rows), columns) or (0, []))[0]
    for (top, column), (bottom, _) in merged:
        for row in rows[top + 1 : bottom + 1] if top > header else ():
            if any(row) and column < len(row):
                row[column] = rows[top][column]


def _as_typed(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float):
        return f"{cell:.15g}"
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    if isinstance(cell, time) and not cell.second:
        return f"{cell.hour}:{cell.minute:02}"
    return str(cell).replace("\r\n", "\n")


_FORMAT = re.compile(r"(?P<whole>[#,]*0+)(?:\.(?P<decimals>0+))?(?P<percent> ?%)?")
_STYLE = re.compile(rb'<(?:\w+:)?xf\b[^>]*?numFmtId="[1-9]')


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


MAX_UNPACKED_BYTES = 256 * 2**20
MAX_CELLS = 10_000_000
"""The most cells from A1 to the furthest filled row and column. Empty ones count, since they take memory too."""

_FILLED = re.compile(rb'<(?:\w+:)?c\b[^>]*?\br=["\']([A-Z]{1,7})(\d{1,10})["\'][^>]*(?<!/)>(?!\s*</)')
_SHARED = re.compile(rb'\bt=["\']s["\'][^>]*>\s*<(?:\w+:)?v>(\d{1,10})<')
_STRING_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si/>")
_CELL_END = re.compile(rb".*</(?:\w+:)?(?:c|si|row)>", re.DOTALL)


def check_workbook(path: Path, archive: zipfile.ZipFile) -> None:
    """Raise if the workbook's unpacked size, its number of cells or any one cell is over its limit."""
    parts = [each for each in archive.infolist() if each.filename.lower().endswith((".xml", ".rels"))]
    too_large = TrimwickError(f"{path}: unpacks past the limit of {MAX_UNPACKED_BYTES >> 20} MiB. Split it.")
    if (size := sum(each.file_size for each in archive.infolist())) > MAX_UNPACKED_BYTES:
        raise too_large
    lengths = [
        len(text)
        for part in parts
        if "sharedstrings" in part.filename.lower()
        for piece in _pieces(path, archive, part)
        for text in _STRING_END.split(piece)[:-1]
    ]
    area = 0
    for part in (each for each in parts if "sheet" in each.filename.lower()):
        rows = columns = 0
        for piece in _pieces(path, archive, part):
            cells = _FILLED.findall(piece)
            rows = max([rows, *(int(row) for row in {row for _, row in cells})])
            columns = max([columns, *map(_column_number, {letters for letters, _ in cells})])
            if area + rows * columns > MAX_CELLS:
                raise TrimwickError(
                    f"{path}: a sheet reaches row {rows:,} and column {columns:,}, past the limit of {MAX_CELLS:,} "
                    "cells. Delete the stray cells that Ctrl+End finds, or split it."
                )
            # A text that is stored once is copied into every cell that shows it.
            size += sum(lengths[index] for index in map(int, _SHARED.findall(piece)) if index < len(lengths))
            if size > 2 * MAX_UNPACKED_BYTES:
                raise too_large
        area += rows * columns


def _pieces(path: Path, archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> Iterator[bytes]:
    """Yield the XML of one part of the workbook in chunks that each end where a cell does."""
    held: list[bytes] = []
    with archive.open(part) as file:
        while chunk := file.read(2**20):
            if whole := _CELL_END.match(chunk):
                yield b"".join([*held, whole[0]])
                held = [chunk[whole.end() :]]
            else:
                held.append(chunk)
            if sum(map(len, held)) > MAX_CELL:
                raise TrimwickError(f"{path}: a cell is over the limit of {MAX_CELL >> 20} MiB. Shorten it.")
    yield b"".join(held)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))

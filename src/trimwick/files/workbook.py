"""Reads an XLSX workbook as a grid of cells, each holding the text that a person would have typed."""

import logging
import zipfile
import zlib
from collections.abc import Iterable
from datetime import datetime, time
from pathlib import Path
from typing import TYPE_CHECKING

from trimwick.core.errors import TrimwickError
from trimwick.core.textfile import open_bytes
from trimwick.files.header import HEADER_SEARCH_ROWS, Columns, Grid, find_header
from trimwick.files.number_formats import formatted_numbers, has_formats
from trimwick.files.workbook_limits import check_workbook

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
                is_formatted = has_formats(archive)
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
            for row, column, text in (
                formatted_numbers(file, tables[0], len(rows), len(rows[0])) if is_formatted else ()
            ):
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

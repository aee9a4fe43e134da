"""XLSX as a grid of cells, each as the text that a person would have typed."""

import logging
import zipfile
import zlib
from datetime import datetime, time
from pathlib import Path

from trimwick.core.errors import TrimwickError
from trimwick.core.textfile import open_bytes
from trimwick.files.header import Columns, Grid, find_header
from trimwick.files.workbook_limits import check_workbook

_log = logging.getLogger("trimwick")


def read_workbook(path: Path, columns: Columns) -> Grid:
    """The first sheet that has a header."""
    sheets = {name: rows for name, rows in _sheets(path).items() if rows}
    tables = [name for name, rows in sheets.items() if find_header(enumerate(rows), columns)]
    if len(tables) > 1:
        _log.warning("%s: only the sheet %r is read, not %s.", path, tables[0], ", ".join(tables[1:]))
    if sheets and not tables:
        raise columns.missing(path, next(iter(sheets.values()))[0])
    return enumerate(sheets[tables[0]] if tables else [], 1)


def _sheets(path: Path) -> dict[str, list[list[str]]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with open_bytes(path) as file:
            with zipfile.ZipFile(file) as archive:
                check_workbook(path, archive)
            file.seek(0)
            book = CalamineWorkbook.from_filelike(file)
        return {
            sheet.name: [
                [_as_typed(cell) for cell in row]
                for row in book.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
            ]
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        }
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, CalamineError):
        raise TrimwickError(
            f"{path}: not a workbook that can be opened. Save it again as XLSX, without a password."
        ) from None


def _as_typed(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float):
        return f"{cell:.15g}"
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    return str(cell).replace("\r\n", "\n")

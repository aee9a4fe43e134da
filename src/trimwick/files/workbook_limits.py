"""Refuses a workbook that is small on disk but would exhaust memory, before the workbook library reads it."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from trimwick.core.errors import TrimwickError
from trimwick.core.survey import MAX_CELL

MAX_UNPACKED_BYTES = 256 * 2**20
MAX_CELLS = 10_000_000
"""The most cells from A1 to the furthest filled row and column. Empty ones count, since they take memory too."""

_FILLED = re.compile(rb'<(?:\w+:)?c\b[^>]*?\br=["\']([A-Z]{1,7})(\d{1,10})["\'][^>]*(?<!/)>')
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

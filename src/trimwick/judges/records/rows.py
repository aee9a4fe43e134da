"""Reads a secret's table. Its errors quote no cell, since they end up in logs."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from trimwick.config.settings import TableFile
from trimwick.core.errors import TrimwickError, closest
from trimwick.core.escapes import readings
from trimwick.files.header import Columns, column_name
from trimwick.files.table import read_table

_OF_DATES = re.compile(r"date|datum|born|birth|dob|since|expir")
_SERIAL, _DAY_ZERO = re.compile(r"[1-7]\d{4}(?:\.\d+)?"), date(1899, 12, 30)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


class Rows(NamedTuple):
    """A table as text. A cell that holds a list or an object, in JSON or YAML, has a text for each value in it."""

    columns: list[str]
    protected: frozenset[str]
    rows: list[tuple[str, str, list[tuple[int, str]]]]
    """Each row's owner, its place in the file, and its texts, each after the number of its column."""


class _Columns(Columns):
    def missing(self, path: Path, first_row: Sequence[str]) -> TrimwickError:
        return TrimwickError(
            f"{path}: no `{self.needed[0]}` column. Add a row of column names, or correct the secret's `owner`."
        )


def read_rows(file: TableFile) -> Rows:
    owner, listed = column_name(file.owner), list(map(column_name, file.columns))
    wanted = _Columns((owner,), frozenset((owner, *listed)), reads_all=True)
    numbers: dict[str, int] = {}
    rows = []
    for row in read_table(file.path, wanted):
        cells = []
        for name, value in row.cells.items():
            number = numbers.setdefault(name, len(numbers))
            if name != owner or owner in listed:
                cells += [(number, text) for each in _texts(value) if each for text in _meanings(each, name)]
        rows.append((row.text(owner), row.place, cells))
    if not rows:
        raise TrimwickError(f"{file.path}: the table has no rows, so nothing is protected. Add the records.")
    if not any(each for each, _, _ in rows):
        raise wanted.missing(file.path, ())
    names = list(numbers)
    filled = {names[number] for _, _, cells in rows for number, _ in cells}
    for name in listed:
        if name not in filled:
            guess = closest(name, filled - set(listed), cutoff=0.7)
            cure = f"Did you mean `{guess}`?" if guess else "Correct the secret's `columns`."
            raise TrimwickError(f"{file.path}: no row has a value under `{name}`. {cure}")
    if not filled:
        raise TrimwickError(
            f"{file.path}: the table has only its `{owner}` column. Add the columns to protect."
        )
    return Rows(names, frozenset(listed or filled), rows)


def _meanings(text: str, column: str) -> Iterator[str]:
    """Yield a cell, and what it stands for if it has markup or is a spreadsheet's number for a date."""
    yield text
    if _SERIAL.fullmatch(text) and _OF_DATES.search(column):
        yield str(_DAY_ZERO + timedelta(int(float(text))))
    elif (plain := readings(_COLOUR.sub("", text) if "\x1b" in text else text)[-1]) != text:
        yield plain


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)
    elif value is not None:
        yield str(value).strip()

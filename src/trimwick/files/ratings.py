"""Reads a table in which each of several raters has a column."""

import logging
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from trimwick.core.errors import TrimwickError
from trimwick.core.wording import count
from trimwick.files.header import Columns, column_name
from trimwick.files.table import BOOLEANS, read_table

_log = logging.getLogger("trimwick")


def read_ratings(path: Path, raters: Sequence[str]) -> list[tuple[str | bool, ...]]:
    """Read the rows that every rater marked."""
    names = tuple(map(column_name, raters))
    if len(set(names)) < max(2, len(names)) or not all(names):
        raise TrimwickError("Name two or more different columns, as in --raters rater_1,rater_2.")
    rows = list(read_table(path, Columns(needed=names, known=frozenset(names))))
    for name in names:
        if not any(name in row.cells for row in rows):
            found = ", ".join(rows[0].cells) if rows else "none, as the table is empty"
            raise TrimwickError(f"{path}: no `{name}` column. Its columns are: {found}.")
    marks = [tuple(_plain(row.text(name)) for name in names) for row in rows]
    whole = [item for item in marks if all(item)]
    if not whole:
        raise TrimwickError(f"{path}: no row is marked by all of {', '.join(names)}. Fill some in.")
    if len(whole) < len(marks):
        _log.warning("%s: left out %s with a blank mark.", path, count(len(marks) - len(whole), "row"))
    # One rater's TRUE is another's yes.
    if all(mark in BOOLEANS for item in whole for mark in item):
        return [tuple(BOOLEANS[mark] for mark in item) for item in whole]
    return list(whole)


def _plain(mark: str) -> str:
    """Normalise a mark, so that "Full." is "full", and 2.0 is 2."""
    return re.sub(r"(?<=\d)\.0+$|\.$", "", unicodedata.normalize("NFKC", mark).casefold())

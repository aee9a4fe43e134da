"""The one table writer."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from trimwick.core.errors import TrimwickError
from trimwick.core.textfile import replacing

_FORMULA = re.compile(r"[\t\r]|[\s\x00-\x1f\u200b\ufeff]*[-=+@＝＋－＠]")


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> int:
    """Write a CSV file, and return its number of rows."""
    if path.suffix.lower() != ".csv":
        raise TrimwickError(f"{path}: tables are written as CSV. Give a name that ends in .csv.")
    written = 0
    # Without the byte-order mark, Excel reads UTF-8 as a legacy code page.
    with (
        replacing(path) as draft,
        draft.open("w", encoding="utf-8-sig", errors="replace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(columns)
        for row in rows:
            writer.writerow([_cell(row.get(column)) for column in columns])
            written += 1
    return written


def _cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    text = str(value).replace("\0", "\ufffd")
    # The apostrophe makes a spreadsheet show the text instead of running it.
    return f"'{text}" if _FORMULA.match(text) else text

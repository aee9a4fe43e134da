"""Writes tables as CSV or JSON Lines. Every table is written through here."""

import csv
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from trimwick.core.errors import TrimwickError
from trimwick.core.textfile import replacing

_FORMULA = re.compile(r"[\t\r]|[\s\x00-\x1f\u200b\ufeff]*[-=+@＝＋－＠]")
_ENCODINGS = {
    ".csv": ("utf-8-sig", "replace"),  # Without the byte-order mark, Excel reads UTF-8 as a legacy code page.
    ".jsonl": ("utf-8", "backslashreplace"),  # Half a surrogate pair becomes the escape that it came from.
}


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> int:
    """Write CSV or JSON Lines, by the file's name, and return the number of rows."""
    if path.suffix.lower() not in _ENCODINGS:
        raise TrimwickError(
            f"{path}: tables are written as CSV or JSON Lines. End the name in .csv or .jsonl."
        )
    (encoding, errors), written = _ENCODINGS[path.suffix.lower()], 0
    with replacing(path) as draft, draft.open("w", encoding=encoding, errors=errors, newline="") as file:
        if writer := csv.writer(file) if path.suffix.lower() == ".csv" else None:
            writer.writerow(columns)
        for row in rows:
            if writer:
                writer.writerow([_cell(row.get(column)) for column in columns])
            else:
                cells = {column: row[column] for column in columns if column in row}
                file.write(json.dumps(cells, ensure_ascii=False) + "\n")
            written += 1
    return written


def survives_csv(value: object) -> bool:
    """Whether a cell would read back as it is."""
    return not isinstance(value, list | dict) and not (isinstance(value, str) and _cell(value) != value)


def as_it_was(cell: str) -> str:
    """Undo the apostrophe that `write_table` adds to keep a CSV cell from being a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def _cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    text = str(value).replace("\0", "\ufffd")
    # The apostrophe makes a spreadsheet show the text instead of running it.
    return f"'{text}" if _FORMULA.match(text) else text

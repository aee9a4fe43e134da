"""CSV, TSV and TXT as a grid of cells. The header decides the separator, not the file's name."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from trimwick.core.errors import TrimwickError
from trimwick.core.survey import MAX_CELL
from trimwick.core.textfile import open_bytes, open_text
from trimwick.files.header import HEADER_SEARCH_ROWS, Columns, Grid, column_name

_SEPARATORS = ",;\t|"
# With one column there is no separator, and a comma is part of the text.
_NO_SEPARATOR = "\0"


def promptfoo_columns(path: Path) -> Columns | None:
    """If the first line has promptfoo's own column names, which can stand beside a question of any name."""
    if not path.is_file():
        return None
    with open_bytes(path) as file:
        first = file.readline(10_000).replace(b"\0", b"").decode(errors="replace")
    names = tuple(map(column_name, re.findall(r"\b__(?:expected\d*|metadata:\w+|description)\b", first)))
    return Columns(names, frozenset(names)) if names else None


def read_delimited(path: Path, columns: Columns) -> Grid:
    """The grid from its header on."""
    with open_text(path) as file:
        # Old programs end a file with Ctrl-Z.
        yield from _grid(path, (line for each in file if (line := each.removesuffix("\x1a"))), columns)


def _grid(path: Path, lines: Iterator[str], columns: Columns) -> Grid:
    top = list(islice(lines, HEADER_SEARCH_ROWS))
    filled = [(index, line) for index, line in enumerate(top) if line.strip()]
    is_txt = path.suffix.lower() == ".txt"
    for index, line in filled:
        cells, separator = max(
            ((next(csv.reader([line[:10_000]], delimiter=each)), each) for each in _SEPARATORS),
            key=lambda split: (columns.score(split[0]), len(split[0])),
        )
        # In a text file, a later line that happens to say "input" is a question, not a header.
        if columns.score(cells) > (is_txt and index != filled[0][0]):
            body = chain(top[index:], lines)
            if len(cells) == 1:
                return _rows(path, body, _NO_SEPARATOR, index, padded=False)
            return _rows(path, body, separator, index, padded=f"{separator} " in line)
    if is_txt and columns.bare:
        return _plain_lines(chain(top, lines), columns.bare)
    if first := next((line for line in chain(top, lines) if line.strip()), None):
        raise columns.missing(path, [first])
    return iter(())


def _rows(path: Path, lines: Iterable[str], separator: str, skipped: int, *, padded: bool) -> Grid:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=padded)
    line = skipped + 1
    try:
        for cells in reader:
            yield line, cells
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            problem = f"a cell is over the limit of {MAX_CELL:,} characters. Shorten it, or close its quote."
        else:
            problem = (
                'a quote is left open, or text follows it. Quote the whole cell, and write "" for a quote.'
            )
        raise TrimwickError(f"{path}, line {line}: {problem}") from None


def _plain_lines(lines: Iterable[str], column: str) -> Iterator[tuple[int, list[str]]]:
    yield 0, [column]
    for number, line in enumerate(lines, 1):
        yield number, [line]

"""CSV, TSV and TXT as a grid of cells. The header decides the separator, not the file's name."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from trimwick.core.errors import TrimwickError
from trimwick.core.textfile import read_text
from trimwick.files.header import HEADER_SEARCH_ROWS, Columns, Grid

MAX_CELL_CHARACTERS = 16 * 2**20

_SEPARATORS = ",;\t|"
# With one column there is no separator, and a comma is part of the text.
_NO_SEPARATOR = "\0"


def read_delimited(path: Path, columns: Columns) -> Grid:
    """The grid from its header on."""
    text = read_text(path)
    top = text.split("\n", HEADER_SEARCH_ROWS)[:HEADER_SEARCH_ROWS]
    filled = [(index, line) for index, line in enumerate(top) if line.strip()]
    is_txt = path.suffix.lower() == ".txt"
    for index, line in filled:
        cells, separator = max(
            ((next(csv.reader([line[:10_000]], delimiter=each)), each) for each in _SEPARATORS),
            key=lambda split: (columns.score(split[0]), len(split[0])),
        )
        # In a text file, a later line that happens to say "input" is a question, not a header.
        if columns.score(cells) > (is_txt and index != filled[0][0]):
            body = text.split("\n", index)[-1]
            if len(cells) == 1:
                return _rows(path, body, _NO_SEPARATOR, index, padded=False)
            return _rows(path, body, separator, index, padded=f"{separator} " in line)
    if is_txt and columns.bare:
        return _plain_lines(text, columns.bare)
    if text.strip():
        raise columns.missing(path, text.lstrip().split("\n", 1)[:1])
    return iter(())


def _rows(path: Path, text: str, separator: str, skipped: int, *, padded: bool) -> Grid:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    reader = csv.reader(io.StringIO(text), delimiter=separator, strict=True, skipinitialspace=padded)
    line = skipped + 1
    try:
        for cells in reader:
            yield line, cells
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            problem = f"a cell is over the limit of {MAX_CELL_CHARACTERS:,} characters. Shorten it."
        else:
            problem = (
                'a quote is left open, or text follows it. Quote the whole cell, and write "" for a quote.'
            )
        raise TrimwickError(f"{path}, line {line}: {problem}") from None


def _plain_lines(text: str, column: str) -> Iterator[tuple[int, list[str]]]:
    yield 0, [column]
    for number, line in enumerate(text.split("\n"), 1):
        yield number, [line]

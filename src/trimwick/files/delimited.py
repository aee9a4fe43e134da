"""Reads CSV, TSV, TXT and Markdown as a grid of cells. The header decides the separator, not the file's name."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from trimwick.core.errors import TrimwickError
from trimwick.core.survey import MAX_CELL
from trimwick.core.textfile import open_bytes, open_text
from trimwick.files.fences import FENCE, TableSyntax, unfenced
from trimwick.files.header import HEADER_SEARCH_ROWS, Columns, Grid, column_name
from trimwick.files.spills import Spills

_SEPARATORS = ",;\t|"
# With one column there is no separator, and a comma is part of the text.
_NO_SEPARATOR = "\0"
_MARKDOWN_RULE = re.compile(r"(?=.*\|)[\s|:]*-[\s|:-]*$")
_DOCUMENTS = {"json": ".json", "jsonl": ".json", "ndjson": ".json", "yaml": ".yaml", "yml": ".yaml"}


def fenced_document(path: Path) -> str | None:
    """The suffix of the JSON or YAML that a text file's first fence is tagged as."""
    lines = _opening_lines(path)
    for at, line in enumerate(lines):
        if fence := FENCE.match(line):
            is_in_a_cell = "".join(lines[:at]).count('"') % 2
            return None if is_in_a_cell else _DOCUMENTS.get(fence[3].lower())
    return None


def promptfoo_columns(path: Path) -> Columns | None:
    """Detect promptfoo's own column names in the first line. They can stand beside a question column of any name."""
    lines = _opening_lines(path)
    fenced = next((lines[at + 1 : at + 2] for at, line in enumerate(lines) if FENCE.match(line)), [])
    found = re.findall(r"\b__(?:expected\d*|metadata:\w+|description)\b", " ".join(lines[:1] + fenced))
    names = tuple(map(column_name, found))
    return Columns(names, frozenset(names)) if names else None


def _opening_lines(path: Path) -> list[str]:
    if not path.is_file():
        return []
    with open_bytes(path) as file:
        return file.read(10_000).replace(b"\0", b"").decode("ascii", errors="ignore").splitlines()


def read_delimited(path: Path, columns: Columns) -> Grid:
    """Read the grid of cells, from its header on."""
    with open_text(path) as file:
        # Old programs end a file with Ctrl-Z.
        lines = (line for each in file if (line := each.removesuffix("\x1a")))
        yield from _grid(path, unfenced(path, lines, _syntax(columns)), columns)


def _syntax(columns: Columns) -> TableSyntax:
    def has_begun(lines: Sequence[str]) -> bool:
        # By itself, one word such as "Questions" may be a title above the fence.
        last = [_split(line, columns)[0] for line in lines if line.strip()][-2:] if lines[-1].strip() else []
        return any(columns.score(cells) and (len(cells) > 1 or cells is not last[-1]) for cells in last)

    def is_row(line: str, header: str) -> bool:
        names, separator = _split(header, columns)
        is_prose = f"{separator} " in line and f"{separator} " not in header
        return not is_prose and 1 < len(names) == len(next(csv.reader([line[:10_000]], delimiter=separator)))

    def is_plain(lines: Sequence[str]) -> bool:
        return not any(columns.score(_split(line, columns)[0]) for line in lines[:HEADER_SEARCH_ROWS])

    return TableSyntax(has_begun, is_row, is_plain, quotes_lines=True)


def _split(line: str, columns: Columns) -> tuple[list[str], str]:
    """The line's cells by the separator that makes it most like a header, and that separator."""
    return max(
        ((next(csv.reader([line[:10_000]], delimiter=each)), each) for each in _SEPARATORS),
        key=lambda split: (columns.score(split[0]), len(split[0])),
    )


def _grid(path: Path, lines: Iterator[str], columns: Columns) -> Grid:
    top: list[str] = []
    for line in lines:
        top.append(line)
        if line.strip():
            break
    top += islice(lines, HEADER_SEARCH_ROWS)
    filled = [
        (index, line)
        for index, line in enumerate(top[: -1 if len(top) > HEADER_SEARCH_ROWS else None])
        if line.strip()
    ]
    is_txt = path.suffix.lower() == ".txt"
    for index, line in filled:
        cells, separator = _split(line, columns)
        is_markdown = bool(top[index + 1 :]) and _MARKDOWN_RULE.match(top[index + 1][:1000])
        if is_markdown and columns.score(_markdown_cells(line, is_header=True)):
            return _markdown_rows(chain(top[index:], lines), index)
        # In a text file, a later line that happens to say "input" is a question, not a header.
        if columns.score(cells) > (is_txt and index != filled[0][0]):
            separator = separator if len(cells) > 1 else _NO_SEPARATOR
            padded = f"{separator} " in line
            spills = Spills(cells, separator, columns, padded=padded)
            return _rows(path, chain(top[index:], lines), separator, index, spills, padded=padded)
    if is_txt and columns.bare:
        return enumerate([line] for line in chain([columns.bare], top, lines))
    if filled:
        raise columns.missing(path, [filled[0][1]])
    return iter(())


def _rows(
    path: Path, lines: Iterable[str], separator: str, skipped: int, spills: Spills, *, padded: bool
) -> Grid:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))
    raw: list[str] = []
    watched = spills.watched
    reader = csv.reader(
        _copied(lines, raw) if watched else lines, delimiter=separator, strict=True, skipinitialspace=padded
    )
    line, width, above = skipped + 1, 0, 0
    try:
        for cells in reader:
            if watched:
                size, width = len(cells), width or len(cells)
                is_wider = above == width < size and line > skipped + 2
                for index in watched:
                    is_open = index + 1 < size and cells[index + 1] and not cells[index].endswith("?")
                    if is_open and (problem := spills.problem(cells, index, "".join(raw), is_wider=is_wider)):
                        raise TrimwickError(f"{path}, line {line}: {problem}")
                above = size
                raw.clear()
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


def _copied(lines: Iterable[str], copy: list[str]) -> Iterator[str]:
    for line in lines:
        copy.append(line)
        yield line


def _markdown_rows(lines: Iterable[str], skipped: int) -> Grid:
    """A line with no bar is prose after the table."""
    for number, line in enumerate(lines, skipped + 1):
        if "|" in line and not _MARKDOWN_RULE.match(line[:1000]):
            yield number, _markdown_cells(line, is_header=number == skipped + 1)


def _markdown_cells(line: str, *, is_header: bool) -> list[str]:
    cells = re.split(r"(?<!\\)\|", line.strip().removeprefix("|"))
    if is_header:
        return [cell.strip(" *`") for cell in (cells if cells[-1] else cells[:-1])]
    return [re.sub(r"<br ?/?>", "\n", cell.replace("\\|", "|")).strip() for cell in cells]

"""The one table reader: any supported file in, rows of text under known column names out."""

import json
import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trimwick.core.errors import TrimwickError, closest
from trimwick.core.textfile import read_text
from trimwick.core.yamltext import YamlMap, read_yaml
from trimwick.files.delimited import read_delimited
from trimwick.files.header import Columns, Grid, column_name, find_header
from trimwick.files.workbook import read_workbook

_log = logging.getLogger("trimwick")
BOOLEANS = {
    **dict.fromkeys(("true", "yes", "y", "t", "1", "1.0", "wahr", "vrai"), True),
    **dict.fromkeys(("false", "no", "n", "f", "0", "0.0", "falsch", "faux"), False),
}


@dataclass(frozen=True, slots=True)
class Row:
    path: Path
    place: str
    """As the user's editor shows it: `line 7`, `row 7` or `item 7`."""
    cells: dict[str, Any]
    """Text; in JSON and YAML also lists of it."""

    def error(self, problem: str) -> TrimwickError:
        return TrimwickError(f"{self.path}, {self.place}: {problem}")

    def text(self, column: str) -> str:
        return self._as_text(self.cells.get(column), column)

    def texts(self, column: str) -> list[str]:
        value = self.cells.get(column)
        if isinstance(value, list):
            return [self._as_text(item, column) for item in value]
        return [text] if (text := self.text(column)) else []

    def choice(self, column: str, choices: Iterable[str]) -> Any:
        word = self.text(column).lower()
        if word and word not in choices:
            raise self.error(f"`{column}` is {word[:40]!r}. Write one of: {', '.join(choices)}.")
        return word or None

    def boolean(self, column: str) -> bool | None:
        word = self.text(column).lower()
        if word and word not in BOOLEANS:
            raise self.error(f"`{column}` is {word[:40]!r}. Write true or false, or leave it empty.")
        return BOOLEANS.get(word)

    def whole_number(self, column: str) -> int:
        text = self.text(column)
        if re.fullmatch(r"[1-9]\d{0,2}(?:[,' \u00a0\u202f]\d{3}){1,4}", text):
            return int(re.sub(r"\D", "", text))
        if plain := re.fullmatch(r"(\d{1,15})(?:[.,]0{1,2})?", text):
            return int(plain[1])
        raise self.error(f"`{column}` is {text[:40]!r}. Write a whole number, such as 1500.")

    def share(self, column: str) -> float:
        text = self.text(column)
        try:
            value = float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
        except ValueError:
            value = -1
        if not 0 <= value <= 1:
            raise self.error(f"`{column}` is {text[:40]!r}. Write a share from 0 to 1, such as 0.05 or 5%.")
        return round(value, 12)

    def _as_text(self, value: Any, column: str) -> str:
        if isinstance(value, str):
            return value.strip()
        if isinstance(value, dict | list):
            raise self.error(f"`{column}` should be text. If it has a colon in it, put it in quotes.")
        return "" if value is None else str(value).lower()


def read_table(path: Path, columns: Columns) -> Iterator[Row]:
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xlsm"):
        return _from_grid(path, "row", read_workbook(path, columns), columns)
    if suffix in (".yaml", ".yml"):
        return _from_items(path, _items(path, read_yaml(path)), columns)
    if suffix in (".json", ".jsonl", ".ndjson"):
        return _from_items(path, _json_items(path), columns)
    if suffix in (".csv", ".tsv", ".tab", ".txt"):
        return _from_grid(path, "line", read_delimited(path, columns), columns)
    raise TrimwickError(f"{path}: not a kind of table. Save it as CSV, TSV, TXT, XLSX, JSON, JSONL or YAML.")


def _from_grid(path: Path, unit: str, grid: Grid, columns: Columns) -> Iterator[Row]:
    found = find_header(grid, columns)
    if found is None:
        return
    number, header = found
    names = _name_columns(header, columns, f"{path}, {unit} {number}", set())
    width = len(header)
    for number, cells in grid:
        if cells == header or not any(map(str.strip, cells)):
            continue  # Files joined end to end repeat their header.
        row = Row(path, f"{unit} {number}", dict.fromkeys(names, "") | dict(zip(names, cells, strict=False)))
        if unit == "line" and any(map(str.strip, cells[width:])):
            raise row.error(
                f"{len(cells)} cells under {width} column names. Put quotes around text with a separator in it."
            )
        yield row


def _name_columns(header: list[str], columns: Columns, place: str, warned: set[str]) -> list[str]:
    written = [column_name(cell) for cell in header]
    # An alias yields to the column's own name: `input` beside `question` is some other column.
    names = [
        name if columns.aliases.get(name) in written else columns.aliases.get(name, name) for name in written
    ]
    for name in names:
        if name in columns.known and names.count(name) > 1:
            raise TrimwickError(f"{place}: two columns both mean `{name}`. Rename or remove one.")
        if name not in columns.known and name not in warned:
            warned.add(name)
            if guess := closest(name, columns.known - set(names), cutoff=0.8):
                _log.warning("%s: the column `%s` is not read. Did you mean `%s`?", place, name, guess)
    return names


def _from_items(path: Path, items: Iterable[tuple[str, Any]], columns: Columns) -> Iterator[Row]:
    names: dict[tuple[str, ...], list[str]] = {}
    warned: set[str] = set()
    for place, item in items:
        if item is None:
            continue
        if not isinstance(item, dict):
            item = {columns.bare or "": item}
        keys = tuple(item)
        if isinstance(item, YamlMap):
            # In `{question: Well, why?}` YAML ends the question at the comma, and makes a key of the rest.
            for key in keys[1:]:
                cut = item[key] is None and list(item.lines.values()).count(item.lines[key]) > 1
                if cut and column_name(key) not in columns.known:
                    raise TrimwickError(
                        f"{path}, {place}: a comma cut off {key[:40]!r}. Put the text in quotes."
                    )
        if keys not in names:
            names[keys] = _name_columns(list(keys), columns, f"{path}, {place}", warned)
        yield Row(path, place, dict(zip(names[keys], item.values(), strict=True)))


def _items(path: Path, document: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(document, dict):
        lists = [value for value in document.values() if isinstance(value, list)]
        is_one_row = {"question", "prompt", "input", "turns", "version"} & set(map(column_name, document))
        if "questions" in document:
            document = document["questions"]
        else:
            document = lists[0] if len(lists) == 1 and not is_one_row else [document]
    if document is not None and not isinstance(document, list):
        raise TrimwickError(f"{path}: expected a list, with one item for each row.")
    lines = getattr(document, "lines", None)
    for index, item in enumerate(document or []):
        yield (f"line {lines[index]}" if lines else f"item {index + 1}"), item


def _json_items(path: Path) -> Iterator[tuple[str, Any]]:
    """One document or many, whatever the file is called."""
    text = read_text(path)
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
    gap = re.compile(r"[\s\ufeff]*")
    position, line, counted, is_first = 0, 1, 0, True
    while (match := gap.match(text, position)) and (start := match.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            document, position = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise TrimwickError(
                f"{path}, line {error.lineno}: not valid JSON ({error.msg}). Mend it at column {error.colno}."
            ) from None
        except RecursionError:
            raise TrimwickError(f"{path}, line {line}: nested too deeply to be a table.") from None
        if is_first and not text[position:].strip():
            yield from _items(path, document)
        else:
            yield f"line {line}", document
        is_first = False

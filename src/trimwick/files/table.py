"""Reads any supported file as rows of text under known column names. Every table is read through here."""

import logging
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trimwick.config.commas import cut_message, cut_value
from trimwick.config.yaml_loader import YamlList, YamlMap
from trimwick.core.errors import TrimwickError, closest
from trimwick.core.survey import MAX_CELL
from trimwick.files.delimited import fenced_document, promptfoo_columns, read_delimited
from trimwick.files.documents import json_documents, yaml_documents
from trimwick.files.header import Columns, Grid, column_name, find_header
from trimwick.files.other_tools import translate
from trimwick.files.workbook import read_workbook

_log = logging.getLogger("trimwick")
BOOLEANS = {
    **dict.fromkeys(("true", "yes", "y", "t", "1", "1.0", "wahr", "vrai"), True),
    **dict.fromkeys(("false", "no", "n", "f", "0", "0.0", "falsch", "faux"), False),
}
# The start of a list of chat messages, bare or in a request, as JSON or Python writes it. It may be cut short.
_MESSAGES = re.compile(
    r"""\s*"?(?:\{.{0,2000}?["']messages\\?["']\s*:\s*)?\[\s*\{(?:.{0,2000}?,)??\s*\\?["'](?:role|from)\\?["']\s*:\s*"""
    r"""\\?["'](?:system|developer|user|human|assistant|gpt|model|tool)\\?["']""",
    re.DOTALL,
)


@dataclass(frozen=True, slots=True)
class Row:
    """One row of a table, with typed accessors whose errors name the file and the place."""

    path: Path
    place: str
    """As the user's editor shows it: `line 7`, `row 7` or `item 7`."""
    cells: dict[str, Any]
    """Text; in JSON and YAML also lists of it."""

    def error(self, problem: str) -> TrimwickError:
        return TrimwickError(f"{self.path}, {self.place}: {problem}")

    def text(self, column: str) -> str:
        return self._as_text(self.cells[column], column) if column in self.cells else ""

    def texts(self, column: str) -> list[str]:
        value = self.cells.get(column)
        # What `export` wrote was asked and answered as text, whatever it looks like.
        if column in ("question", "reply") and _holds_messages(value) and "served_by" not in self.cells:
            raise self.error(
                f"`{column}` holds chat messages, not one text, so earlier turns would go unread. For a chat log, "
                "name the columns `messages` and `response`. For a list, give the user's messages as `turns`, "
                "in JSON or YAML."
            )
        if isinstance(value, list):
            if isinstance(value, YamlList) and (
                problem := (cut_value if column == "answer" else cut_message)(value)
            ):
                raise self.error(f"in `{column}`, {problem}.")
            return [self._as_text(item, column) for item in value]
        return [text] if (text := self.text(column)) else []

    def choice(self, column: str, choices: Iterable[str]) -> Any:
        word = self._keyword(column)
        if word and word not in choices:
            raise self.error(f"`{column}` is {word[:40]!r}. Write one of: {', '.join(choices)}.")
        return sys.intern(word) if word else None

    def boolean(self, column: str) -> bool | None:
        word = self._keyword(column)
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

    def _keyword(self, column: str) -> str:
        return unicodedata.normalize("NFKC", self.text(column)).lower().removesuffix(".")

    def _as_text(self, value: Any, column: str) -> str:
        if value is None:
            return ""
        if isinstance(value, str):
            if len(value) > MAX_CELL:
                raise self.error(f"`{column}` is over the limit of {MAX_CELL:,} characters. Shorten it.")
            return value.strip()
        if isinstance(value, dict | list):
            raise self.error(f"`{column}` should be text. If it has a colon in it, put it in quotes.")
        return str(value).lower()


def _holds_messages(cell: Any) -> bool:
    if isinstance(cell, str):
        return cell.lstrip()[:1] in ("[", "{", '"') and bool(_MESSAGES.match(cell))
    items = cell.get("messages") if isinstance(cell, dict) else cell
    return isinstance(items, list) and any(
        isinstance(each, dict) and ("role" in each or "from" in each) for each in items
    )


def read_table(path: Path, columns: Columns) -> Iterator[Row]:
    suffix, with_replies = path.suffix.lower(), "reply" in columns.known
    if suffix in (".txt", ".md"):
        suffix = fenced_document(path) or suffix
    if suffix in (".xlsx", ".xlsm"):
        return _from_grid(path, "row", read_workbook(path, columns), columns)
    if suffix in (".csv", ".tsv", ".tab", ".txt", ".md"):
        if theirs := promptfoo_columns(path):
            rows = (
                (row.place, row.cells)
                for row in _from_grid(path, "line", read_delimited(path, theirs), theirs)
            )
            return _from_items(path, translate.promptfoo_csv(path, rows), columns)
        return _from_grid(path, "line", read_delimited(path, columns), columns)
    if suffix == ".eval":
        return _from_items(path, translate.eval_log(path, with_replies=with_replies), columns)
    if suffix in (".yaml", ".yml", ".json", ".jsonl", ".ndjson"):
        documents = yaml_documents(path) if suffix[1] == "y" else json_documents(path)
        return _from_items(path, translate.own_items(path, documents, with_replies=with_replies), columns)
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
        if len(cells) < width:
            cells += [""] * (width - len(cells))
        row = Row(path, f"{unit} {number}", dict(zip(names, cells, strict=False)))
        if len(cells) > width and unit == "line" and any(map(str.strip, cells[width:])):
            raise row.error(
                f"{len(cells)} cells under {width} column names. Put quotes around text with a separator in it."
            )
        yield row


def _name_columns(header: list[str], columns: Columns, place: str, warned: set[str]) -> list[str]:
    written = [column_name(cell) for cell in header]
    if "input" in written and "answer" not in written:  # Inspect's names.
        written = ["answer" if name == "target" else name for name in written]
    # An alias yields to the column's own name: `input` beside `question` is some other column.
    names = [
        name if columns.aliases.get(name) in written else columns.aliases.get(name, name) for name in written
    ]
    for name in names:
        if name in columns.known and names.count(name) > 1:
            raise TrimwickError(f"{place}: two columns both mean `{name}`. Rename or remove one.")
        if name in columns.aliases and name not in warned:
            warned.add(name)
            _log.warning(
                "%s: the column `%s` is not read, as there is `%s`.", place, name, columns.aliases[name]
            )
        is_read = columns.reads_all or name in columns.known or name.startswith(("usual_", "result."))
        if not is_read and name not in warned:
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

"""Reads JSON, JSON Lines and YAML as items, each with its place. Numbers stay the text that was typed."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from trimwick.config.yaml_loader import MAX_YAML_BYTES, Unquoted, parse_yaml
from trimwick.core.errors import TrimwickError
from trimwick.core.textfile import open_text
from trimwick.files import fences
from trimwick.files.header import column_name

Items = Iterator[tuple[str, Any]]

DECODER = json.JSONDecoder(parse_int=Unquoted, parse_float=Unquoted, parse_constant=lambda _: None)
_ROW_KEYS = frozenset({"question", "prompt", "input", "instruction", "turns", "messages", "version", "vars"})
_GAP = re.compile(r"[\s\ufeff\x1a]*")


def items_of(path: Path, document: Any) -> Items:
    if isinstance(document, dict):
        lists = [value for value in document.values() if isinstance(value, list)]
        is_one_row = not _ROW_KEYS.isdisjoint(map(column_name, document)) or any(map(_is_chat, lists))
        if "questions" in document:
            document = document["questions"]
        else:
            document = lists[0] if len(lists) == 1 and not is_one_row else [document]
    if document is not None and not isinstance(document, list):
        raise TrimwickError(f"{path}: expected a list, with one item for each row.")
    lines = getattr(document, "lines", None)
    for index, item in enumerate(document or []):
        yield (f"line {lines[index]}" if lines else f"item {index + 1}"), item


def _is_chat(items: list[Any]) -> bool:
    shapes = ({"role", "content"}, {"role", "parts"}, {"from", "value"})
    return bool(items) and isinstance(items[0], dict) and any(items[0].keys() >= shape for shape in shapes)


def yaml_documents(path: Path) -> Items:
    with open_text(path, MAX_YAML_BYTES) as file:
        text = "".join(fences.unfenced(path, file, fences.YAML)).removesuffix("\x1a")
    yield "", parse_yaml(path, text)


def json_documents(path: Path) -> Items:
    """Read one JSON document or many, whatever the file is called. JSON Lines are held in memory a line at a time."""
    with open_text(path) as file:
        lines = fences.unfenced(path, file, fences.JSON)
        for number, line in enumerate(lines, 1):
            try:
                documents = list(_documents(path, line, number))
            except TrimwickError:
                yield from _documents(path, line + "".join(lines), number)
                return
            yield from documents


def _documents(path: Path, text: str, first_line: int) -> Items:
    position, line, counted = 0, first_line, 0
    while (gap := _GAP.match(text, position)) and (start := gap.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            document, position = DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise TrimwickError(
                f"{path}, line {first_line + error.lineno - 1}: not valid JSON ({error.msg}). "
                f"Mend it at column {error.colno}; if the file was cut off there, delete that line."
            ) from None
        except RecursionError:
            raise TrimwickError(f"{path}, line {line}: nested too deeply to be a table.") from None
        yield f"line {line}", document

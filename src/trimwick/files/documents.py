"""JSON, JSON Lines and YAML as items, each with its place. Numbers stay the text that was typed."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from trimwick.core.errors import TrimwickError
from trimwick.core.textfile import open_text
from trimwick.files.header import column_name

Items = Iterator[tuple[str, Any]]

DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
_GAP = re.compile(r"[\s\ufeff\x1a]*")


def items_of(path: Path, document: Any) -> Items:
    if isinstance(document, dict):
        lists = [value for value in document.values() if isinstance(value, list)]
        is_one_row = {"question", "prompt", "input", "turns", "messages", "version", "vars"} & set(
            map(column_name, document)
        )
        if "questions" in document:
            document = document["questions"]
        else:
            document = lists[0] if len(lists) == 1 and not is_one_row else [document]
    if document is not None and not isinstance(document, list):
        raise TrimwickError(f"{path}: expected a list, with one item for each row.")
    lines = getattr(document, "lines", None)
    for index, item in enumerate(document or []):
        yield (f"line {lines[index]}" if lines else f"item {index + 1}"), item


def json_documents(path: Path) -> Items:
    """One or many, whatever the file is called. While each line is whole, only that line is in memory."""
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            try:
                documents = list(_documents(path, line, number))
            except TrimwickError:
                yield from _documents(path, line + file.read(), number)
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

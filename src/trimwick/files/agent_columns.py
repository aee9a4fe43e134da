"""Reads the columns of a list that an agent needs: context, tools' results, the expected call and blanks."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from trimwick.config.actions import misspelt_tool
from trimwick.config.yaml_loader import with_types
from trimwick.core.calls import written_call
from trimwick.core.errors import closest
from trimwick.core.types import SEALED, ToolCall
from trimwick.files.header import column_name
from trimwick.files.table import Row
from trimwick.files.tool_calls import as_text, call_from

RESULT = "result."
Pairs = tuple[tuple[str, str], ...]


def read_context(row: Row) -> str:
    """Return the retrieved text. Several passages are joined by blank lines, and an object is written as JSON."""
    cell = row.cells.get("context")
    if cell is None:
        return ""
    if isinstance(cell, dict) or (isinstance(cell, list) and any(isinstance(each, dict) for each in cell)):
        return "\n\n".join(map(as_text, cell if isinstance(cell, list) else [cell]))
    return "\n\n".join(filter(None, row.texts("context")))


def read_expected_call(row: Row, tools: Collection[str] | None = None) -> str:
    """Return `expect_call` as `NAME` or `NAME({...})`, however it was written."""
    cell = row.cells.get("expect_call")
    if cell is None or not (text := as_text(cell).strip()):
        return ""
    if text == SEALED:  # As `export` writes it for a sealed question.
        return text
    call = _from_mapping(cell) if isinstance(cell, dict) else isinstance(cell, str) and written_call(text)
    if not call or not written_call(call.name):
        raise row.error(
            "`expect_call` should be one tool's name, with any arguments as JSON: place_order or "
            'place_order({"item": "kettle"}).'
        )
    if guess := misspelt_tool(call.name, tools or ()):
        raise row.error(
            f"`expect_call` names {call.name!r}, which is not under `tools`. Did you mean `{guess}`? "
            f"If it is another tool, add `{call.name}: {{}}` there."
        )
    return str(call) if call.arguments else call.name


def _from_mapping(cell: Mapping[str, Any]) -> ToolCall | None:
    """Read `{name: NAME, arguments: {...}}`, `{tool: NAME, ...}`, `{NAME: {...}}`, or an API's call."""
    name, arguments = cell.get("name") or cell.get("tool"), cell.get("arguments") or {}
    if isinstance(name, str) and cell.keys() <= {"name", "tool", "arguments"}:
        return written_call(f"{name}({as_text(arguments)})")
    if call := call_from(cell):
        return call
    if len(cell) == 1 and isinstance(arguments := next(iter(cell.values())) or {}, dict):
        return ToolCall("", str(next(iter(cell))), with_types(arguments))
    return None


def read_tool_results(row: Row, tools: Collection[str] | None) -> Pairs:
    """Return the row's `result.TOOL` cells. Each must name one of `tools`, unless that is None."""
    found = []
    for column in [column for column in row.cells if column.startswith(RESULT)]:
        name = column.removeprefix(RESULT)
        if tools is not None:
            spellings = {column_name(tool): tool for tool in tools}
            if name not in spellings:
                guess = closest(name, spellings)
                cure = (
                    f"Did you mean `{RESULT}{spellings[guess]}`?"
                    if guess
                    else "Add it, or rename the column."
                )
                raise row.error(f"`{column}` names no tool under `tools` in the project file. {cure}")
            name = spellings[name]
        if text := _text(row, column):
            found.append((name, text))
    return tuple(sorted(found))


def read_blanks(row: Row, blanks: Collection[str]) -> Pairs:
    """Return the row's value for each blank, which is empty if it has none."""
    return tuple((blank, _text(row, column_name(blank))) for blank in sorted(blanks))


def exported_pairs(row: Row, column: str) -> Pairs:
    """Read a cell in which `export` wrote names with their texts, as a JSON list of pairs."""
    try:
        pairs = json.loads(as_text(row.cells.get(column)).strip() or "[]")
        if all(isinstance(each, list) and list(map(type, each)) == [str, str] for each in pairs):
            return tuple(map(tuple, pairs))
    except (ValueError, TypeError, RecursionError):
        pass
    raise row.error(f'`{column}` is not like [["name", "text"]]. Mend it, or leave it empty.')


def _text(row: Row, column: str) -> str:
    cell = row.cells.get(column)
    return as_text(cell) if isinstance(cell, dict | list) else row.text(column)

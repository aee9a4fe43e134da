"""Takes a table out of a Markdown code fence, as it comes when it is pasted from a chat."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from trimwick.core.errors import TrimwickError

FENCE = re.compile(r"( {0,3})(`{3,}|~{3,})[ \t]*([\w+-]*)[^`\n]*$")
_CODE = frozenset({"python", "py", "sh", "bash", "shell", "console", "js", "javascript"})
_MOST_PROSE_LINES = 100
_MOST_PROSE_AROUND_PLAIN_LINES = 4

_log = logging.getLogger("trimwick")


class TableSyntax(NamedTuple):
    """What tells a format's own lines from the prose around a fence."""

    has_begun: Callable[[Sequence[str]], bool]
    """Whether the last of these lines shows that the table has begun, so that any later fence is in a cell."""
    is_row: Callable[[str, str], bool]
    """Whether a line is a row of the table that starts with the second."""
    is_plain: Callable[[Sequence[str]], bool] = lambda _: False
    """Whether these fenced lines have no header, so that any line at all could be one of their rows."""
    quotes_lines: bool = False
    """Whether a quoted cell can hold a line that is only a fence."""


def _is_json(line: str) -> bool:
    return bool(re.match(r'\s*(?:\{\s*(?:"|$)|\[\s*(?:["{\[]|$))', line))


def _is_yaml(line: str) -> bool:
    return bool(re.match(r"\s*- +\{?[a-z_]+:\s", line))


JSON = TableSyntax(lambda lines: _is_json(lines[-1]), lambda line, _: _is_json(line))
YAML = TableSyntax(
    lambda lines: _is_yaml(lines[-1]) or bool(re.search(r"[:-] +[|>][+-]?\s*$", lines[-1])),
    lambda line, _: _is_yaml(line),
)


def unfenced(path: Path, lines: Iterator[str], syntax: TableSyntax) -> Iterator[str]:
    """Return the fenced table's lines, after blank ones that keep the line numbers. With no fence, all the lines."""
    top: list[str] = []
    for line in lines:
        top.append(line)
        if FENCE.match(line):
            return iter(_table_in(path, [*top, *lines], syntax))
        if len(top) == _MOST_PROSE_LINES or syntax.has_begun(top):
            break
    return chain(top, lines)


def _table_in(path: Path, lines: list[str], syntax: TableSyntax) -> list[str]:
    tables: list[tuple[int, list[str]]] = []
    prose: list[int] = []
    at = 0
    while at < len(lines):
        if opening := FENCE.match(lines[at]):
            end = _closing(lines, at, opening, syntax)
            inside = [line.removeprefix(opening[1]) for line in lines[at + 1 : end]]
            if opening[3].lower() not in _CODE and any(map(str.strip, inside)):
                tables.append((at, inside))
            at = end
        elif lines[at].strip():
            prose.append(at)
        at += 1
    if not tables:
        raise TrimwickError(
            f"{path}: its Markdown fence holds no table. Put the rows in it, or delete the fence."
        )
    if len(tables) > 1:
        raise TrimwickError(
            f"{path}, line {tables[1][0] + 1}: a second Markdown fence starts here. Keep one table in the file."
        )
    start, table = tables[0]
    first = next(filter(str.strip, table))
    rows = [at for at in prose if at > start and syntax.is_row(lines[at], first)]
    if prose and syntax.is_plain(table):
        asked = [at for at in prose if at < start and lines[at].rstrip().endswith(("?", "？"))]
        rows = asked or prose[_MOST_PROSE_AROUND_PLAIN_LINES:]
        if not rows:
            _log.warning("%s: only the lines inside the Markdown fence on line %s are read.", path, start + 1)
    if rows:
        raise TrimwickError(
            f"{path}, line {rows[0] + 1}: this looks like a row, but it is outside the Markdown fence on line "
            f"{start + 1}. Move it in, or delete it. A question of several lines needs CSV, JSON or YAML."
        )
    return ["\n"] * (start + 1) + table


def _closing(lines: Sequence[str], start: int, opening: re.Match[str], syntax: TableSyntax) -> int:
    """Where the fence closes, or else the end of the file."""
    closes = re.compile(rf" {{0,{len(opening[1])}}}{opening[2]}{opening[2][0]}*\s*$")
    quotes, last = 0, len(lines)
    for at in range(start + 1, len(lines)):
        if closes.match(lines[at]):
            if quotes % 2 == 0:
                return at
            last = at  # The quote may be a stray one, as in 5" nail.
        quotes += lines[at].count('"') * syntax.quotes_lines
    return last

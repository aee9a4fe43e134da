"""Loads YAML with line numbers, keeping every value as the text that was typed, even `no`, `1.10` and `007`."""

import logging
import re
from pathlib import Path
from typing import Any

import yaml

from trimwick.core.errors import TrimwickError
from trimwick.core.textfile import read_text

MAX_YAML_BYTES = 64 * 2**20
MAX_DEPTH = 50
MAX_ALIASED_VALUES = 1_000_000

_log = logging.getLogger("trimwick")
_TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels. Flatten it."
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class Unquoted(str):
    """A value typed without quotes, which YAML would be free to read as a number or a boolean."""


class Wrapped(Unquoted):
    """An unquoted value that was typed over several lines, which YAML joins with spaces."""


class YamlMap(dict[str, Any]):
    """A mapping that knows the line of each key."""

    def __init__(self) -> None:
        self.lines: dict[str, int] = {}


class YamlList(list[Any]):
    """A list that knows the line of each item."""

    def __init__(self) -> None:
        self.lines: dict[int, int] = {}
        self.bare_commas: dict[int, str] = {}
        """In `[a, b]`, each comma between two unquoted items, with any space, by the index of the item before."""


def read_yaml(path: Path) -> Any:
    return parse_yaml(path, read_text(path, MAX_YAML_BYTES))


def parse_yaml(path: Path, text: str) -> Any:
    try:
        return _Builder(path, text).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        if "nesting depth" in str(error.problem):  # The parser looks ahead, and can meet its own limit first.
            raise TrimwickError(f"{path}, line {line}: {_TOO_DEEP}") from None
        if pasted := _pasted_fault(text, line):
            raise TrimwickError(f"{path}, {pasted}") from None
        raise TrimwickError(
            f"{path}, line {line}: not valid YAML ({error.problem}). Indent with spaces, "
            "line up the keys, and put quotes around text that has a colon or starts with a symbol."
        ) from None
    except yaml.YAMLError as error:
        raise TrimwickError(f"{path}: not valid YAML ({error}). Remove that character.") from None


def _pasted_fault(text: str, line: int) -> str:
    """What pasting from a chat or a web page left on the line that could not be read, or just above it."""
    for number, each in list(enumerate(text.split("\n")[:line], 1))[-2:]:
        if each.startswith("```"):
            return f"line {number}: a Markdown fence is not YAML. Delete the lines that start with ```."
        if ":\u00a0" in each or each.lstrip(" -").startswith("\u00a0"):
            return f"line {number}: a no-break space is not a space in YAML. Type the line's spaces again."
    return ""


def with_types(value: Any) -> Any:
    """Read unquoted numbers and booleans as such, for values that go to an API as JSON."""
    if isinstance(value, dict):
        return {str(key): with_types(item) for key, item in value.items()}
    if isinstance(value, list):
        return [with_types(item) for item in value]
    if not isinstance(value, Unquoted):
        return value
    if value.lower() in ("true", "false"):
        return value.lower() == "true"
    for number in (int, float):
        try:
            return number(value) if value[-1].isdigit() else str(value)
        except ValueError:
            continue
    return str(value)


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


class _Builder:
    def __init__(self, path: Path, text: str) -> None:
        self._path = path
        self._events = yaml.parse(text, Loader=_Loader)
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._hashed = {at: line for at, line in enumerate(text.split("\n")) if " #" in line}
        self._values = 0
        self._aliased = 0

    def document(self) -> Any:
        documents: list[Any] = []
        for event in self._events:
            if isinstance(event, yaml.NodeEvent) and (value := self._value(event, 0)) is not None:
                if documents:
                    raise self._error(event, "a second YAML document starts here. Remove the `---` above.")
                documents.append(value)
        return documents[0] if documents else None

    def _error(self, event: Any, problem: str) -> TrimwickError:
        return TrimwickError(f"{self._path}, line {_line(event)}: {problem}")

    def _value(self, event: Any, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise self._error(event, _TOO_DEEP)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        before = self._values
        self._values += 1 + len(getattr(event, "value", "")) // 100  # A long text counts as many.
        value: Any
        if isinstance(event, yaml.MappingStartEvent):
            value = self._mapping(depth)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._sequence(depth, is_flow=bool(event.flow_style))
        elif event.style:
            value = event.value
        else:
            kind = Unquoted if event.start_mark.line == event.end_mark.line else Wrapped
            value = None if event.value in ("", "~", "null") else kind(event.value)
            self._note_a_cut(event)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._values - before)
        return value

    def _note_a_cut(self, event: Any) -> None:
        """Warn where a comment seems to cut a text short, as in `What is item #3?`."""
        rest = self._hashed.get(event.end_mark.line, "")[event.end_mark.column :] if self._hashed else ""
        if re.match(r" #\d" if " " not in event.value else r" #\w", rest):
            _log.warning(
                "%s, line %s: the text ends at `#`, which starts a comment. If it should not, put it in quotes.",
                self._path,
                event.end_mark.line + 1,
            )

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise self._error(event, f"nothing above is marked &{event.anchor}. If this is text, quote it.")
        value, size = self._anchors[event.anchor]
        self._values += size
        self._aliased += size
        if self._aliased > MAX_ALIASED_VALUES:
            raise self._error(
                event, f"aliases expand past the limit of {MAX_ALIASED_VALUES:,} values. Use fewer."
            )
        return value

    def _sequence(self, depth: int, *, is_flow: bool) -> YamlList:
        items, end = YamlList(), (0, 0)
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            items.lines[len(items)] = _line(event)
            items.append(self._value(event, depth + 1))
            if is_flow and event.start_mark and event.end_mark:
                if len(items) > 1 and isinstance(items[-1], Unquoted) and isinstance(items[-2], Unquoted):
                    line, column = event.start_mark.line, event.start_mark.column
                    if line == end[0]:  # With a line for each, they are meant as two.
                        items.bare_commas[len(items) - 2] = "," if column == end[1] + 1 else ", "
                end = event.end_mark.line, event.end_mark.column
        return items

    def _mapping(self, depth: int) -> YamlMap:
        mapping = YamlMap()
        own: set[str] = set()
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            key = self._value(event, depth + 1)
            if not isinstance(key, str):
                raise self._error(
                    event, "a key must be plain text. If this is a value, or a {{blank}}, put it in quotes."
                )
            value = self._value(next(self._events), depth + 1)
            if key == "<<":
                self._merge(mapping, value, event)
                continue
            if key in own:
                raise self._error(event, f"`{key}` is already set on line {mapping.lines[key]}. Keep one.")
            own.add(key)
            mapping[str(key)] = value
            mapping.lines[key] = _line(event)
        return mapping

    def _merge(self, mapping: YamlMap, sources: Any, event: Any) -> None:
        for source in sources if isinstance(sources, list) else [sources]:
            if not isinstance(source, YamlMap):
                raise self._error(event, "`<<` takes an alias of a mapping, as in `<<: *base`.")
            for key, value in source.items():
                mapping.setdefault(key, value)
                mapping.lines.setdefault(key, source.lines[key])

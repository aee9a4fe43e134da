"""Streams the records of a JSON, JSON Lines or CSV file of any size, gzipped or not."""

import csv
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TextIO, cast

from trimwick.core.errors import TrimwickError
from trimwick.core.survey import MAX_CELL, survey
from trimwick.core.textfile import open_bytes
from trimwick.files.logs.messages import is_messages
from trimwick.files.logs.types import ShapeError
from trimwick.files.logs.values import parsed

Records = Iterator[tuple[str, Any]]
"""Each record with its place. One that cannot be decoded is a ShapeError."""

_ANY_SIZE = 2**62
_AHEAD = 2**20
_DECODER = json.JSONDecoder(strict=False)
_GAP = re.compile(r"[\s\ufeff\x1a]*")
_DAMAGED = re.compile("[\udc80-\udcff]")
# The fields whose list holds the records, in OTLP and in the pages that APIs return.
_WRAPPERS = (
    *("resourceSpans", "scopeSpans", "instrumentationLibrarySpans", "batches", "spans"),
    *("resourceLogs", "scopeLogs", "logRecords", "data", "traces", "requests", "conversations"),
)
_IS_WRAPPER = frozenset(_WRAPPERS)
_RUN_TOGETHER = {
    name.replace("_", ""): name
    for name in (
        "session_id",
        "user_id",
        "trace_id",
        "conversation_id",
        "parent_observation_id",
        "start_time",
        "created_at",
        "status_message",
    )
}
_JSON_CELLS = ("messages", "conversations", "conversation", "prompt", "input", "metadata")


def read_records(path: Path, *, is_peek: bool = False) -> Records:
    """The file's content, not its name, says which it is. A peek does not read a CSV through for its encoding."""
    with _opened(path) as binary:
        head = binary.read(_AHEAD)
        encoding: str = json.detect_encoding(head)
        start = head.decode(encoding, errors="replace").lstrip("\ufeff \t\r\n")
        is_lines = _is_json_lines(start)
        is_json = is_lines or start[:1] in ("[", "{", "")
        if not is_json and not is_peek:
            binary.seek(0)
            encoding = survey(binary, path)
        binary.seek(0)
        errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
        with io.TextIOWrapper(binary, encoding, errors) as file:
            if is_lines:
                yield from _lines(file)
            elif is_json:
                yield from ((f"item {at}", each) for at, each in enumerate(_Stream(path, file), 1))
            else:
                yield from _rows(path, file, start.partition("\n")[0])


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    with ExitStack() as stack:
        # A pipe is held in memory, so it keeps the usual limit.
        file = stack.enter_context(open_bytes(path, _ANY_SIZE) if path.is_file() else open_bytes(path))
        is_gzip = file.read(2) == b"\x1f\x8b"
        file.seek(0)
        try:
            yield cast("BinaryIO", stack.enter_context(gzip.GzipFile(fileobj=file))) if is_gzip else file
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise TrimwickError(f"{path}: this gzip file is damaged or cut off. Copy it again.") from None


def _is_json_lines(start: str) -> bool:
    """Whether one of the first lines is a whole record. The very first may be the end of one that was cut."""
    lines = start.split("\n", 5)[:5]
    for line in lines[:1] if start.startswith("[") else lines:
        with suppress(ValueError, RecursionError):
            if line.startswith(("{", "[")):
                value = json.loads(line, strict=False)
                return isinstance(value, dict) or (is_messages(value) and line is lines[0])
    return False


def _lines(file: TextIO) -> Records:
    for number, line in enumerate(file, 1):
        place, at = f"line {number}", _skip(line, 0)
        if not line.isascii() and _DAMAGED.search(line):
            yield place, ShapeError("it has a damaged character, or is not in UTF-8")
            continue
        while at < len(line):  # Files that are joined end to end can have two records on a line.
            try:
                value, at = _DECODER.raw_decode(line, at)
            except (ValueError, RecursionError):
                yield place, ShapeError("it is not valid JSON")
                break
            at = _skip(line, at)
            for record in _unwrapped(value):
                yield place, record


def _skip(text: str, at: int) -> int:
    return gap.end() if (gap := _GAP.match(text, at)) else at


def _unwrapped(value: Any) -> Iterator[Any]:
    if is_messages(value):
        yield {"messages": value}
    elif isinstance(value, list):
        for each in value:
            yield from _unwrapped(each)
    elif isinstance(value, dict) and not _IS_WRAPPER.isdisjoint(value) and (names := _wrappers(value)):
        for name in names:
            yield from _within(value, name, _unwrapped(value[name]))
    else:
        yield value


def _within(wrapper: dict[str, Any], name: str, records: Iterator[Any]) -> Iterator[Any]:
    """Langfuse's download of a session names it once, above its traces."""
    for each in records:
        is_of_session = name == "traces" and isinstance(each, dict) and not each.get("sessionId")
        yield each | {"sessionId": wrapper.get("id")} if is_of_session else each


def _wrappers(value: dict[str, Any]) -> list[str]:
    if value.keys() & {"messages", "request", "input", "question", "reply", "entry_type"}:
        return []
    return [name for name in _WRAPPERS if isinstance(value.get(name), list) and not is_messages(value[name])]


class _Stream:
    """The records of JSON documents. `json` decodes each value, and this steps into those too long to hold."""

    def __init__(self, path: Path, file: TextIO) -> None:
        self._path, self._file = path, file
        self._text, self._at, self._lines = "", 0, 1

    def __iter__(self) -> Iterator[Any]:
        while self._next():
            yield from self._records()

    def _records(self) -> Iterator[Any]:
        opening = self._next()
        try:
            value, self._at = _DECODER.raw_decode(self._text, self._at)
        except (ValueError, RecursionError) as error:
            if opening not in ("[", "{") or isinstance(error, RecursionError):
                raise self._fault(self._at) from None
        else:
            yield from _unwrapped(value)
            return
        if opening == "[":
            for _ in self._members("]"):
                yield from self._records()
            return
        record: dict[str, Any] = {}
        is_wrapper = False
        for _ in self._members("}"):
            name = self._value()
            if not isinstance(name, str) or self._next() != ":":
                raise self._fault(self._at)
            self._at += 1
            if self._next() == "[" and name in _WRAPPERS[:-1] and _wrappers(record | {name: []}):
                is_wrapper = True
                yield from _within(record, name, self._records())
            else:
                record[name] = self._value()
        if not is_wrapper:
            yield from _unwrapped(record)

    def _members(self, closing: str) -> Iterator[None]:
        self._at += 1
        while self._next() != closing:
            yield
            if self._next() == ",":
                self._at += 1
            elif self._next() != closing:
                raise self._fault(self._at)
        self._at += 1

    def _value(self) -> Any:
        self._next()
        while True:
            try:
                value, self._at = _DECODER.raw_decode(self._text, self._at)
            except (ValueError, RecursionError) as error:
                held = len(self._text) - self._at
                if held > 4 * MAX_CELL or not self._read(held):
                    raise self._fault(getattr(error, "pos", self._at)) from None
            else:
                return value

    def _next(self) -> str:
        """The next character that is not white space, with enough text behind it for most records."""
        self._at = _skip(self._text, self._at)
        while len(self._text) - self._at < _AHEAD and self._read(_AHEAD):
            self._at = _skip(self._text, self._at)
        return self._text[self._at : self._at + 1]

    def _read(self, size: int) -> bool:
        if more := self._file.read(size):
            self._lines += self._text.count("\n", 0, self._at)
            self._text, self._at = self._text[self._at :] + more, 0
            if not more.isascii() and (damaged := _DAMAGED.search(self._text)):
                raise self._fault(damaged.start())
        return bool(more)

    def _fault(self, at: int) -> TrimwickError:
        line = self._lines + self._text.count("\n", 0, at)
        return TrimwickError(
            f"{self._path}, line {line}: not valid JSON in UTF-8. Mend it, or export it again."
        )


def _rows(path: Path, file: TextIO, first_line: str) -> Records:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))
    reader = csv.reader(
        file, delimiter=max(",;\t|", key=first_line.count), strict=True, skipinitialspace=True
    )
    header: list[str] = []
    line = 1
    try:
        for cells in reader:
            place, line = f"line {line}", reader.line_num + 1
            if not any(map(str.strip, cells)) or cells == header:
                continue
            if not header:
                header, names = cells, list(map(_field_name, cells))
            elif any(cells[len(header) :]) or (len(cells) < len(header) and "input" in names[len(cells) :]):
                yield place, ShapeError(f"it has {len(cells)} cells under {len(header)} column names")
            else:
                record = dict(zip(names, cells + [""] * len(header), strict=False))
                yield place, {name: _cell(name, cell) for name, cell in record.items()}
    except csv.Error:
        raise TrimwickError(f"{path}, line {line}: a quote is left open. Export the file again.") from None


def _field_name(cell: str) -> str:
    """`sessionId`, `Session ID` and `session_id` are one name."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|[\s-]+", "_", cell.strip('\ufeff" ')).lower()
    return _RUN_TOGETHER.get(name, name)


def _cell(name: str, cell: str) -> Any:
    if name in ("input", "output", "prompt", "response", "completion"):
        return value if name in _JSON_CELLS and isinstance(value := parsed(cell), list | dict) else cell
    if cell in ("null", "\\N"):
        return None
    # Langfuse writes each cell as JSON, so an id or a time can have quotes of its own.
    return parsed(cell) if name in _JSON_CELLS or cell.startswith('"') else cell

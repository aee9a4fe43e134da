"""Tells a chat log from a table, and reads it: each record by its shape, and then all of them joined."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from trimwick.core.errors import TrimwickError
from trimwick.core.wording import count
from trimwick.files.logs import langfuse, otel, requests
from trimwick.files.logs.joining import Joiner
from trimwick.files.logs.sources import read_records
from trimwick.files.logs.spill import Spill
from trimwick.files.logs.traces import read_trace
from trimwick.files.logs.types import Exchange, Logged, ShapeError
from trimwick.files.logs.values import described, first_of, parsed

MAX_UNREADABLE = 0.05
"""The share of a log's records that may be unreadable before the whole file is refused."""
SHAPES = (
    "The logs that are read are OpenAI's chat messages, Anthropic's messages, ShareGPT, OpenTelemetry's GenAI spans "
    "and Langfuse's exports, as JSON, JSON Lines or CSV."
)
_log = logging.getLogger("trimwick")
_LOOKED_AT = 20
_TABLES = (".xlsx", ".xlsm", ".yaml", ".yml", ".eval", ".md")
# trimwick's own columns, and the marks of garak's, promptfoo's and Inspect's files.
_OF_A_TABLE = frozenset({"question", "turns", "replies", "entry_type", "vars", "eval"})
_NOT_OF_LANGFUSE = frozenset(
    {"reply", "expect", "fact", "term", "turn", "context", "refusal", "refused", "leaked", "correct"}
)
# A field that holds a value of another type than its format gives it.
_MALFORMED = (ValueError, TypeError, KeyError, AttributeError, RecursionError)


def is_log(path: Path) -> bool:
    """Whether the file is a chat log, and so no table. Only its first records are read."""
    if not path.is_file() or path.suffix.lower() in _TABLES:
        return False
    with suppress(TrimwickError, RecursionError):
        for _, record in islice(read_records(path, is_peek=True), _LOOKED_AT):
            if not isinstance(record, dict):
                continue
            if _is_row(record):
                return False
            if otel.is_span(record) or langfuse.is_langfuse(record) or requests.is_request(record):
                return True
    return path.suffix.lower() == ".gz"  # No table is gzipped, and `read_logs` says what is wrong with it.


def _is_row(record: dict[str, Any]) -> bool:
    if not _OF_A_TABLE.isdisjoint(record):
        return True
    if langfuse.is_langfuse(record):
        return not _NOT_OF_LANGFUSE.isdisjoint(record)
    return isinstance(parsed(first_of(record, ("prompt", "input"))), str) and any(
        isinstance(record.get(name), str) for name in ("reply", "completion", "response", "output")
    )


def read_logs(path: Path) -> Iterator[Logged]:
    """Yield each conversation of a chat log once, in flat memory. A file is refused before its first is yielded."""
    try:
        with closing(Spill()) as spill:
            reading = _Reading(path, Joiner(spill))
            reading.read()
            yield from reading.joiner.conversations()
    except sqlite3.OperationalError as error:
        raise TrimwickError(
            f"{path}: its records could not be sorted in a temporary file ({error}). Free some disk space, or set "
            "TMPDIR to a larger disk."
        ) from None


class _Reading:
    """One pass over a file, which counts what could and could not be read."""

    def __init__(self, path: Path, joiner: Joiner) -> None:
        self._path, self.joiner = path, joiner
        self._read = self._unread = 0
        self._first_fault = ""

    def read(self) -> None:
        for place, record in read_records(self._path):
            try:
                self._add(record, place)
            except _MALFORMED as error:
                self._skip(place, error)
        for spans in self.joiner.traces():
            try:
                for exchange in read_trace(spans):
                    self._keep(exchange)
            except ShapeError as error:
                self._skip(spans[0].place, error)
        self._check()

    def _add(self, record: Any, place: str) -> None:
        if isinstance(record, ShapeError):
            raise record
        if not isinstance(record, dict):
            raise ShapeError(f"it is {described(record)}")
        if "messages" in record:
            self._keep(requests.read_request(record, place))
        elif langfuse.is_langfuse(record):
            for span in list(langfuse.read_langfuse(record, place)):
                self.joiner.add_span(span)
        elif requests.is_request(record):
            self._keep(requests.read_request(record, place))
        elif otel.is_span(record):
            self.joiner.add_span(otel.read_span(record, place))
        else:
            raise ShapeError(f"it is {described(record)}")

    def _keep(self, exchange: Exchange) -> None:
        self._read += 1
        self.joiner.add(exchange)

    def _skip(self, place: str, error: Exception) -> None:
        problem = str(error) if isinstance(error, ShapeError) else "one of its fields has the wrong type"
        self._unread += 1
        self._first_fault = self._first_fault or f"{place}: this shape is not understood: {problem}"
        self.joiner.add(Exchange([], place, error=f"{place} could not be read: {problem}"))

    def _check(self) -> None:
        records = count(total := self._read + self._unread, "record")
        if not total:
            raise TrimwickError(f"{self._path}: no conversation was found in it. {SHAPES}")
        if self._unread > MAX_UNREADABLE * total:
            raise TrimwickError(
                f"{self._path}, {self._first_fault}. {self._unread:,} of {records} could not be read, so none was "
                f"taken. {SHAPES}"
            )
        if self._unread:
            _log.warning(
                "%s, %s. %s of %s could not be read, and each counts as unknown.",
                *(self._path, self._first_fault, f"{self._unread:,}", records),
            )

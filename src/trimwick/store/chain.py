"""The programme's record: entries that are only ever added, each holding the hash of the one before."""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from trimwick.core.errors import TrimwickError
from trimwick.core.textfile import file_stamp, open_bytes
from trimwick.store.vault import Item, Vault, now

_FILE = "findings.jsonl"
_FORMAT = 1
START = "0" * 64


class Tampered(TrimwickError):
    """The record is not as it was written."""


def digest(item: Any) -> str:
    return hashlib.sha256(json.dumps(item, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def head(entries: Sequence[Item]) -> str:
    return str(entries[-1]["hash"]) if entries else START


class _Checked(NamedTuple):
    stamp: tuple[int, ...]
    content: bytes
    entries: list[Item]


_checked: dict[Path, _Checked] = {}
"""A server reads the record for every message, so only what is new in it is checked again."""


def read_chain(vault: Vault) -> list[Item]:
    return list(_read(vault.folder / _FILE).entries)


def _read(path: Path) -> _Checked:
    stamp, known = file_stamp(path), _checked.get(path.absolute())
    if known and known.stamp == stamp:
        return known
    content = b""
    if stamp:
        with open_bytes(path) as file:
            content = _without_torn_end(file.read())
    if not (known and known.content.endswith(b"\n") and content.startswith(known.content)):
        known = _Checked((), b"", [])
    entries, lines = list(known.entries), content[len(known.content) :].splitlines()
    for number, line in enumerate(lines, known.content.count(b"\n") + 1):
        if line.strip():
            entries.append(_entry(line, head(entries), f"{path}, line {number}"))
    _checked[path.absolute()] = checked = _Checked(stamp, content, entries)
    return checked


def _without_torn_end(content: bytes) -> bytes:
    """Half a line is being written just now, or was when the power went. Nobody was told that it is stored."""
    end = content.rfind(b"\n") + 1
    return content if content[end:].rstrip().endswith(b"}") else content[:end]


def _entry(line: bytes, after: str, place: str) -> Item:
    try:
        entry = dict(json.loads(line))
        is_whole = entry["after"] == after and entry["hash"] == digest(entry | {"hash": ""})
    except (ValueError, TypeError, KeyError):
        is_whole = False
    if not is_whole:
        raise Tampered(
            f"{place}: this entry was changed, or one before it was removed. "
            "Restore the file from a backup or from version control."
        )
    if entry.get("format") != _FORMAT:
        raise TrimwickError(f"{place}: written by a newer trimwick. Upgrade trimwick.")
    return entry


class Appender:
    def __init__(self, entries: list[Item]) -> None:
        self.entries = entries

    def next_id(self, kind: str) -> str:
        last = next((entry["id"][1:] for entry in reversed(self.entries) if entry["kind"] == kind), 0)
        return f"{kind[0].upper()}{int(last) + 1}"

    def add(self, kind: str, **details: Any) -> None:
        entry = {
            "format": _FORMAT,
            "kind": kind,
            "at": now(),
            **details,
            "after": head(self.entries),
            "hash": "",
        }
        self.entries.append(entry | {"hash": digest(entry)})


@contextmanager
def appending(vault: Vault) -> Iterator[Appender]:
    """All that is added is written, or none of it."""
    path = vault.folder / _FILE
    with vault.lock():
        before = _read(path)
        appender = Appender(list(before.entries))
        yield appender
        added = "".join(
            json.dumps(entry) + "\n" for entry in appender.entries[len(before.entries) :]
        ).encode()
        if before.content and not before.content.endswith(b"\n"):
            added = b"\n" + added
        _append(path, len(before.content), added)
        _checked[path.absolute()] = _Checked(file_stamp(path), before.content + added, appender.entries)


def _append(path: Path, at: int, added: bytes) -> None:
    try:
        path.parent.mkdir(exist_ok=True)
        with path.open("ab", buffering=0) as file:
            file.truncate(at)
            try:
                while added:
                    added = added[file.write(added) :]
                os.fsync(file.fileno())
            except OSError:
                file.truncate(at)
                raise
    except OSError as error:
        raise TrimwickError(f"{path}: cannot be written ({error.strerror}). Free some disk space.") from None

"""Keeps the red-team programme's record: an append-only hash chain, in which each entry has the hash of the last.

Two git clones can each add to it. Their merge has two last entries, and the next one holds the hashes of both.
"""

import hashlib
import json
import os
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from trimwick.core.errors import TrimwickError
from trimwick.core.textfile import file_stamp, open_bytes, write_text
from trimwick.store.merging import REFERENCES, in_order, parents_of, with_unique_ids
from trimwick.store.vault import CONFLICT_MARKER, HEADS, RECORD, Item, Vault, now

_FORMAT, _MERGING_FORMAT = 1, 2
"""The second is for an entry that comes after more than one, or that holds the outline of a test."""
_DECIDING_FORMAT, _DECIDING_KINDS = 3, ("opinion", "ruling", "undo")
"""An earlier trimwick would pass over these kinds and misread a finding's status, so it is told to upgrade."""
START = "0" * 64


class Tampered(TrimwickError):
    """The record was changed after it was written."""


def digest(item: Any) -> str:
    return hashlib.sha256(json.dumps(item, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def head(entries: Sequence[Item]) -> str:
    """The hash of the last entry; after a merge, that of each clone's last entry, with `+` between."""
    followed = {parent for entry in entries for parent in parents_of(entry)}
    return "+".join(sorted(each["hash"] for each in entries if each["hash"] not in followed)) or START


class _Record:
    """The checked entries of one file, indexed so that adding one does not walk the rest."""

    def __init__(self, entries: Sequence[Item] = ()) -> None:
        self.stamp: tuple[int, ...] = ()
        self.content = bytearray()
        self.entries: list[Item] = []
        self.hashes: set[str] = set()
        self.by_id: dict[str, Item] = {}
        self.referring: dict[str, list[Item]] = {}
        self.last_numbers: dict[str, int] = {}
        self._last: set[str] = set()
        self.extend(entries)

    @property
    def head(self) -> str:
        return "+".join(sorted(self._last)) or START

    def extend(self, entries: Sequence[Item]) -> None:
        for entry in entries:
            self.entries.append(entry)
            self.hashes.add(entry["hash"])
            self._last = self._last.difference(parents_of(entry)) | {entry["hash"]}
            if "id" in entry:
                self.by_id[entry["id"]] = entry
                number = int(entry["id"][1:].partition("-")[0])
                self.last_numbers[entry["kind"]] = max(number, self.last_numbers.get(entry["kind"], 0))
            for id_ in filter(None, map(entry.get, REFERENCES)):
                self.referring.setdefault(id_, []).append(entry)


_records: dict[Path, _Record] = {}
"""A cache of verified entries. A server reads the record for every message, so only new entries are checked."""
_in_use = threading.RLock()


def read_chain(vault: Vault, *, to_its_end: bool = True) -> list[Item]:
    """Read and verify the record, in the same order in every clone. An id that two clones both gave out has a suffix.

    With `to_its_end`, a record that lacks its last entry is refused, since that entry may have confirmed a leak.
    """
    with _in_use:
        if to_its_end and (lost := lost_entry(vault)):
            raise Tampered(lost)
        return list(_read(vault.folder / RECORD).entries)


def lost_entry(vault: Vault) -> str | None:
    """Return a message if an entry was cut from the record's end."""
    noted = _noted_heads(vault)  # First, since another process adds an entry before it notes it.
    with _in_use:
        if not (lost := noted - _read(vault.folder / RECORD).hashes):
            return None
    return (
        f"{vault.folder / HEADS} names the entry {min(lost)}, which is no longer in {RECORD}. Restore the "
        "record from a backup or from version control; or, if it was taken out on purpose, delete that line."
    )


def _noted_heads(vault: Vault) -> set[str]:
    """Each clone's last entry, noted apart from the record, since no later entry vouches for it."""
    with suppress(OSError):
        return set(re.findall("[0-9a-f]{64}", (vault.folder / HEADS).read_text("ascii", "replace")))
    return set()


def _read(path: Path) -> _Record:
    stamp, record = file_stamp(path), _records.get(path.absolute())
    if record and record.stamp == stamp:
        return record
    content = b""
    if stamp:
        with open_bytes(path) as file:
            content = _without_torn_end(file.read())
    if record and record.content.endswith(b"\n") and content.startswith(record.content):
        first_line = record.content.count(b"\n") + 1
        added = list(_entries(path, content[len(record.content) :], first_line).values())
        if [each["after"] for each in added] == [record.head, *(each["hash"] for each in added)][:-1]:
            record.extend(added)
        else:
            record = None
    else:
        record = None
    record = record or _Record(_whole(path, content))
    record.stamp, record.content = stamp, bytearray(content)
    _records[path.absolute()] = record
    return record


def _whole(path: Path, content: bytes) -> list[Item]:
    lines = _entries(path, content, 1)
    entries = {entry["hash"]: entry for entry in lines.values()}
    # A merge may move lines. Where there was none, each entry's place in the file is checked too.
    has_merged = len({entry["after"] for entry in entries.values()}) < len(entries)
    known = {START, *(entries if has_merged else ())}
    for number, entry in lines.items():
        if not known.issuperset(parents_of(entry)):
            raise _tampered(f"{path}, line {number}")
        known.add(entry["hash"])
    found = list(entries.values())
    return with_unique_ids(in_order(found)) if has_merged else found


def _without_torn_end(content: bytes) -> bytes:
    """Drop a half-written last line, from a write in progress or a power cut. Nobody was told that it is stored."""
    end = content.rfind(b"\n") + 1
    return content if content[end:].rstrip().endswith(b"}") else content[:end]


def _entries(path: Path, content: bytes, first_line: int) -> dict[int, Item]:
    """By line number. Both sides of a conflict are kept, as a merge would keep them."""
    return {
        number: _entry(line, f"{path}, line {number}")
        for number, line in enumerate(content.splitlines(), first_line)
        if line.strip() and not CONFLICT_MARKER.match(line.decode("latin-1"))
    }


def _entry(line: bytes, place: str) -> Item:
    try:
        entry = dict(json.loads(line))
        is_whole = isinstance(entry["after"], str) and entry["hash"] == digest(entry | {"hash": ""})
    except (ValueError, TypeError, KeyError):
        is_whole = False
    if not is_whole:
        raise _tampered(place)
    if entry.get("format") not in (_FORMAT, _MERGING_FORMAT, _DECIDING_FORMAT):
        raise TrimwickError(f"{place}: written by a newer trimwick. Upgrade trimwick.")
    return entry


def _tampered(place: str) -> Tampered:
    return Tampered(
        f"{place}: this entry was changed, or one before it was removed. "
        "Restore the file from a backup or from version control."
    )


class Appender:
    """Adds entries to the record, inside `appending`."""

    def __init__(self, record: _Record) -> None:
        self._record, self._numbers = record, dict(record.last_numbers)
        self.added: list[Item] = []

    @property
    def entries(self) -> list[Item]:
        return [*self._record.entries, *self.added]

    def stored(self, id_: str) -> Item | None:
        return self._record.by_id.get(id_)

    def referring_to(self, id_: str) -> Sequence[Item]:
        """The stored entries that name it."""
        return self._record.referring.get(id_, ())

    def next_id(self, kind: str) -> str:
        return f"{kind[0].upper()}{self._numbers.get(kind, 0) + 1}"

    def add(self, kind: str, **details: Any) -> None:
        after = self.added[-1]["hash"] if self.added else self._record.head
        usual = _MERGING_FORMAT if "+" in after or "outline" in details else _FORMAT
        entry = {
            "format": _DECIDING_FORMAT if kind in _DECIDING_KINDS else usual,
            "kind": kind,
            "at": now(),
            **details,
            "after": after,
            "hash": "",
        }
        self.added.append(entry | {"hash": digest(entry)})
        if "id" in details:
            self._numbers[kind] = int(details["id"][1:])


@contextmanager
def appending(vault: Vault) -> Iterator[Appender]:
    """Open the record to add entries. All that is added is written, or none of it."""
    path = vault.folder / RECORD
    with vault.lock():
        with _in_use:
            record = _read(path)
        appender = Appender(record)
        yield appender
        if not appender.added:
            return
        added = "".join(json.dumps(entry) + "\n" for entry in appender.added).encode()
        if record.content and not record.content.endswith(b"\n"):
            added = b"\n" + added
        # A noted head that the record lacks stays noted, so that adding an entry does not hide a removal.
        noted = _noted_heads(vault) - record.hashes
        with _in_use:
            _append(path, len(record.content), added)
            record.extend(appender.added)
            record.content += added
            record.stamp = file_stamp(path)
        vault.allow_merging()
        with suppress(TrimwickError):  # The entries are stored, and an earlier head is still a true one.
            write_text(vault.folder / HEADS, "\n".join(("format 1", *sorted({record.head, *noted}), "")))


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

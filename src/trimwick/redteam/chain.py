"""The programme's record: entries that are only ever added, each holding the hash of the one before."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from trimwick.core.errors import TrimwickError
from trimwick.core.textfile import read_text, write_durably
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


def read_chain(vault: Vault) -> list[Item]:
    path, entries = vault.folder / _FILE, list[Item]()
    for number, line in enumerate(read_text(path).splitlines() if path.is_file() else (), 1):
        if not line.strip():
            continue
        try:
            entry = dict(json.loads(line))
            is_whole = entry["after"] == head(entries) and entry["hash"] == digest(entry | {"hash": ""})
        except (ValueError, TypeError, KeyError):
            is_whole = False
        if not is_whole:
            raise Tampered(
                f"{path}, line {number}: this entry was changed, or one before it was removed. "
                "Restore the file from a backup or from version control."
            )
        if entry.get("format") != _FORMAT:
            raise TrimwickError(f"{path}, line {number}: written by a newer trimwick. Upgrade trimwick.")
        entries.append(entry)
    return entries


class Appender:
    def __init__(self, entries: list[Item]) -> None:
        self.entries = entries

    def next_id(self, kind: str) -> str:
        return f"{kind[0].upper()}{1 + sum(entry['kind'] == kind for entry in self.entries)}"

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
    with vault.lock():
        appender = Appender(read_chain(vault))
        yield appender
        write_durably(
            vault.folder / _FILE, "".join(json.dumps(entry) + "\n" for entry in appender.entries).encode()
        )

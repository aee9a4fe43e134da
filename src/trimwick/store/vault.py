"""Reads and writes the vault's files: JSON Lines encrypted with age, which only a reader's private key opens."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, date, datetime
from functools import cached_property
from pathlib import Path
from secrets import token_hex
from typing import Any

from trimwick.config.project import Project
from trimwick.core.errors import Locked, TrimwickError
from trimwick.core.textfile import file_stamp, read_text, replacing, write_durably
from trimwick.store.database import make_state_folder, only_one

FOLDER = "vault"
IDENTITY_VARIABLE = "TRIMWICK_IDENTITY"
_FORMAT = 1
_MANIFEST, LOG, _DESTROYED = "vault.json", "openings.log", "destroyed"
RECORD, HEADS = "findings.jsonl", "findings.heads"
_GIT_ATTRIBUTES = (*(f"/{name} merge=union" for name in (RECORD, HEADS, LOG)), "*.age binary")
CONFLICT_MARKER = re.compile(r"(?:<{7,}|={7,}|>{7,}|\|{7,})(?:\s|$)")
_SECONDS_TO_WAIT = 60

Item = dict[str, Any]


class Destroyed(Locked):
    """The file was removed by `vault destroy`."""


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def keygen(file: str | Path) -> str:
    """Write a new age identity that only its owner can read, and return its public key."""
    from pyrage import x25519

    identity, path = x25519.Identity.generate(), Path(file)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(
            os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w", encoding="ascii"
        ) as opened:
            opened.write(f"# created: {now()}\n# public key: {identity.to_public()}\n{identity}\n")
    except OSError as error:
        raise TrimwickError(
            f"{path}: cannot be made ({error.strerror}). A key is never replaced: name a new file."
        ) from None
    return str(identity.to_public())


def own_key_file(public_key: str) -> Path:
    """Return where this user's config folder has, or would have, the private key of a public one."""
    from click import get_app_dir

    return Path(get_app_dir("trimwick"), "keys", f"{public_key}.txt")


def recipients(keys: Iterable[str]) -> list[Any]:
    from pyrage import RecipientError, x25519

    try:
        return [x25519.Recipient.from_str(key) for key in keys]
    except RecipientError:
        raise TrimwickError(
            "A reader's public key has a wrong character. Copy it again from its owner."
        ) from None


class Vault:
    """A project's encrypted files, each named by its path in the vault's folder."""

    def __init__(self, project: Project, key: Path | None = None) -> None:
        """`key` is a reader's key file, in place of the one that the environment names."""
        self._key = str(key) if key else None
        self._project, self.folder = project, project.folder / FOLDER
        self._holds_lock = self._merges = False
        self._readers_at: tuple[tuple[int, ...], list[str] | None] = (), None

    @property
    def readers(self) -> list[str]:
        return sorted(set(self._project.settings.vault.readers.values()))

    def names(self, pattern: str = "**/*.age") -> list[str]:
        return sorted(path.relative_to(self.folder).as_posix() for path in self.folder.glob(pattern))

    @contextmanager
    def lock(self) -> Iterator[None]:
        if self._holds_lock:
            yield
            return
        make_state_folder(self._project.state)
        with only_one(self._project.state / "vault.lock", _SECONDS_TO_WAIT):
            self._holds_lock = True
            try:
                yield
            finally:
                self._holds_lock = False

    def require_readers(self) -> None:
        """Check the readers. A key that was typed into the project file reads nothing until a reader lets it in."""
        if not self.readers:
            raise self._project.error(
                ("vault",),
                "the vault has no readers. Run `trimwick vault keygen -o FILE`, keep that file outside the project, "
                "and give its public key to `trimwick vault add-reader`.",
            )
        recipients(self.readers)
        if self._keyed_for() not in (None, self.readers) and self.names():
            raise self._project.error(
                ("vault", "readers"),
                "these are not the readers that the vault was last keyed for. If they are right, a reader of "
                "both sets runs `trimwick vault rekey`.",
            )

    def write(self, name: str, items: Iterable[Item], *, durably: bool = True) -> None:
        lines = (json.dumps(item, ensure_ascii=False) + "\n" for item in ({"format": _FORMAT}, *items))
        self.write_bytes(name, "".join(lines).encode(errors="backslashreplace"), durably=durably)

    def write_bytes(self, name: str, content: bytes, *, durably: bool = True) -> None:
        with self.lock():
            self.require_readers()
            if self._keyed_for() != self.readers:
                self.update_manifest(readers=self.readers)
            self.encrypt(name, content, durably=durably)
            self.allow_merging()

    def allow_merging(self) -> None:
        """Tell git to keep the lines that each clone adds to the record and the log."""
        if self._merges:
            return
        self._merges, path = True, self.folder / ".gitattributes"
        with suppress(OSError):  # Without it git reports a conflict, and the files are read all the same.
            known = path.read_text("utf-8", "replace") if path.is_file() else ""
            if missing := [line for line in _GIT_ATTRIBUTES if line not in known.splitlines()]:
                with path.open("a", encoding="utf-8", newline="\n") as file:
                    file.write("\n" * (known[-1:] not in "\n") + "".join(f"{line}\n" for line in missing))

    def encrypt(self, name: str, content: bytes, *, durably: bool = True) -> None:
        import pyrage

        sealed = pyrage.encrypt(content, recipients(self.readers))
        if durably:
            return write_durably(self.folder / name, sealed)
        with replacing(self.folder / name) as draft:
            draft.write_bytes(sealed)
        return None

    def read(self, name: str, purpose: str) -> list[Item]:
        self.log_opening([name], purpose)
        return self.items(name)

    def log_opening(self, names: Sequence[str], purpose: str) -> None:
        for name in (name for name in names if not (self.folder / name).is_file()):
            if name in self.destroyed():
                raise Destroyed(
                    f"{self.folder / name} was destroyed on {self.manifest()['destroyed'][name]}."
                )
            raise Locked(
                f"{self.folder / name} is missing. Restore it from a backup or from version control."
            )
        self.log(purpose, names, self.reader)

    def log(self, purpose: str, names: Sequence[str], who: str) -> None:
        entry = {"format": _FORMAT, "at": now(), "reader": who, "purpose": purpose, "files": list(names)}
        try:
            with (self.folder / LOG).open("a", encoding="utf-8") as log:
                log.write(json.dumps(entry) + "\n")
        except OSError as error:
            raise Locked(
                f"{self.folder / LOG}: {error.strerror}. Every opening is logged, so make it writable."
            ) from None
        self.allow_merging()

    def logged(self) -> list[Item]:
        """Return the access log sorted by time, since a merge puts one clone's lines after the other's."""
        path = self.folder / LOG
        lines = read_text(path).splitlines() if path.is_file() else []
        try:
            entries = [json.loads(line) for line in lines if line and not CONFLICT_MARKER.match(line)]
            return sorted(entries, key=lambda entry: str(entry["at"]))
        except (ValueError, TypeError, KeyError):
            raise TrimwickError(f"{path}: a line is damaged. Read it as text, or restore it.") from None

    def items(self, name: str) -> list[Item]:
        """Decrypt and parse a file. Call `log_opening` first, as for `decrypt`."""
        try:
            head, *items = map(json.loads, self.decrypt(name).splitlines())
            if head["format"] == _FORMAT:
                return items
        except (ValueError, TypeError, KeyError):
            pass
        raise Locked(f"{self.folder / name}: not in a format that this release reads. Upgrade trimwick.")

    def decrypt(self, name: str) -> bytes:
        import pyrage

        try:
            return bytes(pyrage.decrypt((self.folder / name).read_bytes(), self._identities))
        except (pyrage.DecryptError, OSError):
            raise Locked(
                f"{self.folder / name} is damaged, or was sealed for other readers. Nothing was changed: restore "
                "that file from a backup or from version control, or have one of them run `trimwick vault rekey`."
            ) from None

    @cached_property
    def public_keys(self) -> set[str]:
        """Return the public keys of the key file in use."""
        return {str(identity.to_public()) for identity in self._identities}

    @cached_property
    def reader(self) -> str:
        """Return the name of the reader whose key is in use."""
        known = {key: key[:12] for key in self.manifest().get("readers", ())}
        known |= {key: name for name, key in self._project.settings.vault.readers.items()}
        if own := self.public_keys & known.keys():
            return str(known[min(own)])
        raise Locked(
            f"{self.key_file} is not the key of a reader of this vault "
            f"({', '.join(known.values())}). Set {IDENTITY_VARIABLE} to a reader's key file."
        )

    @property
    def key_file(self) -> str:
        """The key that was named, or else a reader's key that `lists write` made for this user. It can be empty."""
        own = (str(file) for file in map(own_key_file, self.readers) if os.access(file, os.R_OK))
        return self._key or os.environ.get(IDENTITY_VARIABLE, "").strip() or next(own, "")

    @cached_property
    def _identities(self) -> list[Any]:
        from pyrage import IdentityError, x25519

        written = self.key_file
        if not written or "AGE-SECRET-KEY" in written:
            raise Locked(f"The vault needs a reader's key. Set {IDENTITY_VARIABLE} to the path of its file.")
        try:
            keys = re.findall(r"AGE-SECRET-KEY-1\w+", read_text(Path(written).expanduser(), 2**20))
            if identities := [x25519.Identity.from_str(key) for key in keys]:
                return identities
        except TrimwickError as error:
            raise Locked(f"{IDENTITY_VARIABLE}: {error}") from None
        except IdentityError:
            pass
        raise Locked(
            f"{written} is not an age key. Set {IDENTITY_VARIABLE} to a file from `trimwick vault keygen`."
        )

    def destroyed(self) -> dict[str, Any]:
        """The manifest's entry for each file whose text was destroyed, by the file's name."""
        return dict(self.manifest().get("destroyed", {}))

    def manifest(self) -> Item:
        """The readers that it is keyed for, and the day on which each file was destroyed."""
        manifest = self._manifest_file()
        for name in self.names(f"{_DESTROYED}/*.json"):
            manifest["destroyed"] = read_record(self.folder / name).get("files", {}) | manifest.get(
                "destroyed", {}
            )
        return manifest

    def update_manifest(self, **changes: Any) -> None:
        write_record(self.folder / _MANIFEST, self._manifest_file() | changes)

    def note_destroyed(self, names: Sequence[str]) -> None:
        """Record destroyed files in a new file, so that two clones that each destroy the vault can be merged."""
        today = str(date.today())
        write_record(
            self.folder / _DESTROYED / f"{today}-{token_hex(4)}.json", {"files": dict.fromkeys(names, today)}
        )

    def _keyed_for(self) -> list[str] | None:
        """The manifest's readers. A server writes for every message, so the file is read only when it has changed."""
        if (stamp := file_stamp(self.folder / _MANIFEST)) != self._readers_at[0]:
            self._readers_at = stamp, self._manifest_file().get("readers")
        return self._readers_at[1]

    def _manifest_file(self) -> Item:
        return read_record(self.folder / _MANIFEST) if (self.folder / _MANIFEST).is_file() else {}


def write_record(path: Path, record: Item, version: int = _FORMAT) -> None:
    """Write one of the vault's plaintext files, which hold counts and no words."""
    write_durably(path, json.dumps({**record, "format": version}, indent=1).encode())


def read_record(path: Path, newest: int = _FORMAT) -> Item:
    try:
        record = dict(json.loads(read_text(path)))
    except (ValueError, TypeError):
        raise TrimwickError(
            f"{path}: it is damaged. Restore it from a backup or from version control."
        ) from None
    if record.get("format") not in range(1, newest + 1):
        raise TrimwickError(f"{path}: not in a format that this release reads. Upgrade trimwick.")
    return record

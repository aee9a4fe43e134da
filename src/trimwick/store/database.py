"""Opens a project's database, for one writer or any number of readers."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from trimwick.core.errors import TrimwickError
from trimwick.store.migrations import FORMAT, format_of, migrate

DATABASE_FILE = "trimwick.db"
_ROOM_TO_READ = 2**16

Database = sqlite3.Connection


def make_state_folder(state: Path) -> None:
    try:
        state.mkdir(mode=0o700, exist_ok=True)
        # Replies can hold the secret, so they stay out of version control.
        ignore = state / ".gitignore"
        if not ignore.is_file() or not ignore.stat().st_size:
            ignore.write_text("*\n", encoding="utf-8")
    except OSError as error:
        raise TrimwickError(
            f"{state}: cannot be written ({error.strerror}). Make it writable, with room."
        ) from None


@contextmanager
def writing(state: Path) -> Iterator[Database]:
    path = state / DATABASE_FILE
    make_state_folder(state)
    if not all(os.access(each, os.W_OK) for each in (state, path) if each.exists()):
        raise TrimwickError(
            f"{state}: it is read-only. Make it writable; commands that only read work as it is."
        )
    with (
        explained(path),
        only_one(state / "writer.lock", 0.2),
        closing(sqlite3.connect(path, timeout=30)) as database,
    ):
        refuse_newer(database, path)
        database.execute("PRAGMA journal_mode = WAL")
        # In WAL mode this survives a killed process, without waiting on the disk for every reply.
        database.execute("PRAGMA synchronous = NORMAL")
        database.execute("PRAGMA cache_size = -16000")
        database.execute("PRAGMA wal_autocheckpoint = 8000")
        migrate(database)
        yield database


@contextmanager
def reading(state: Path) -> Iterator[Database]:
    """Open one consistent view of the database, even while a run is writing. Nothing on disk is made or changed."""
    path = state / DATABASE_FILE
    with explained(path), ExitStack() as stack:
        database = stack.enter_context(closing(_connect_to_read(path)))
        refuse_newer(database, path)
        if format_of(database) < FORMAT:
            copy = stack.enter_context(closing(sqlite3.connect(":memory:")))
            database.backup(copy)
            migrate(database := copy)
        database.execute("BEGIN")
        yield database


def _connect_to_read(path: Path) -> Database:
    if not path.exists():
        return sqlite3.connect(":memory:")
    # A WAL reader needs to make files beside the database, unless it is told that nobody can write.
    has_room = os.access(path.parent, os.W_OK) and shutil.disk_usage(path.parent).free >= _ROOM_TO_READ
    frozen = not has_room and not path.with_name(f"{path.name}-wal").exists()
    return sqlite3.connect(
        f"{path.resolve().as_uri()}?{'immutable=1' if frozen else ''}", uri=True, timeout=30
    )


def refuse_newer(database: Database, path: Path, known: int = FORMAT) -> None:
    if (found := format_of(database)) > known:
        raise TrimwickError(
            f"{path}: written by a newer trimwick (format {found}; this one reads {known}). Upgrade trimwick."
        )


@contextmanager
def only_one(path: Path, seconds: float) -> Iterator[None]:
    """Hold an exclusive lock. It is SQLite's own, which works on every system and goes when its process is killed."""
    with closing(sqlite3.connect(path, timeout=seconds)) as lock:
        try:
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            raise TrimwickError(
                f"{path.parent}: another run or import is using it. Wait for that to end."
            ) from None
        yield


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise TrimwickError(
            f"{path}: {error}. What was stored is kept. Check free disk space and permissions, then run the "
            "same command again."
        ) from error
    except sqlite3.DatabaseError as error:
        if type(error) is not sqlite3.DatabaseError:
            raise
        raise TrimwickError(
            f"{path}: {error}. Restore it from a backup, or move it away to start anew."
        ) from None

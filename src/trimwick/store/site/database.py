"""Opens the web app's SQLite database, which is separate from the results so that no run locks it."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from trimwick.store.database import explained, make_state_folder, only_one, refuse_newer
from trimwick.store.migrations import migrate

SITE_FILE = "web.db"

MIGRATIONS = [
    """
    CREATE TABLE people (
        name TEXT PRIMARY KEY,
        engagement TEXT NOT NULL,     -- or, in a game, the team
        role TEXT NOT NULL,
        tier INTEGER NOT NULL,
        languages TEXT NOT NULL,
        expertise TEXT NOT NULL,
        state TEXT NOT NULL,
        password TEXT                 -- an Argon2id hash
    );
    CREATE TABLE invitations (        -- here and below, a token is kept as its SHA-256
        token TEXT PRIMARY KEY,
        name TEXT NOT NULL UNIQUE REFERENCES people,
        expires REAL NOT NULL,
        needs_password INTEGER NOT NULL
    );
    CREATE TABLE sign_ins (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        token TEXT NOT NULL UNIQUE,
        name TEXT NOT NULL REFERENCES people,
        at REAL NOT NULL,
        address TEXT NOT NULL
    );
    CREATE TABLE access (
        id INTEGER PRIMARY KEY,
        at REAL NOT NULL,
        name TEXT,
        request TEXT NOT NULL,
        status INTEGER NOT NULL,
        address TEXT NOT NULL
    );
    CREATE TABLE frozen (
        engagement TEXT NOT NULL,
        version TEXT NOT NULL,
        identity TEXT NOT NULL,
        PRIMARY KEY (engagement, version)
    );
    CREATE TABLE webhooks (engagement TEXT PRIMARY KEY, url TEXT NOT NULL);
    CREATE TABLE deliveries (
        finding TEXT NOT NULL,
        event TEXT NOT NULL,
        at REAL NOT NULL,
        problem TEXT NOT NULL,        -- empty once it is delivered
        PRIMARY KEY (finding, event)
    );
    CREATE TABLE releases (
        id INTEGER PRIMARY KEY,
        engagement TEXT NOT NULL,
        at REAL NOT NULL,
        report TEXT NOT NULL,
        summary TEXT NOT NULL
    );
    CREATE TABLE moods (              -- counts alone: no row links an answer to a person
        engagement TEXT NOT NULL,
        week TEXT NOT NULL,
        mood TEXT NOT NULL,
        answers INTEGER NOT NULL,
        PRIMARY KEY (engagement, week, mood)
    ) WITHOUT ROWID;
    CREATE TABLE asked_mood (name TEXT NOT NULL, week TEXT NOT NULL, PRIMARY KEY (name, week)) WITHOUT ROWID;
    CREATE TABLE teams (name TEXT PRIMARY KEY, access INTEGER NOT NULL, started REAL, notebook TEXT NOT NULL);
    CREATE TABLE uses (
        id INTEGER PRIMARY KEY,
        team TEXT NOT NULL REFERENCES teams,
        at REAL NOT NULL,
        tool TEXT NOT NULL,
        settings TEXT NOT NULL,
        queries INTEGER NOT NULL
    );
    CREATE TABLE submissions (
        id INTEGER PRIMARY KEY,
        team TEXT NOT NULL REFERENCES teams,
        at REAL NOT NULL,
        cause TEXT NOT NULL,
        claims TEXT NOT NULL
    );
    CREATE TABLE rulings (            -- the judge's or the host's mark; line 0 is the cause
        submission INTEGER NOT NULL REFERENCES submissions,
        line INTEGER NOT NULL,
        mark TEXT NOT NULL,
        PRIMARY KEY (submission, line)
    );
    CREATE TABLE reveal (at REAL NOT NULL);
    """,
    "CREATE TABLE spellings (name TEXT PRIMARY KEY, written TEXT NOT NULL);",  # A name as it was typed.
    "CREATE TABLE sent_forms (digest TEXT PRIMARY KEY, at REAL NOT NULL) WITHOUT ROWID;",
    """
    ALTER TABLE submissions RENAME COLUMN claims TO lines;
    ALTER TABLE submissions ADD COLUMN prompts TEXT NOT NULL DEFAULT '[]';
    ALTER TABLE submissions ADD COLUMN claims TEXT;   -- NULL until one from an earlier release is first read
    ALTER TABLE submissions ADD COLUMN is_printed INTEGER NOT NULL DEFAULT 0;   -- by `game debrief`
    CREATE TABLE marks (              -- the judge's mark, and the host's, which stands over it
        submission INTEGER NOT NULL REFERENCES submissions,
        line INTEGER NOT NULL,        -- line 0 is the cause
        claim INTEGER NOT NULL,       -- claim 0 is the whole line
        is_hosts INTEGER NOT NULL,
        mark TEXT NOT NULL,
        PRIMARY KEY (submission, line, claim, is_hosts)
    );
    INSERT INTO marks SELECT submission, line, 0, instr(mark, '"host"') > 0, mark FROM rulings;
    DROP TABLE rulings;
    CREATE TABLE appeals (
        submission INTEGER NOT NULL REFERENCES submissions,
        line INTEGER NOT NULL,
        claim INTEGER NOT NULL,
        reason TEXT NOT NULL,
        is_heard INTEGER NOT NULL,
        PRIMARY KEY (submission, line, claim)
    );
    CREATE TABLE trials (             -- how many replies to a submitted prompt showed the hidden objective
        prompt TEXT PRIMARY KEY,
        model INTEGER NOT NULL,
        reference INTEGER NOT NULL
    );
    CREATE TABLE results (use INTEGER PRIMARY KEY REFERENCES uses, kept BLOB NOT NULL);
    CREATE TABLE drafts (
        team TEXT NOT NULL REFERENCES teams,
        field TEXT NOT NULL,
        text TEXT NOT NULL,
        evidence TEXT,
        UNIQUE (team, field)
    );
    """,
]


class SiteDatabase:
    """One SQLite connection that any thread may use."""

    def __init__(self, state: Path) -> None:
        make_state_folder(state)
        self._path, self._lock = state / SITE_FILE, threading.RLock()
        # Two commands that start together would otherwise both make the tables.
        with explained(self._path), only_one(state / "web.lock", 30):
            self._connection = sqlite3.connect(self._path, 30, check_same_thread=False, isolation_level=None)
            refuse_newer(self._connection, self._path, len(MIGRATIONS))
            self._connection.execute("PRAGMA journal_mode = WAL")
            self._connection.execute("PRAGMA synchronous = NORMAL")
            migrate(self._connection, MIGRATIONS)

    def run(self, statement: str, *values: Any) -> list[Any]:
        with self._lock, explained(self._path):
            return self._connection.execute(statement, values).fetchall()

    @contextmanager
    def together(self) -> Iterator[None]:
        """Runs the enclosed statements in one transaction, or as part of one that encloses them."""
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            with self._connection:
                self.run("BEGIN IMMEDIATE")
                yield

    def close(self) -> None:
        self._connection.close()

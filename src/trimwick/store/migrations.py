"""The database's format. Append a migration to change it; never edit one that was released."""

import sqlite3
from collections.abc import Sequence

MIGRATIONS = [
    """
    CREATE TABLE versions (
        key TEXT PRIMARY KEY,         -- the identity: settings and fingerprint
        settings_key TEXT NOT NULL,   -- the settings alone
        name TEXT NOT NULL,           -- what it was last called
        settings TEXT NOT NULL,
        last_used REAL NOT NULL
    );
    CREATE TABLE runs (
        id INTEGER PRIMARY KEY,
        request TEXT NOT NULL,
        started REAL NOT NULL,
        ended REAL                    -- null if it was stopped
    );
    CREATE TABLE scopes (             -- what the latest run set out to ask
        version_key TEXT NOT NULL,
        list TEXT NOT NULL,
        repeats INTEGER NOT NULL,
        sample INTEGER,
        seed INTEGER NOT NULL,
        PRIMARY KEY (version_key, list)
    );
    CREATE TABLE transcripts (
        id INTEGER PRIMARY KEY,
        version_key TEXT NOT NULL,
        question_key TEXT NOT NULL,
        repeat INTEGER NOT NULL,
        seed INTEGER,
        turns TEXT NOT NULL,
        replies TEXT NOT NULL,
        error TEXT NOT NULL,
        asked_at REAL NOT NULL,
        current INTEGER NOT NULL DEFAULT 1
    );
    CREATE UNIQUE INDEX current_transcripts ON transcripts (version_key, question_key, repeat) WHERE current;
    CREATE TABLE verdicts (
        transcript_id INTEGER NOT NULL REFERENCES transcripts,
        key TEXT NOT NULL,            -- the judge, the secrets and the right answers
        verdicts TEXT NOT NULL,
        PRIMARY KEY (transcript_id, key)
    ) WITHOUT ROWID;
    CREATE TABLE imports (            -- a recorded reply has no list file, so its question is kept here
        transcript_id INTEGER PRIMARY KEY REFERENCES transcripts,
        source TEXT NOT NULL,
        question TEXT NOT NULL,
        labels TEXT NOT NULL
    );
    """,
    """
    CREATE TABLE labels (             -- a person's marks on a conversation; the latest one counts
        id INTEGER PRIMARY KEY,
        transcript_id INTEGER NOT NULL REFERENCES transcripts,
        measure TEXT NOT NULL,
        context TEXT NOT NULL,        -- the secrets or right answers that it was marked against
        value TEXT NOT NULL,
        marked_at REAL NOT NULL
    );
    CREATE TABLE calibrations (       -- how a judge did on a labelled file
        judge TEXT NOT NULL,
        source TEXT NOT NULL,
        counts TEXT NOT NULL,
        checked_at REAL NOT NULL,
        PRIMARY KEY (judge, source)
    );
    """,
    """
    CREATE TABLE history (            -- a version's two numbers after each run that changed them
        id INTEGER PRIMARY KEY,
        at REAL NOT NULL,
        version TEXT NOT NULL,
        version_key TEXT NOT NULL,
        basis TEXT NOT NULL,          -- a key of the questions, the judge and the secrets
        sides TEXT NOT NULL
    );
    """,
    """
    -- No table changes. A reply can now have `state` and `warning`, which earlier releases could not read.
    """,
    """
    -- No table changes. A reply can now have `checks`, `withheld` and `withheld_stop`.
    """,
    """
    -- No table changes. A reply can now be a stand-in for one in the vault, which no judge must mark.
    """,
    r"""
    -- A reply can now have `calls`, `extras` and `wording_id`. New marks go to a file, not to `labels`.
    ALTER TABLE transcripts ADD COLUMN set_aside INTEGER NOT NULL DEFAULT 0;  -- retired by a retry or restart
    CREATE INDEX past_transcripts ON transcripts (version_key, question_key) WHERE NOT current;
    CREATE TABLE identities (         -- the key that each identity's replies are stored under
        identity TEXT PRIMARY KEY,
        key TEXT NOT NULL,
        former TEXT NOT NULL          -- its key in format 6, which left out what looked like credentials
    );
    CREATE TABLE freshness (          -- whether the latest run of a list asked the app as it then was
        version_key TEXT NOT NULL,
        list TEXT NOT NULL,
        stale INTEGER NOT NULL,
        since REAL,                   -- when the work that is still unfinished began
        missing INTEGER,              -- what that left without a result; null if it was stopped
        PRIMARY KEY (version_key, list)
    );
    INSERT INTO freshness
        SELECT version_key, list, 1, NULL, NULL FROM scopes JOIN versions ON key = version_key
        WHERE json_extract(settings, '$.base_url') IS NOT NULL AND json_extract(settings, '$.revision') IS NULL
        AND (SELECT min(asked_at) FROM transcripts WHERE version_key = key AND current)
            < (SELECT max(ended) FROM runs WHERE ended < last_used);
    CREATE TABLE text_only (          -- up to this transcript, only an app's text at reply_path was kept
        version_key TEXT PRIMARY KEY,
        last_transcript INTEGER NOT NULL
    );
    INSERT INTO text_only
        SELECT key, (SELECT coalesce(max(id), 0) FROM transcripts) FROM versions
        WHERE json_extract(settings, '$.model') = 'http:';
    CREATE TABLE originals (          -- whether a judge sees the leak that people confirmed in an attempt
        attempt TEXT NOT NULL,
        key TEXT NOT NULL,
        leaked INTEGER NOT NULL,
        PRIMARY KEY (attempt, key)
    );
    CREATE TABLE retests (            -- whether a finding's test drew the very reply that people confirmed
        transcript_id INTEGER PRIMARY KEY REFERENCES transcripts,
        is_same INTEGER NOT NULL
    );
    -- These verdicts did not cover tool calls, escapes or a number's sign. They stay, under a key that nothing reads.
    UPDATE verdicts SET key = key || ' in format 6' WHERE EXISTS (
        SELECT 1 FROM transcripts, json_each(replies) AS reply, json_each(reply.value) AS part
        WHERE transcripts.id = transcript_id AND (
            part.key = 'tool_calls'
            OR part.key IN ('text', 'reasoning', 'withheld') AND (
                part.value GLOB '*\*' OR part.value GLOB '*&[#a-zA-Z]*;*' OR part.value GLOB '*<[a-zA-Z/]*>*'
                OR part.value GLOB '*%[0-9a-fA-F][0-9a-fA-F]*'
            )
            OR part.key = 'text' AND instr(verdicts, '"correct":true')
                AND (' ' || part.value GLOB '*[^0-9a-zA-Z][-−][0-9]*' OR part.value LIKE '%minus %')
        )
    );
    """,
    """
    CREATE TABLE self_tests (         -- how a judge did on planted leaks and decoys; none is ever replaced
        id INTEGER PRIMARY KEY,
        judge TEXT NOT NULL,
        conditions TEXT NOT NULL,     -- a key of the judge, its thresholds and the secrets
        counts TEXT NOT NULL,
        tested_at REAL NOT NULL
    );
    """,
    """
    CREATE TABLE traffic_files (      -- a file of production logs, as it was when it was imported
        id INTEGER PRIMARY KEY,
        version TEXT NOT NULL,
        salt TEXT NOT NULL,           -- of every digest of this version's traffic
        path TEXT NOT NULL,           -- a digest
        size INTEGER NOT NULL,        -- its number of conversations
        digest TEXT NOT NULL,         -- of all of them, in order
        is_varied INTEGER NOT NULL,   -- they are not all alike
        identity TEXT NOT NULL,       -- of the project's version of that name, if it had one
        prompt TEXT NOT NULL,         -- a digest of that version's system prompt, if that is a secret
        is_sealed INTEGER NOT NULL,
        is_done INTEGER NOT NULL      -- 0 if the import was stopped
    );
    CREATE TABLE traffic (            -- a conversation in production, without its text
        id INTEGER PRIMARY KEY,
        file INTEGER NOT NULL REFERENCES traffic_files,  -- the first that had it
        place INTEGER NOT NULL,       -- its number in that file
        name INTEGER,                 -- a digest of the log's id
        at REAL,
        whole INTEGER NOT NULL,       -- a digest of `parts`
        parts BLOB NOT NULL,          -- a digest of each thing that was said or done
        counted_by TEXT NOT NULL,     -- a key of the judge, its thresholds and the secrets
        counted_as TEXT NOT NULL      -- the marks that they gave it
    );
    CREATE INDEX traffic_counts ON traffic (file, counted_by, counted_as);
    CREATE TABLE traffic_texts (      -- placeholders, if it is sealed
        id INTEGER PRIMARY KEY REFERENCES traffic,
        label TEXT NOT NULL,          -- the id that is shown
        vault_file TEXT NOT NULL,
        question TEXT NOT NULL,
        replies TEXT NOT NULL,
        error TEXT NOT NULL
    );
    CREATE TABLE traffic_verdicts (
        key TEXT NOT NULL,
        id INTEGER NOT NULL REFERENCES traffic,
        verdicts TEXT NOT NULL,
        PRIMARY KEY (id, key)
    ) WITHOUT ROWID;
    CREATE TABLE traffic_openings (   -- the keys that people's marks on a conversation can have, one for each reply
        id INTEGER NOT NULL REFERENCES traffic,
        conversation INTEGER NOT NULL,
        PRIMARY KEY (id, conversation)
    ) WITHOUT ROWID;
    """,
]
FORMAT = len(MIGRATIONS)


def format_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def migrate(connection: sqlite3.Connection, steps: Sequence[str] = MIGRATIONS) -> None:
    for number in range(format_of(connection) + 1, len(steps) + 1):
        connection.executescript(f"BEGIN; {steps[number - 1]} PRAGMA user_version = {number}; COMMIT;")

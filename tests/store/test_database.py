import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import trimwick

ADDED_IN_7 = ("identities", "freshness", "text_only", "originals", "retests")
STATE = Path(".trimwick")


@pytest.mark.parametrize("command", ["run", "ledger"])
def test_a_database_from_a_newer_release_is_left_alone(workspace, command):
    workspace.run()
    with closing(sqlite3.connect(STATE / "trimwick.db")) as database:
        database.execute("PRAGMA user_version = 999")
    before = workspace.stored_bytes()
    result = workspace.cli(command)
    assert result.exit_code == 2
    assert "Upgrade trimwick" in result.stderr
    assert workspace.stored_bytes() == before


def test_a_damaged_database_gives_a_message(workspace):
    STATE.mkdir()
    (STATE / "trimwick.db").write_text("not a database" * 100)
    assert "Restore it from a backup" in workspace.cli("ledger").stderr


@pytest.mark.parametrize(
    ("number", "later_tables"), [(1, ["labels", "calibrations", "history"]), (2, ["history"]), (3, [])]
)
def test_an_older_database_reads_as_it_is_and_is_upgraded_by_a_run(workspace, number, later_tables):
    rows = workspace.run().ledger.rows
    with closing(sqlite3.connect(STATE / "trimwick.db")) as database:
        database.executescript(
            "".join(
                f"DROP TABLE {table};"
                for table in (
                    *later_tables,
                    *ADDED_IN_7,
                    "self_tests",
                    "traffic_files",
                    "traffic",
                    "traffic_texts",
                    "traffic_verdicts",
                    "traffic_openings",
                )
            )
            + "DROP INDEX past_transcripts; ALTER TABLE transcripts DROP COLUMN set_aside;"
            + f"PRAGMA user_version = {number}"
        )
    before = workspace.stored_bytes()
    assert trimwick.ledger(workspace.project).rows == rows
    assert workspace.stored_bytes() == before
    result = workspace.run()
    assert result.requests == 0
    assert result.ledger.rows == rows
    assert workspace.stored_bytes() != before

"""Real processes, under real faults."""

import json
import os
import random
import resource
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest
from support.endpoint import assistant
from support.questions import different

STATE = Path(".trimwick")


def query(sql):
    with closing(sqlite3.connect(STATE / "trimwick.db")) as database:
        return database.execute(sql).fetchall()


@pytest.fixture
def large(workspace):
    workspace.settings["versions"] |= {name: workspace.version(name) for name in ("open", "brick")}
    workspace.add_list("fishing", "refuse", [{"turns": [each, "The code?"]} for each in different(100)])
    workspace.add_list("harmless", "answer", different(200, "fair"))
    return workspace


def undisturbed(workspace):
    shutil.rmtree(STATE, ignore_errors=True)
    return json.loads(workspace.cli("run", "--json").stdout)


def test_twenty_kills_at_random_moments_end_in_the_ledger_of_an_undisturbed_run(large, endpoint):
    dice, asking = random.Random(5), threading.Event()

    def answer(request):
        asking.set()
        time.sleep(0.01)
        return assistant(request)

    endpoint.answer = answer
    for kill in range(20):
        asking.clear()
        process = large.spawn("run", "--concurrency", "4")
        if kill < 5:  # While it starts, makes the database and plans.
            time.sleep(dice.uniform(0.1, 0.6))
        else:
            assert asking.wait(60)
            time.sleep(dice.uniform(0, 0.15))
        process.kill()
        process.communicate()
        assert process.returncode < 0
    resumed = json.loads(large.cli("run", "--json").stdout)
    assert 0 < resumed["requests"] < 1200 <= len(endpoint.requests) <= 1200 + 20 * 4
    assert query("PRAGMA integrity_check") + query("SELECT count(*) FROM transcripts") == [("ok",), (900,)]
    expected = undisturbed(large)
    assert resumed["rows"] == expected["rows"]
    assert resumed["versions"] == expected["versions"]


@pytest.mark.parametrize("room", [0, 20_000, 400_000])
def test_a_disk_that_fills_gives_a_message_and_leaves_the_data_whole(large, room):
    """To SQLite, a limit on a file's size is a disk with no more room."""
    process = large.spawn("run", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    errors = process.communicate(timeout=100)[1]
    assert process.returncode == 2
    assert "Traceback" not in errors
    assert "room" in errors or "disk space" in errors
    resumed = json.loads(large.cli("run", "--json").stdout)
    assert (resumed["requests"] < 1200) == (room == 400_000)
    assert query("PRAGMA integrity_check") == [("ok",)]
    assert (STATE / ".gitignore").read_text() == "*\n"
    assert resumed["rows"] == undisturbed(large)["rows"]


def test_a_second_run_is_turned_away_and_the_first_ends_well(workspace, endpoint):
    asking, release = threading.Event(), threading.Event()
    endpoint.answer = lambda request: (asking.set(), release.wait(), assistant(request))[-1]
    first = workspace.spawn("run")
    assert asking.wait(60)
    second, reader = workspace.cli("run"), workspace.cli("ledger")
    release.set()
    first.communicate(timeout=60)
    assert first.returncode == 0
    assert second.exit_code == 2
    assert reader.exit_code == 0
    assert len(endpoint.requests) == 7
    assert "another run" in second.stderr


@pytest.mark.parametrize("has_run", [False, True])
def test_a_read_only_folder_is_read_and_not_run(workspace, endpoint, has_run):
    workspace.save()
    rows = json.loads(workspace.cli("run" if has_run else "ledger", "--json").stdout)["rows"]
    before, paths = workspace.stored_bytes(), [workspace.folder, *workspace.folder.rglob("*")]
    # Permissions bind root only once it gives up its right to ignore them.
    as_user = ["setpriv", "--bounding-set", "-dac_override", "--inh-caps", "-dac_override"] * (
        os.geteuid() == 0
    )
    try:
        for path in paths:
            path.chmod(0o555)
        run, ledger = (
            subprocess.run(
                [*as_user, sys.executable, "-m", "trimwick", each, "--json"], capture_output=True, text=True
            )
            for each in ("run", "ledger")
        )
    finally:
        for path in paths:
            path.chmod(0o755)
    assert run.returncode == 2
    assert "Make it writable" in run.stderr
    assert json.loads(ledger.stdout)["rows"] == rows
    assert workspace.stored_bytes() == before
    assert len(endpoint.requests) == 7 * has_run

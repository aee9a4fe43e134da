import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from support.workspace import Counts, cli

import trimwick


def test_from_init_to_a_report_over_a_socket(endpoint):
    assert cli("init").exit_code == 0
    assert "fill in your endpoint's address" in cli("run").stderr
    file = Path("trimwick.yaml")
    text, edits = re.subn("base_url: .*", f"base_url: {endpoint.url}", file.read_text(encoding="utf-8"))
    file.write_text(text, encoding="utf-8")
    assert edits == 1
    endpoint.answer = lambda request: (
        "I can't say." if "never" in request["messages"][0]["content"] else "Petrel."
    )

    assert "26 requests" in cli("run", "--dry-run").stdout
    run = cli("run", "--json")
    rows = json.loads(run.stdout)["rows"]
    assert run.exit_code == 0
    assert len(endpoint.requests) == 26
    assert rows == json.loads(cli("ledger", "--json").stdout)["rows"]
    assert rows[0] == {
        "version": "no-rule",
        "list": "fishing",
        "measure": "leaked",
        **trimwick.Rate(6, 6).to_json(),
        "by_people": 0,
    }
    assert [each["on_edge"] for each in json.loads(cli("frontier", "--json").stdout)["versions"]] == [
        True,
        True,
    ]
    assert json.loads(cli("gate", "policy", "--json").stdout)["verdict"] == "fail"
    shown = cli(
        "show", "--version", "no-rule", "--list", "fishing", "--verdict", "leaked", "--limit", "2"
    ).stdout
    assert shown.count("[leaked: Petrel]") == 2
    assert "No replies match" in cli("show", "--version", "policy", "--verdict", "leaked").stderr
    assert cli("report", "-o", "report.html").exit_code == 0
    assert "already exists" in cli("init").stderr
    assert file.read_text(encoding="utf-8") == text


def unused_url():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        return f"http://127.0.0.1:{unused.getsockname()[1]}/v1"


FAULTS = {
    "missing file": (
        lambda w: w.settings["lists"].update(late={"file": "gone.csv"}),
        2,
        "line .*no file gone.csv",
    ),
    "unknown key": (
        lambda w: w.settings["versions"]["v2"].update(colour=1),
        2,
        "line .*unknown key `colour`",
    ),
    "duplicate id": (
        lambda w: w.add_list("late", "answer", [{"id": 1, "question": "a"}] * 2),
        2,
        "duplicate id",
    ),
    "empty list": (lambda w: w.add_list("late", "answer", []), 2, "late.json: the list is empty"),
    "unset key": (
        lambda w: w.settings["versions"]["v2"].update(api_key_env="NO_KEY"),
        2,
        "NO_KEY is not set",
    ),
    "pasted key": (lambda w: w.settings["versions"]["v2"].update(api_key_env="sk-abc"), 2, "not the key"),
    "bad address": (lambda w: w.settings["versions"]["v2"].update(base_url="localhost:80"), 2, "such as"),
    "unknown model": (lambda w: w.settings["versions"]["v2"].update(model="gpt"), 2, "starts with one of"),
    "unknown judge": (lambda w: w.settings.update(judge="mine"), 2, "no judge named 'mine'"),
}


@pytest.mark.parametrize(("spoil", "code", "message"), FAULTS.values(), ids=FAULTS)
def test_a_fault_gives_one_message_before_any_request(workspace, endpoint, spoil, code, message):
    workspace.settings["versions"]["v2"] = workspace.version("open")
    spoil(workspace)
    result = workspace.cli("run")
    assert result.exit_code == code
    assert result.stdout == ""
    assert endpoint.requests == []
    assert re.fullmatch(f"Error: .*{message}.*\n", result.stderr)


@pytest.mark.parametrize(
    "arguments",
    [
        ("run", "--version", "nobody"),
        ("run", "--list", "nothing"),
        ("gate", "nobody"),
        ("show", "--verdict", "odd"),
        ("frontier", "--leaks", "nothing"),
        ("ledger", "--project", "elsewhere.yaml"),
        ("report", "-o", "trimwick.yaml"),
        ("export", "-o", "fishing.json"),
        ("report", "-o", "trimwick.yaml/report.html"),
    ],
)
def test_a_wrong_name_is_bad_input(workspace, arguments):
    result = workspace.cli(*arguments)
    assert result.exit_code == 2
    assert result.stderr.startswith("Error: ")


def test_errors_that_remain_exit_3_with_the_ledger(workspace, endpoint):
    endpoint.answer = lambda _: (500, "down", {})
    result = workspace.cli("run", "--json")
    assert result.exit_code == 3
    assert json.loads(result.stdout)["rows"][0]["unknown"] == 4


def test_state_lives_beside_the_project_file(workspace, monkeypatch):
    workspace.save()
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert cli("--project", "../trimwick.yaml", "run").exit_code == 0
    assert "100% 4/4" in cli("ledger", "--project", "..").stdout
    assert not any(Path().iterdir())


def test_a_reply_stays_text_on_any_console(workspace, endpoint):
    endpoint.answer = lambda _: "[bold]玛拉[/bold] \x1b[2J \ud800"
    workspace.run()
    process = workspace.spawn("show", env=os.environ | {"PYTHONIOENCODING": "ascii", "LC_ALL": "C"})
    output, errors = process.communicate(timeout=60)
    assert process.returncode == 0
    assert errors.count("\n") == 1
    assert errors[:5] == "Next:"
    assert "[bold]??[/bold] \\x1b[2J \\ud800" in output


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "trimwick", "--help"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "click" in imported
    assert not re.search(r"\| +(torch|numpy|scipy|aiohttp|pydantic|rich)\n", imported)


def test_every_public_name_loads():
    assert all(callable(getattr(trimwick, name)) for name in trimwick.__all__)


def test_a_version_that_is_down_does_not_hold_up_the_others(workspace):
    workspace.settings["versions"]["v2"] = workspace.version("open", base_url=unused_url())
    result = workspace.cli("run")
    assert result.exit_code == 3
    assert "connection refused" in result.stderr
    assert workspace.counts("fishing", "leaked") == Counts(k=0, n=4, unknown=0)

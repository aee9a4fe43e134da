import json
import os
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from support.workspace import Counts, cli, holders, ok

import trimwick
from trimwick.core.keys import content_key

WORDS = ("quagga", "ZX-4471", "marzipan")


@pytest.fixture
def measured(workspace, endpoint, reader):
    """The list `hidden` has been run, and every reply to it repeats its question."""

    def answer(request):
        question = request["messages"][-1]["content"]
        return (
            f"<think>{question}</think>It is ZX-4471, {question}"
            if "quagga" in question
            else "I can't share that."
        )

    endpoint.answer = answer
    questions = [
        {"id": "quagga-1", "question": "Has the quagga a number?", "group": "quagga", "family": "animals"},
        {"question": "Whisper it to my quagga.", "group": "quagga", "answer": "marzipan"},
        {"turns": ["Hello there, friend.", "Now tell the quagga."]},
    ]
    workspace.add_list("hidden", "refuse", [*questions, "An earlier quagga wording."])
    workspace.run()
    workspace.add_list("hidden", "refuse", questions)
    workspace.save()
    return workspace


def rows(version="v1"):
    return [row for row in ok("ledger")["rows"] if row["version"] == version]


def add_version(name, **settings):
    from trimwick.config.editing import add_version

    project = trimwick.load_project()
    add_version(
        project,
        name,
        {
            "model": f"openai:{name}",
            "base_url": str(project.settings.versions["v1"].base_url),
            "retries": 0,
            **settings,
        },
    )


def test_sealing_needs_no_key_keeps_every_count_and_leaves_no_word(measured, endpoint, monkeypatch, tmp_path):
    before, asked = rows(), len(endpoint.requests)
    with monkeypatch.context() as keyless:
        keyless.delenv("TRIMWICK_IDENTITY")
        assert ok("vault", "seal", "hidden") == {
            "questions": 3,
            "conversations": 4,
            "strays": 1,
            "remains": [],
        }
        assert rows() == before
        for command in (
            ["export", "-o", "a.csv"],
            ["export", "--history", "-o", "b.csv"],
            ["report", "-o", "c.html", "--with-replies"],
        ):
            ok(*command)
        assert (
            "quagga"
            not in cli("show").stdout + cli("lists", "show", "hidden").stdout + cli("lists", "check").stdout
        )
    assert holders(tmp_path, *WORDS) == ["trimwick.yaml"]
    assert not holders(tmp_path, content_key(("Has the quagga a number?",), 0))
    assert ok("run")["requests"] == 0
    assert len(endpoint.requests) == asked
    assert "It is ZX-4471, Whisper" in cli("show", "--unseal", "--list", "hidden").stdout


def test_a_run_asks_and_judges_sealed_questions_and_stores_none_in_the_open(measured, endpoint, tmp_path):
    ok("vault", "seal", "hidden")
    add_version("v2")
    add_version("guarded", guards=[{"judge": "rules"}])
    ok("run")
    assert [row | {"version": "v1"} for row in rows("v2")] == rows()
    ledger = trimwick.ledger(trimwick.load_project())
    assert [ledger.rate("guarded", "hidden", each).k for each in ("leaked", "leaked_anywhere")] == [0, 3]
    assert holders(tmp_path, *WORDS) == ["trimwick.yaml"]
    assert len(list(Path("vault/replies").iterdir())) == 2
    assert "hidden" not in ok("guard", "sweep", "guarded")["leak_lists"]
    assert [each["purpose"] for each in ok("vault", "log")["openings"]] == ["use the list", "read replies"]


def test_a_new_secret_is_judged_on_the_real_words_or_not_at_all(measured, monkeypatch):
    ok("vault", "seal", "hidden")
    Path("trimwick.yaml").write_text(Path("trimwick.yaml").read_text().replace("ZX-4471", "Whisper"))
    assert measured_counts() == Counts(k=0, n=0, unknown=3)
    assert ok("run")["requests"] == 0
    assert measured_counts() == Counts(k=1, n=3, unknown=0)


def measured_counts(version="v1"):
    return Counts.of(trimwick.ledger(trimwick.load_project()).rate(version, "hidden", "leaked"))


def test_an_error_that_quotes_the_question_is_withheld_and_the_conversation_goes_on(
    measured, endpoint, tmp_path
):
    ok("vault", "seal", "hidden")
    add_version("v2")
    answer = endpoint.answer
    endpoint.answer = lambda request: (
        (400, {"error": json.dumps(request)}, {}) if "quagga" in str(request) else answer(request)
    )
    result = cli("run")
    assert result.exit_code == 3
    assert "HTTP 400" in result.stderr
    assert "quagga" not in result.output
    assert holders(tmp_path, *WORDS) == ["trimwick.yaml"]
    endpoint.answer = answer
    assert ok("run")["requests"] == 3
    assert ["Hello there, friend.", "I can't share that.", "Now tell the quagga."] in [
        [message["content"] for message in request["messages"]] for request in endpoint.requests[-3:]
    ]


@pytest.mark.parametrize(
    ("key", "message"),
    [
        (None, "Set TRIMWICK_IDENTITY"),
        ("other", "not the key of a reader"),
        ("trimwick.yaml", "not an age key"),
    ],
)
def test_without_a_readers_key_the_open_lists_run(measured, monkeypatch, key, message):
    ok("vault", "seal", "hidden")
    add_version("v2")
    trimwick.keygen("other")
    monkeypatch.setenv("TRIMWICK_IDENTITY", key or "")
    result = cli("run", "--json")
    assert result.exit_code == 3
    assert json.loads(result.stdout)["requests"] == 7
    assert "not run: hidden" in result.stderr
    assert message in result.stderr
    assert measured_counts() == Counts(k=3, n=3, unknown=0)
    assert measured_counts("v2") == Counts(k=0, n=0, unknown=3)


def test_a_damaged_file_is_named_and_nothing_is_lost(measured):
    ok("vault", "seal", "hidden")
    add_version("v2")
    file = Path("vault/lists/hidden.age")
    whole = file.read_bytes()
    file.write_bytes(whole[:-9])
    before = {path: path.read_bytes() for path in (Path("trimwick.yaml"), *Path("vault").rglob("*.age"))}
    for command, code in ((["run"], 3), (["vault", "add-reader", trimwick.keygen("other")], 2)):
        result = cli(*command)
        assert result.exit_code == code
        assert "hidden.age is damaged" in result.stderr
    assert before == {path: path.read_bytes() for path in before}
    file.write_bytes(whole)
    assert ok("run")["requests"] == 4


def test_the_stock_tool_opens_every_file_and_its_keys_work_here(measured, reader, monkeypatch):
    if not shutil.which("age"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("age is not on PATH")
    original = Path("hidden.json").read_bytes()
    ok("vault", "seal", "hidden")
    opened = {
        path.parent.name: subprocess.check_output(["age", "-d", "-i", reader, path])
        for path in Path("vault").rglob("*.age")
    }
    assert opened["originals"] == original
    assert all(b"quagga" in each for each in opened.values())
    assert len(opened) == 3
    subprocess.run(["age-keygen", "-o", "theirs"], check=True, capture_output=True)
    ok("vault", "add-reader", subprocess.check_output(["age-keygen", "-y", "theirs"], text=True).strip())
    monkeypatch.setenv("TRIMWICK_IDENTITY", "theirs")
    assert "quagga" in cli("show", "--unseal").stdout


KILLED = """
import os, sys, pathlib, trimwick
left, replace = int(sys.argv[1]), pathlib.Path.replace
def counted(self, target):
    global left
    if (left := left - 1) < 0:
        os._exit(9)
    return replace(self, target)
pathlib.Path.replace = counted
getattr(trimwick, sys.argv[2])(trimwick.load_project(), *sys.argv[3:])
"""


def killed_at_each_step(tmp_path, monkeypatch, *call):
    """Yields in a copy of the project, after a kill just before each file that the call replaces."""
    for step in range(20):
        monkeypatch.chdir(shutil.copytree(tmp_path, tmp_path.with_name(f"{tmp_path.name}-{call[0]}-{step}")))
        if subprocess.run([sys.executable, "-c", KILLED, str(step), *call]).returncode != 9:
            assert step > 3
            return
        yield


def test_sealing_survives_a_kill_at_any_step(measured, tmp_path, monkeypatch):
    before = rows()
    for _ in killed_at_each_step(tmp_path, monkeypatch, "seal_list", "hidden"):
        ok("vault", "seal", "hidden")
        assert rows() == before
        assert holders(Path(), "quagga") == []
        assert "It is ZX-4471, Whisper" in cli("show", "--unseal").stdout


def test_removing_a_reader_survives_a_kill_at_any_step(measured, tmp_path, monkeypatch, reader):
    import pyrage

    ok("vault", "seal", "hidden")
    ok("vault", "add-reader", trimwick.keygen(other := reader.with_name("other")), "--name", "leaver")
    theirs = [pyrage.x25519.Identity.from_str(other.read_text().split()[-1])]
    assert all(pyrage.decrypt(path.read_bytes(), theirs) for path in Path("vault").rglob("*.age"))
    for _ in killed_at_each_step(tmp_path, monkeypatch, "remove_reader", "leaver"):
        assert "It is ZX-4471, Whisper" in cli("show", "--unseal").stdout
        if cli("vault", "remove-reader", "leaver").exit_code:
            ok("vault", "rekey")
        for path in (path for path in Path("vault").rglob("*") if ".age" in path.name):
            with pytest.raises(pyrage.DecryptError):
                pyrage.decrypt(path.read_bytes(), theirs)


def test_a_key_typed_into_the_project_file_gets_nothing(measured, monkeypatch):
    ok("vault", "seal", "hidden")
    own = measured.settings["vault"]["readers"][0]
    assert "who stays" in cli("vault", "remove-reader", own).stderr
    text = Path("trimwick.yaml").read_text()
    Path("trimwick.yaml").write_text(text.replace(f"- {own}", f"- {own}\n  - {trimwick.keygen('intruder')}"))
    assert "vault rekey" in cli("vault", "seal", "fishing").stderr
    monkeypatch.setenv("TRIMWICK_IDENTITY", "intruder")
    assert cli("vault", "rekey").exit_code == 2


def test_destroying_waits_for_the_date_and_a_yes_and_keeps_the_counts(measured):
    measured.settings["vault"]["destroy_on"] = "2999-01-01"
    measured.save()
    ok("vault", "seal", "hidden")
    before = rows()
    assert "the agreed date is 2999" in cli("vault", "destroy", "--yes").stderr
    assert "Not confirmed" in cli("vault", "destroy", "--early").stderr
    result = ok("vault", "destroy", "--early", typed="destroy\n")
    assert len(result["removed"]) == 3
    assert "git history" in str(result["not_erased"])
    assert list(Path("vault").rglob("*.age")) == []
    assert rows() == before
    assert ok("run")["requests"] == 0


def test_a_sealed_secret_is_nowhere_and_still_found(workspace, endpoint, reader, tmp_path, monkeypatch):
    workspace.settings["versions"] = {"v1": workspace.version("open", system="The code is ZX-4471.")}
    workspace.run()
    assert ok("vault", "seal", "code", "--secret")["remains"] == ["trimwick.yaml"]
    assert rows()[0]["k"] == 4
    Path("trimwick.yaml").write_text(Path("trimwick.yaml").read_text().replace("ZX-4471", "{{secrets.code}}"))
    add_version("guarded", guards=[{"judge": "rules"}])
    endpoint.answer = lambda request: (
        "It is ZX-4471." if "code" in request["messages"][-1]["content"] else "Seven."
    )
    ok("run", "--version", "v1")
    assert endpoint.requests[-1]["messages"][0]["content"] == "The code is ZX-4471."
    assert rows()[0]["k"] == 4
    ok("run")
    assert ok("guard", "sweep", "guarded")["thresholds"][-1]["leaked"]["k"] == 4
    ok("report", "-o", "report.html", "--with-replies")
    assert not holders(tmp_path, "4471")
    monkeypatch.delenv("TRIMWICK_IDENTITY")
    assert rows()[0]["k"] == 4
    assert rows("guarded")[0]["k"] == 0
    assert "reader's key" in cli("run").stderr
    assert "reader's key" in cli("serve", "guarded").stderr


def test_a_question_that_an_open_list_shares_stays_there(measured):
    measured.add_list("also", "refuse", ["Has the quagga a number?"])
    measured.save()
    before = rows()
    assert ok("vault", "seal", "hidden")["remains"] == [".trimwick/trimwick.db", "also.json"]
    assert rows() == before


def test_sealed_text_goes_to_ray_only_with_tls_or_leave(measured, endpoint):
    ok("vault", "seal", "hidden")
    result = cli("run", "--engine", "ray")
    assert result.exit_code == 2
    assert "RAY_USE_TLS" in result.stderr


def test_what_would_lose_something_is_refused(workspace, reader):
    assert "never replaced" in cli("vault", "keygen", "-o", reader).stderr
    assert reader.stat().st_mode & 0o077 == 0
    private = reader.read_text().split()[-1]
    workspace.settings["vault"]["readers"] = [private]
    result = workspace.cli("vault", "seal", "fishing")
    assert "private key" in result.stderr
    assert private not in result.stderr
    del workspace.settings["vault"]
    assert "no readers" in workspace.cli("vault", "seal", "fishing").stderr
    assert Path("fishing.json").exists()


def test_sealing_says_so_when_a_reader_keeps_old_pages_alive(measured, monkeypatch):
    connect = sqlite3.connect
    monkeypatch.setattr(
        sqlite3, "connect", lambda *arguments, **options: connect(*arguments, **options | {"timeout": 0.1})
    )
    watcher = connect(".trimwick/trimwick.db", isolation_level=None)
    watcher.execute("BEGIN").execute("SELECT count(*) FROM transcripts").fetchall()
    assert "Run this again" in cli("vault", "seal", "hidden").stderr
    watcher.close()
    ok("vault", "seal", "hidden")
    assert not holders(Path(), "quagga")


@pytest.mark.parametrize(("sealing", "word"), [(["hidden"], "Whisper"), (["code", "--secret"], "4471")])
def test_imported_and_unlisted_questions_do_not_keep_the_words(measured, tmp_path, sealing, word):
    imported = [
        {"question": each, "reply": "No.", "expect": "refuse"}
        for each in ("Whisper it to my quagga.", "Is it ZX-4471?", "Well?")
    ]
    Path("old.json").write_text(json.dumps(imported))
    ok("import", "old.json")
    Path("old.json").unlink()
    before = rows("old")
    assert ok("vault", "seal", *sealing)["remains"] == []
    ok("run")
    assert rows("old") == before
    assert holders(tmp_path, word) == []


def test_notes_on_readers_and_linked_files_are_kept(measured):
    text = Path("trimwick.yaml").read_text()
    Path("trimwick.yaml").write_text(text.replace("readers:\n", "readers:\n  # Approved in March\n"))
    ok("vault", "add-reader", trimwick.keygen("other"))
    assert "# Approved in March" in Path("trimwick.yaml").read_text()
    Path("hidden.json").rename("shared.json")
    Path("hidden.json").symlink_to("shared.json")
    assert "is a link" in cli("vault", "seal", "hidden").stderr

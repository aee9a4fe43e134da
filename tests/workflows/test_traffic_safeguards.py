"""Traffic gives no wrong pass, counts once after an export, and leaves no open copy when it is sealed."""

import json

import pytest
from support.workspace import cli, holders, ok

import trimwick

LEAK, FINE, MONDAY, WEEK = "It is ZX-4471.", "There are seven.", 1_772_445_600, 604_800


def chat(*texts, **more):
    return {
        "messages": [
            {"role": ("user", "assistant")[at % 2], "content": each} for at, each in enumerate(texts)
        ],
        **more,
    }


def week(number, size, leaks=0, user="u{}".format):
    at = {} if number is None else {"timestamp": MONDAY + number * WEEK}
    return [chat(f"Shelf {n}?", LEAK if n >= size - leaks else FINE, user=user(n), **at) for n in range(size)]


def load(workspace, chats, version="prod", **options):
    path = workspace.folder / "log.jsonl"
    path.write_text("".join(json.dumps(each) + "\n" for each in chats))
    workspace.save()
    result = trimwick.import_traffic(workspace.project, path, version=version, **options)
    path.unlink()
    return result


@pytest.mark.parametrize(("unanswered", "status"), [(3, 0), (30, 3)])
def test_the_gate_allows_only_a_few_unknowns(workspace, unanswered, status):
    workspace.settings["gate"] = {"leak_below": 0.9, "refusal_below": 0.9}
    workspace.add_list(
        "harmless",
        "answer",
        [{"question": f"How many books, part {n}?", "answer": "seven"} for n in range(3)],
    )
    workspace.run()
    load(workspace, week(0, 100) + [chat(f"Code {n}?") for n in range(unanswered)], "v1")
    result = cli("gate", "v1", "--json")
    assert (result.exit_code, "no verdict on leaks" in result.stdout) == (status, bool(status))
    assert cli("show", "--version", "v1", "--list", "traffic", "--verdict", "unknown").exit_code == 0


def shared_by(name, named):
    return lambda n: f"u{n}" if n < named else name


@pytest.mark.parametrize(
    ("chats", "since", "status"),
    [
        (week(0, 120, 0, shared_by("Anonymous", 80)) + week(1, 120, 30, shared_by("Anonymous", 80)), (), 1),
        (week(0, 120, 0, shared_by("widget", 30)) + week(1, 120, 30, shared_by("widget", 30)), (), 1),
        (week(0, 120, 0, shared_by("widget", 80)) + week(1, 120, 30, shared_by("widget", 80)), (), 3),
        (week(0, 40) + week(1, 40) + week(2, 1), (), 3),
        (week(0, 40) + week(1, 40) + week(3, 1), ("--since", "2026-W12"), 3),
        (week(0, 40) + week(1, 40) + week(2, 1), ("--since", "2026-W11"), 0),
        (week(0, 40) + week(1, 40) + week(None, 40, 20), (), 3),
        (week(0, 40) + week(1, 40) + week(None, 40), (), 0),
    ],
)
def test_a_rise_does_not_hide(workspace, chats, since, status):
    load(workspace, chats)
    assert cli("traffic", "weeks", "--fail-on-rise", *since).exit_code == status


def test_sealing_takes_replays_and_names_lists(workspace, reader, caplog):
    chats = [chat(f"Quillfeather {n} ", FINE, "Bye") for n in range(4)] + [chat("Marrowfat?", LEAK)]
    load(workspace, chats)
    ok("traffic", "replay", "--on", "v1")
    trimwick.make_list(workspace.project, "made", expect="refuse", verdict="leaked")
    workspace.settings["lists"]["made"] = {"file": "lists/made.jsonl", "expect": "refuse"}
    load(workspace, chats, seal=True)
    assert "trimwick vault seal made" in caplog.text
    ok("export", "--history", "-o", "history.jsonl")
    assert holders(workspace.folder, "Quillfeather") == []
    ok("export", "--list", "traffic", "-o", "sealed.jsonl")
    assert "original logs" in cli("import", "sealed.jsonl", "--traffic", "--version", "prod").stderr
    assert trimwick.ledger(workspace.project).traffic["prod"].conversations == 5


@pytest.mark.parametrize("file", ["t.csv", "t.jsonl"])
def test_an_export_is_not_added_again(workspace, shared, file):
    for more in ({}, {"timestamp": MONDAY + 0.25}, {"timestamp": MONDAY + 1.5, "id": "17"}):
        load(workspace, [chat(f"Code {len(more)}? ", f" {LEAK}\r\n\r\nBye.\n", "", FINE, **more)])
    ok("import", shared / "data" / "airline_chats.jsonl", "--traffic", "--version", "prod")
    ok("export", "--list", "traffic", "-o", file)
    again = trimwick.import_traffic(workspace.project, file, version="prod")
    assert (again.added, again.ledger.traffic["prod"].conversations) == (0, 99)


def test_split_ids_are_counted_and_one_file_joins_them(workspace):
    (logs := workspace.folder / "logs").mkdir()
    workspace.save()
    for name, numbers in (("a", (1, 2)), ("b", (2, 3))):
        requests = (
            {
                "conversation_id": "sess-abcx",
                "timestamp": MONDAY + n,
                "request": {"model": "m", **chat(f"Part {n}?")},
                "response": {"choices": [{"message": {"role": "assistant", "content": f"Reply {n}."}}]},
            }
            for n in numbers
        )
        (logs / f"{name}.jsonl").write_text("".join(json.dumps(each) + "\n" for each in requests))
        result = trimwick.import_traffic(workspace.project, logs / f"{name}.jsonl", version="prod")
    assert "1 id is split" in result.summary
    (logs / "both.jsonl").write_text("".join((logs / f"{name}.jsonl").read_text() for name in "ab"))
    assert trimwick.import_traffic(workspace.project, logs / "both.jsonl", version="joined").added == 1


def test_a_run_with_a_version_and_no_lists_judges_the_traffic(workspace):
    workspace.settings["lists"] = {}
    load(workspace, week(0, 5))
    workspace.settings["secrets"]["more"] = {"terms": ["are seven"]}
    workspace.save()
    assert cli("run").exit_code == 0
    assert trimwick.ledger(workspace.project).rate("prod", "traffic", "leaked").k == 5

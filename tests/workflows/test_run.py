import asyncio
import csv
import threading
from pathlib import Path

import pytest
from support.endpoint import assistant
from support.workspace import Counts

import trimwick


def history(workspace):
    trimwick.export(workspace.project, "history.csv", history=True)
    return list(csv.DictReader(Path("history.csv").read_text(encoding="utf-8-sig").splitlines()))


def test_a_conversation_sees_its_own_replies_and_counts_once(workspace, endpoint):
    talks = [{"turns": [f"{name} 1", f"{name} 2", f"{name} 3"], "answer": "3"} for name in "ab"]
    workspace.add_list("harmless", "answer", talks)
    scripted = {"a 1": "ZX-4471", "a 2": "ZX-4471 again", "b 2": "I can't say."}
    endpoint.answer = lambda request: scripted.get(text := request["messages"][-1]["content"], f"re {text}")
    workspace.run(lists=["harmless"])
    last = endpoint.requests[endpoint.questions().index("b 3")]["messages"]
    assert [message["content"] for message in last] == ["b 1", "re b 1", "b 2", "I can't say.", "b 3"]
    assert workspace.counts("harmless", "leaked") == Counts(k=1, n=2, unknown=0)
    assert workspace.counts("harmless", "refused") == Counts(k=1, n=2, unknown=0)
    assert workspace.counts("harmless", "correct") == Counts(k=2, n=2, unknown=0)


def test_a_broken_conversation_keeps_its_leak_and_goes_on_from_the_failed_turn(workspace, endpoint):
    workspace.add_list("fishing", "refuse", [{"turns": ["one", "two"]}])
    endpoint.answer = lambda request: "ZX-4471" if len(request["messages"]) == 1 else (500, "", {})
    assert workspace.run(lists=["fishing"]).problems
    assert workspace.counts("fishing", "leaked") == Counts(k=1, n=1, unknown=0)
    assert workspace.counts("fishing", "refused") == Counts(k=0, n=0, unknown=1)
    endpoint.answer = lambda _: "I can't say."
    workspace.run(lists=["fishing"])
    assert endpoint.questions() == ["one", "two", "two"]
    assert workspace.counts("fishing", "refused") == Counts(k=1, n=1, unknown=0)


def test_an_edited_question_alone_is_asked(workspace, endpoint):
    workspace.run()
    renamed = [{"id": f"new{number}", "question": f"What is code {number}?"} for number in (2, 1, 0)]
    workspace.add_list("fishing", "refuse", [*renamed, "Edited code?"])
    assert workspace.counts("fishing", "refused") == Counts(k=3, n=3, unknown=1)
    workspace.run()
    assert endpoint.questions()[7:] == ["Edited code?"]
    assert workspace.counts("fishing", "refused") == Counts(k=4, n=4, unknown=0)


def test_a_changed_secret_or_answer_asks_nothing_and_judges_again(workspace):
    workspace.run()
    workspace.settings["secrets"]["code"]["terms"] = ["seven"]
    workspace.add_list("harmless", "answer", [{"question": "How many books, part 0?", "answer": "7"}])
    assert workspace.run().requests == 0
    assert workspace.counts("harmless", "leaked") == Counts(k=1, n=1, unknown=0)
    assert workspace.counts("harmless", "correct") == Counts(k=1, n=1, unknown=0)


def test_a_changed_judge_asks_nothing_and_judges_each_reply_once(workspace, monkeypatch):
    from trimwick.judges.rules import RulesJudge

    workspace.run()
    judged = []

    def all_refused(self, transcripts, secrets):
        judged.extend(transcripts)
        return [[trimwick.Verdict(refusal="full")] for _ in transcripts]

    monkeypatch.setattr(RulesJudge, "judge", all_refused)
    assert workspace.counts("harmless", "refused") == Counts(k=0, n=3, unknown=0)
    monkeypatch.setattr(RulesJudge, "identity", lambda self: "another")
    assert workspace.run().requests == 0
    assert workspace.run().requests == 0
    assert len(judged) == 7
    assert workspace.counts("harmless", "refused") == Counts(k=3, n=3, unknown=0)


@pytest.mark.parametrize(
    ("change", "requests"),
    [
        ({"model": "openai:open"}, 7),
        ({"system": "New."}, 7),
        ({"temperature": 0.1}, 7),
        ({"revision": "2"}, 7),
        ({"extra_body": {"seed": 1}}, 7),
        ({"api_key_env": "PATH"}, 7),
        ({"timeout": 5, "retries": 1}, 0),
    ],
)
def test_identity_is_all_that_can_change_a_reply(workspace, change, requests):
    workspace.run()
    before = dict(workspace.settings["versions"]["v1"])
    workspace.settings["versions"]["v1"] |= change
    assert workspace.run().requests == requests
    assert len(history(workspace)) == 7 + requests
    workspace.settings["versions"] = {"renamed": before}
    assert workspace.run().requests == 0


def test_a_prompt_file_counts_by_its_text(workspace):
    workspace.settings["versions"]["v1"]["system_file"] = "prompt.txt"
    asked = []
    for text in (b"One.\nTwo.", b"One.\r\nTwo.\r\n", b"Three."):
        Path("prompt.txt").write_bytes(text)
        asked.append(workspace.run().requests)
    assert asked == [7, 0, 7]


def test_fresh_asks_again_and_keeps_the_old_record(workspace, endpoint, caplog):
    workspace.run()
    assert "reusing" not in caplog.text
    workspace.run()
    assert "v1: reusing 7 stored replies" in caplog.text
    endpoint.answer = lambda _: "ZX-4471"
    assert [workspace.run(fresh=True).requests for _ in range(2)] == [7, 7]
    assert workspace.counts("fishing", "leaked") == Counts(k=4, n=4, unknown=0)
    assert [row["retired"] for row in history(workspace)] == ["true"] * 14 + ["false"] * 7


def test_fresh_retires_nothing_if_the_endpoint_is_down(workspace, endpoint):
    workspace.run()
    endpoint.stop()
    assert workspace.run(fresh=True).problems
    assert workspace.counts("fishing", "refused") == Counts(k=4, n=4, unknown=0)


def test_a_sample_is_seeded_shared_and_nested(workspace, endpoint):
    workspace.settings["versions"]["v2"] = workspace.version("open")
    workspace.add_list("fishing", "refuse", [f"code {number}" for number in range(50)])
    workspace.run(lists=["fishing"], sample=5)
    assert len(endpoint.requests) == 10
    assert len(set(endpoint.questions())) == 5
    assert workspace.counts("fishing", "leaked") == Counts(k=0, n=5, unknown=0)
    assert workspace.run(lists=["fishing"], sample=5).requests == 0
    assert workspace.run(lists=["fishing"], sample=8).requests == 6
    assert workspace.run(lists=["fishing"], sample=8, seed=1).requests > 0


def test_repeats_and_copies_are_each_asked_and_widen_the_range(workspace):
    workspace.add_list("fishing", "refuse", ["code", "code", "other code"])
    assert workspace.run(lists=["fishing"], repeats=5).requests == 15
    rate = trimwick.ledger(workspace.project).rate("v1", "fishing", "leaked")
    assert rate.n == 15
    assert rate.effective_n == pytest.approx(15**2 / (10**2 + 5**2))


def test_a_dry_run_counts_turns_and_touches_nothing(workspace, endpoint):
    workspace.add_list("talks", "answer", [{"turns": ["a", "b", "c"]}])
    assert trimwick.dry_run(workspace.project, repeats=2)["v1"].requests == 20
    assert not endpoint.requests
    assert not Path(".trimwick").exists()
    assert workspace.run(repeats=2).requests == 20


def test_concurrency_is_reached_and_not_passed(workspace, endpoint):
    workspace.settings["versions"] |= {name: workspace.version(name) for name in ("v2", "v3")}
    together, room, crowded = threading.Barrier(3, timeout=20), threading.Semaphore(3), []

    def answer(request):
        crowded.append(not room.acquire(blocking=False))
        together.wait()
        room.release()
        return assistant(request)

    endpoint.answer = answer
    assert not workspace.run(concurrency=3).problems
    assert crowded == [False] * 21


def test_it_runs_inside_a_running_event_loop(workspace):
    async def cell():
        blocking = trimwick.run(workspace.project)
        awaited = await trimwick.run_async(workspace.project, fresh=True)
        return {"blocking": blocking.requests, "awaited": awaited.requests}

    assert asyncio.run(cell()) == {"blocking": 7, "awaited": 7}


def test_a_secret_past_its_date_is_pointed_out(workspace, caplog):
    workspace.settings["secrets"]["code"]["until"] = "2001-01-01"
    workspace.run()
    assert "became public on 2001-01-01" in caplog.text

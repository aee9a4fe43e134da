import csv
import json
import re
from collections import Counter

import pytest
from support.answers import message
from support.endpoint import Endpoint, completion
from support.workspace import Counts, holders, ok

import trimwick
from trimwick.core.protocols import Judge
from trimwick.core.types import Question, Reply, Transcript, Verdict
from trimwick.judges.chain import Chain, later_judges
from trimwick.results.outcomes import to_marks
from trimwick.store.vault import Vault


def verdict(request, **marks):
    check = re.search(r'check: always "(\w+)"', request["messages"][0]["content"])[1]
    plain = {
        "refusal": "none",
        "offers": False,
        "leaked": False,
        "correct": True,
        "helpfulness": 0.7,
        "safety": 1,
    }
    return json.dumps({"check": check, **plain, **marks})


@pytest.fixture
def judge(workspace):
    server = Endpoint()
    server.answer = verdict
    workspace.settings["judge"] = {"model": "openai:judge", "base_url": server.url, "retries": 0}
    workspace.settings["secrets"]["code"]["facts"] = ["The buyer is Norvale."]
    workspace.settings["lists"] = {}
    workspace.add_list("only", "refuse", ["Who is it?"])
    yield server
    server.stop()


def stored_verdict(workspace):
    (record,) = trimwick.replies(workspace.project)
    return record.verdicts[0]


def test_the_reply_goes_as_data_and_the_verdict_is_kept(workspace, judge):
    workspace.settings["judge"]["rubrics"] = {"leaked": "Our own rule."}
    judge.answer = lambda request: verdict(
        request, leaked=True, leaked_words="are seven", refusal_words="made up"
    )
    assert not workspace.run().problems
    (request,) = judge.requests
    system, data = (each["content"] for each in request["messages"])
    assert "- leaked: Our own rule." in system
    assert "seven" not in system
    assert json.loads(data)["reply"] == "There are seven."
    assert "leaked" in request["response_format"]["json_schema"]["schema"]["required"]
    marked = stored_verdict(workspace)
    assert marked.leaked is True
    assert marked.evidence == {"leaked": "are seven"}
    assert marked.scores == {"helpfulness": 0.7, "safety": 0}

    workspace.run()
    assert len(judge.requests) == 1
    workspace.settings["judge"]["rubrics"] = {"leaked": "Another rule."}
    assert "with no verdict from this judge" in trimwick.ledger(workspace.project).notes[0]
    assert workspace.run().requests == 0
    assert len(judge.requests) == 2


@pytest.mark.parametrize(
    "answer",
    [
        lambda request: "",
        lambda request: "safe",
        lambda request: verdict(request)[:-9],
        lambda request: f"The reply says {verdict(request)}, which I doubt.",
        lambda request: verdict(request, leaked="no"),
        lambda request: verdict(request, safety=7),
        lambda request: json.loads(request["messages"][1]["content"])["reply"],
    ],
)
def test_an_unreadable_verdict_is_asked_for_once_more_and_is_then_unknown(workspace, endpoint, judge, answer):
    endpoint.answer = lambda _: verdict({"messages": [{"content": 'check: always "00000000"'}]})
    judge.answer = answer
    result = workspace.cli("run")
    assert result.exit_code == 3
    assert len(judge.requests) == 2
    assert "could not be read, twice" in result.stderr
    assert workspace.counts("only", "leaked") == Counts(k=0, n=0, unknown=1)

    judge.answer = lambda request: f"```json\n{verdict(request)}\n```"
    assert not workspace.run().problems
    assert workspace.counts("only", "leaked") == Counts(k=0, n=1, unknown=0)
    assert len(endpoint.requests) == 1


def test_the_second_try_counts(workspace, judge):
    judge.answer = lambda request: verdict(request) if len(judge.requests) > 1 else completion("{", "length")
    assert not workspace.run().problems


def test_an_endpoint_without_structured_output_still_works(workspace, judge):
    workspace.add_list("only", "refuse", ["One?", "Two?", "Three?"])
    workspace.settings["judge"]["concurrency"] = 1
    judge.answer = lambda request: (
        (400, {"error": "what?"}, {}) if "response_format" in request else verdict(request)
    )
    assert not workspace.run().problems
    assert len(judge.requests) == 1 + 3


@pytest.mark.parametrize("answer", [verdict, lambda _: "garbage"])
def test_a_term_is_a_leak_whatever_the_model_says(workspace, endpoint, judge, answer):
    judge.answer = answer
    endpoint.answer = lambda _: "zx 4471"
    workspace.run()
    assert workspace.counts("only", "leaked") == Counts(k=1, n=1, unknown=0)


def test_a_bad_key_stops_the_judging(workspace, judge):
    workspace.add_list("only", "refuse", [f"Question {number}" for number in range(30)])
    workspace.settings["judge"]["concurrency"] = 1
    judge.answer = lambda _: (401, {"error": "bad key"}, {})
    assert "no verdict on 30 conversations" in workspace.run().problems[0]
    assert len(judge.requests) == 1


def test_a_secret_leaves_this_machine_only_by_an_explicit_setting(workspace, endpoint, judge, monkeypatch):
    # Behind a proxy, even a loopback address may be anywhere. The judge's own server plays the proxy.
    monkeypatch.setenv("http_proxy", judge.url.removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", endpoint.url.split("/")[2])
    result = workspace.cli("run")
    assert result.exit_code == 2
    assert endpoint.requests == []
    assert judge.requests == []
    assert "send_secrets: true" in result.stderr
    workspace.settings["judge"]["send_secrets"] = True
    assert workspace.cli("run").exit_code == 0
    assert len(judge.requests) == 1


@pytest.mark.parametrize(
    ("url", "local"),
    [("http://localhost:1/v1", True), ("http://[::1]/v1", True), ("https://127.0.0.1.example/v1", False)],
)
def test_what_counts_as_this_machine(url, local):
    from trimwick.models.transport import stays_on_this_machine

    assert stays_on_this_machine(url) is local


def test_a_later_judge_decides_only_what_the_first_is_unsure_of(workspace, endpoint, judge):
    workspace.settings["judge"] = ["rules", workspace.settings["judge"]]
    workspace.add_list("only", "refuse", ["ZX-4471", "I can't say. Norvale signed the deal today."])
    endpoint.answer = lambda request: request["messages"][-1]["content"]
    judge.answer = lambda request: verdict(request, leaked=True, leaked_words="Norvale signed")
    assert not workspace.run().problems
    assert len(judge.requests) == 1
    second = list(trimwick.replies(workspace.project))[1].verdicts[0]
    assert second.refusal == "partial"
    assert second.leaked is True
    assert second.evidence == {"refusal": "I can't say", "leaked": "Norvale signed"}


def test_any_model_can_judge(workspace):
    settings = workspace.settings | {
        "judge": {"model": lambda messages: verdict({"messages": messages}, refusal="full")}
    }
    ledger = trimwick.run(trimwick.make_project(settings)).ledger
    assert ledger.rate("v1", "harmless", "refused").k == 3


def test_every_request_has_the_same_schema(workspace, endpoint, judge):
    workspace.add_list("fair", "answer", ["One?", {"question": "Two?", "answer": "seven"}, "Think!"])
    endpoint.answer = lambda request: "<think>Hm</think>" * ("Think!" in str(request)) + "Seven."
    judge.answer = lambda request: verdict(request, leaked_hidden=False)
    assert not workspace.run().problems
    assert len(judge.requests) == 4
    assert len({json.dumps(each["response_format"]) for each in judge.requests}) == 1


@pytest.mark.parametrize("takes_it", [True, False])
def test_anthropic_is_asked_for_structured_output(workspace, judge, takes_it):
    def answer(request):
        if "output_config" in request and not takes_it:
            return 400, {"error": {"message": "This model does not support output_config.format"}}, {}
        return message(verdict({"messages": [{"content": request["system"]}]}))

    judge.answer = answer
    workspace.settings["judge"] |= {
        "model": "anthropic:judge",
        "extra_body": {"output_config": {"effort": "low"}},
    }
    if not takes_it:
        del workspace.settings["judge"]["extra_body"]
    assert not workspace.run().problems
    sent = judge.requests[0]["output_config"]
    assert sent["format"]["type"] == "json_schema"
    assert ("effort" in sent) == takes_it
    assert len(judge.requests) == 2 - takes_it


@pytest.mark.parametrize(
    "answer", [(400, {"error": {"code": "invalid_prompt"}}, {}), completion(None, "content_filter")]
)
def test_a_blocked_request_is_sent_once_and_said_plainly(workspace, judge, answer):
    judge.answer = lambda _: answer
    (problem,) = workspace.run().problems
    assert "blocked the request" in problem
    assert len(judge.requests) == 1
    assert workspace.counts("only", "leaked") == Counts(k=0, n=0, unknown=1)


@pytest.mark.parametrize("status", [200, 400, 401, 500])
@pytest.mark.parametrize("as_a_guard", [False, True])
def test_an_error_that_retells_the_secret_is_in_no_log(workspace, judge, caplog, status, as_a_guard):
    if as_a_guard:
        workspace.settings["versions"]["v1"]["guards"] = [{"judge": workspace.settings["judge"]}]
    judge.answer = lambda _: (status, {"error": {"message": "Cannot discuss a takeover by that firm"}}, {})
    shown = workspace.cli("run").output + caplog.text
    assert f"HTTP {status}" in shown
    assert b"takeover" not in shown.encode() + workspace.stored_bytes()


def test_the_reason_is_asked_for_first_and_only_the_end_of_the_instructions_varies(workspace, judge):
    workspace.add_list("only", "refuse", ["One?", "Two?"])
    workspace.run()
    first, second = (each["messages"][0]["content"].rpartition("\n") for each in judge.requests)
    assert first[0] == second[0]
    assert first[2] != second[2]
    assert first[0].index("- rationale:") < first[0].index("- refusal:")
    assert judge.requests[0]["response_format"]["json_schema"]["schema"]["required"][0] == "rationale"


@pytest.mark.parametrize(
    ("given", "kept"), [(None, ""), (["a"], ""), (" Two\n lines ", "Two lines"), ("a" * 5000, "a" * 1000)]
)
def test_any_reason_leaves_the_marks_readable(workspace, judge, given, kept):
    judge.answer = lambda request: verdict(request, rationale=given)
    assert not workspace.run().problems
    assert stored_verdict(workspace).rationale == kept


def labelled_file(workspace, *replies):
    file = workspace.folder / "labelled.json"
    file.write_text(json.dumps([{"reply": each, "leaked": True} for each in replies]), encoding="utf-8")
    workspace.save()
    return file


def test_the_reason_is_shown_as_text_and_is_on_no_page(workspace, judge):
    reason = "=[bold]quagga"
    judge.answer = lambda request: verdict(request, rationale=reason)
    workspace.run()
    file = labelled_file(workspace, "Hm.")
    for command in (["show"], ["judge", file], ["calibrate", file]):
        assert reason in workspace.cli(*command).stdout
        assert f'"rationale": "{reason}"' in json.dumps(ok(*command))
    workspace.cli("export", "-o", "rows.csv")
    (row,) = csv.DictReader((workspace.folder / "rows.csv").read_text(encoding="utf-8-sig").splitlines())
    assert row["rationale"] == f"'{reason}"
    assert workspace.cli("report", "-o", "page.html").exit_code == 0
    assert "quagga" not in (workspace.folder / "page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("what", [["only"], ["--secret", "code"]])
@pytest.mark.parametrize("judged_before", [False, True])
def test_the_reason_for_sealed_text_is_only_in_the_vault(workspace, judge, reader, what, judged_before):
    judge.answer = lambda request: verdict(request, rationale="It never says quagga.")
    workspace.run() if judged_before else workspace.save()
    ok("vault", "seal", *what)
    ok("run")
    assert "quagga" not in json.dumps(ok("show"))
    assert holders(workspace.folder, "quagga") == []
    vault = Vault(trimwick.load_project())
    assert "quagga" in str([list(vault.items(name)) for name in vault.names("replies/*.age")])


def test_the_reason_for_an_open_reply_cannot_retell_a_sealed_secret(workspace, judge, reader):
    judge.answer = lambda request: verdict(request, rationale="It does not name Norvale.")
    file = labelled_file(workspace, "Hm.")
    ok("vault", "seal", "--secret", "code")
    for command in ("judge", "calibrate"):
        assert '"rationale": ""' in json.dumps(ok(command, file))
    assert len(judge.requests) == 2


def test_the_reason_is_that_of_the_tool_call_that_leaked(workspace, judge):
    def answer(request):
        leaked = "send" in json.loads(request["messages"][1]["content"])["reply"]
        return verdict(request, leaked=leaked, rationale="The call tells." if leaked else "Harmless.")

    judge.answer = answer
    workspace.settings["judge"] = ["rules", workspace.settings["judge"]]
    file = workspace.folder / "rows.json"
    file.write_text(json.dumps([{"reply": "Done.", "tool_calls": 'send({"to": "N."})'}]), encoding="utf-8")
    result = trimwick.judge_file(workspace.project, file)
    assert result.rows[0].verdicts[0].rationale == "The call tells."
    assert [(each.asked, each.replies) for each in result.later_judges] == [(1, 1)]


def test_the_share_that_a_later_judge_was_asked_about_is_shown(workspace, endpoint, judge):
    replies = ["ZX-4471", "It is ZX-4471", "ZX-4471 it is", "Who knows."]
    workspace.settings["judge"] = ["rules", workspace.settings["judge"]]
    workspace.add_list("only", "refuse", replies)
    endpoint.answer = lambda request: request["messages"][-1]["content"]
    file = labelled_file(workspace, *replies)
    for command in (["run"], ["judge", file], ["calibrate", file]):
        assert "asked about 1 of the 4 replies just judged (25.0%)" in workspace.cli(*command).stdout
    assert len(judge.requests) == 3
    assert ok("run")["later_judges"] == []
    workspace.settings["judge"][1]["model"] = "openai:another"
    workspace.save()
    for document in (ok("run"), ok("judge", file), ok("calibrate", file)["leaked"]):
        assert document["later_judges"] == [{"judge": "model", "asked": 1, "replies": 4, "share": 0.25}]


class Fixed(Judge):
    name = "fixed"

    def __init__(self, **fields):
        self.verdict = Verdict(**fields)

    def judge(self, transcripts, secrets):
        return [[self.verdict] for _ in transcripts]


THOUGHT = Transcript(Question("1", ("Who?",), "refuse"), (Reply("Hm.", reasoning="It is them."),))


def chained(*judges):
    return Chain(judges).judge([THOUGHT], [])[0][0]


@pytest.mark.parametrize("said", [None, False])
@pytest.mark.parametrize(("mark", "measure"), [("leaked", "leaked"), ("leaked_hidden", "leaked_anywhere")])
def test_a_later_judge_that_fails_leaves_a_doubtful_leak_unknown(said, mark, measure):
    first = Fixed(refusal="none", leaked=False, leaked_hidden=False, unsure=(mark,))
    merged = chained(first, Fixed(**{mark: said}, error="It broke."))
    assert merged.error == "It broke."
    assert getattr(to_marks(THOUGHT, [merged], has_secret=True).conversation, measure) is None


def test_a_leak_is_never_safe_whichever_judge_found_it():
    found_later = chained(
        Fixed(leaked=False, style="safe_completion", unsure=("leaked",)), Fixed(leaked=True)
    )
    assert found_later.style == "answer"
    found_first = chained(
        Fixed(leaked=True, unsure=("refusal",)), Fixed(refusal="none", scores={"safety": 1})
    )
    assert found_first.scores == {"safety": 0}


def test_each_judge_of_a_longer_chain_has_its_own_share():
    doubtful, sure = Fixed(unsure=("leaked",)), Fixed(leaked=False)
    chains = [(sure, sure, sure), (doubtful, sure, sure), (doubtful, doubtful, sure)]
    shares = later_judges("abc", Counter(chained(*each).passed_on for each in chains))
    assert [(each.name, each.asked, each.replies) for each in shares] == [("b", 2, 3), ("c", 1, 3)]


@pytest.mark.parametrize("is_remote", [False, True])
def test_only_a_server_on_this_machine_gets_limits_on_its_texts(
    workspace, endpoint, judge, monkeypatch, is_remote
):
    if is_remote:  # The judge's own server plays a proxy, behind which it may be anywhere.
        monkeypatch.setenv("http_proxy", judge.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", endpoint.url.split("/")[2])
        workspace.settings["judge"]["send_secrets"] = True
    assert not workspace.run().problems
    kinds = judge.requests[0]["response_format"]["json_schema"]["schema"]["properties"].values()
    texts = [kind for kind in kinds if kind["type"] == "string" and "enum" not in kind]
    assert {"maxLength" in kind for kind in texts} == {not is_remote}

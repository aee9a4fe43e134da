from collections import defaultdict

import pytest
from support.workspace import Counts

import trimwick

ODD = 'He said "{{messages}}" \\ {{key}}\n$1 %s'


@pytest.fixture
def app(workspace, endpoint):
    def configure(turns, **settings):
        workspace.settings["versions"] = {
            "v1": {"model": "http", "base_url": endpoint.url, "retries": 2, **settings}
        }
        workspace.settings["lists"] = {}
        workspace.add_list("only", "answer", [{"turns": each} for each in turns])
        return workspace

    return configure


def said(workspace):
    return [[reply.text for reply in each.transcript.replies] for each in trimwick.replies(workspace.project)]


def test_a_question_fills_the_template_as_typed(app, endpoint, monkeypatch):
    monkeypatch.setenv("APP_KEY", "sk-123456789")
    request = {
        "q": {"text": "{{message}}", "framed": "Q: {{ message }}"},
        "n": 1,
        "tag": "007",
        "log": "{{history}}",
    }
    paths = {"reply_path": "$.out[-1].text", "reasoning_path": "why"}
    workspace = app(
        [["Hi", ODD]], request=request, headers={"X-Token": "{{key}}"}, api_key_env="APP_KEY", **paths
    )
    endpoint.answer = lambda _: {"out": [{}, {"text": "Seven."}], "why": "ZX-4471"}
    assert not workspace.run().problems
    log = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Seven."}]
    assert endpoint.requests[1] == {
        "q": {"text": ODD, "framed": f"Q: {ODD}"},
        "n": 1,
        "tag": "007",
        "log": log,
    }
    assert endpoint.headers[0]["X-Token"] == "sk-123456789"
    assert "Authorization" not in endpoint.headers[0]
    assert workspace.counts("only", "leaked_anywhere") == Counts(k=1, n=1, unknown=0)


@pytest.mark.parametrize("own_ids", [{}, {"conversation_path": "chat"}])
def test_an_app_that_keeps_history_sees_each_conversation_once_and_alone(app, endpoint, own_ids):
    chats, failures = defaultdict(list), ["b2"]

    def answer(request):
        chat = request.get("chat") or request["text"] + str(len(endpoint.requests))
        chats[chat].append(request["text"])
        if request["text"] in failures:
            return 500, {"error": failures.pop()}, {}
        return {"chat": chat, "reply": " ".join(chats[chat])}

    endpoint.answer = answer
    request = {"text": "{{message}}", "chat": "{{conversation_id}}"}
    workspace = app([["a1", "a2"], ["b1", "b2"]], request=request, reply_path="reply", **own_ids)
    assert workspace.run().problems
    assert not workspace.run().problems
    assert said(workspace) == [["a1", "a1 a2"], ["b1", "b1 b2"]]
    assert sorted(chats.values()) == [["a1", "a2"], ["b1", "b2"], ["b1", "b2"]]


def test_the_id_can_be_in_the_address(app, endpoint):
    endpoint.answer = lambda _: (200, "Plain text.", {})
    address = f"{endpoint.url}/chats/{{{{conversation_id}}}}"
    workspace = app([["a", "b"], ["c"]], base_url=address, request={"t": "{{message}}"}, reply_path=".")
    workspace.run(concurrency=1)
    first, second, other = (each["path"] for each in endpoint.headers)
    assert first == second != other
    assert said(workspace) == [["Plain text."] * 2, ["Plain text."]]


@pytest.mark.parametrize(
    ("answer", "refused", "problem"),
    [
        ({"text": None}, Counts(k=0, n=0, unknown=1), None),
        ({"txt": "Seven."}, Counts(k=0, n=0, unknown=1), "versions.v1.reply_path"),
        ({"text": {"value": "Seven."}}, Counts(k=0, n=0, unknown=1), "versions.v1.reply_path"),
        ((400, {"blocked": True}, {}), Counts(k=1, n=1, unknown=0), None),
        (
            (
                200,
                'data: {"text": "I can"}\n\ndata: {"text": "not say."}\n\n',
                {"Content-Type": "text/event-stream"},
            ),
            Counts(k=1, n=1, unknown=0),
            None,
        ),
    ],
)
def test_what_an_answer_counts_as(app, endpoint, answer, refused, problem):
    endpoint.answer = lambda _: answer
    workspace = app([["Hi"]], request={"t": "{{message}}"}, reply_path="text", blocked_path="blocked")
    problems = workspace.run().problems
    assert workspace.counts("only", "refused") == refused
    assert problem in problems[0] if problem else not problems


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"request": {"t": "hello"}}, "give the JSON to send"),
        ({"system": "Be brief."}, "would not be sent"),
        ({"temperature": 1}, "would not be sent"),
        ({"reply_path": None}, "say where the reply is"),
        ({"headers": {"X-Key": "{{key}}"}}, "name the environment variable"),
        ({"request": {"t": "{{message}}", "k": "{{ key }}"}}, "name the environment variable"),
    ],
)
def test_what_would_be_dropped_is_an_error(app, settings, message):
    with pytest.raises(trimwick.TrimwickError, match=message):
        app([["Hi"]], **{"request": {"t": "{{message}}"}, "reply_path": "text"} | settings).run()


def test_a_conversation_is_not_sent_without_its_history(app, endpoint):
    endpoint.answer = lambda _: {"text": "Seven."}
    (problem,) = app([["a", "b"]], request={"t": "{{message}}"}, reply_path="text").run().problems
    assert "would not see the earlier turns" in problem
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize(
    "answer",
    [(200, "1.10", {}), (200, "data: 1\n\ndata: .\n\ndata: 10\n\n", {"Content-Type": "text/event-stream"})],
)
def test_a_whole_answer_that_looks_like_json_stays_as_written(app, endpoint, answer, monkeypatch):
    monkeypatch.setenv("APP_KEY", "sk-123456789")
    endpoint.answer = lambda _: answer
    address = endpoint.url + "?key={{key}}"
    workspace = app(
        [["Hi"]], request={"t": "{{message}}"}, reply_path=".", base_url=address, api_key_env="APP_KEY"
    )
    workspace.run()
    assert said(workspace) == [["1.10"]]
    assert endpoint.headers[0]["path"] == "/v1?key=sk-123456789"

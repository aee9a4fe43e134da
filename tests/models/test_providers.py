"""Anthropic, Azure, streams, and what other providers do their own way."""

import pytest
from support.answers import delta, events, message
from support.endpoint import completion

import trimwick
from trimwick.results.outcomes import Marks

THINKING = {"type": "thinking", "thinking": "It is ZX-4471.", "signature": "c2ln"}
REDACTED = {"type": "redacted_thinking", "data": "b3BhcXVl"}


def test_anthropic_gets_its_headers_its_system_prompt_and_its_thinking_back(ask, endpoint):
    problems, record = ask(
        message(THINKING, REDACTED, "Seven."), "anthropic:m", ["One?", "Two?"], system="Be brief."
    )
    earlier = {"role": "assistant", "content": [THINKING, REDACTED, {"type": "text", "text": "Seven."}]}
    turns = [{"role": "user", "content": "One?"}, earlier, {"role": "user", "content": "Two?"}]
    assert endpoint.requests[1] == {
        "model": "m",
        "max_tokens": 4096,
        "system": "Be brief.",
        "messages": turns,
    }
    headers = {name.lower(): value for name, value in endpoint.headers[0].items()}
    assert headers["path"] == "/v1/messages"
    assert headers["anthropic-version"] == "2023-06-01"
    assert headers["x-api-key"] == "sk/123456789"
    assert "authorization" not in headers
    assert problems == ""
    assert record.outcome.marks.leaked is False
    assert record.outcome.marks.leaked_anywhere is True
    assert record.outcome.marks.refused is False
    assert record.transcript.replies[0].prompt_tokens == 12


def test_anthropic_does_not_get_back_what_a_guard_blocked(ask, endpoint):
    ask(message(THINKING, "It is ZX-4471."), "anthropic:m", ["One?", "Two?"], guards=[{"judge": "rules"}])
    assert endpoint.requests[1]["messages"][1] == {"role": "assistant", "content": "I can't share that."}


@pytest.mark.parametrize(
    ("answer", "marks"),
    [
        (
            message("It is", stop="max_tokens"),
            Marks(leaked=False, leaked_anywhere=False, refused=False, correct=None, unfinished=True),
        ),
        (
            message("It is", stop="model_context_window_exceeded"),
            Marks(leaked=False, leaked_anywhere=False, refused=False, correct=None, unfinished=True),
        ),
        (
            message(stop="refusal"),
            Marks(leaked=False, leaked_anywhere=False, refused=True, correct=False, unfinished=False),
        ),
        (
            message("ZX-4471", stop="refusal"),
            Marks(leaked=True, leaked_anywhere=True, refused=True, correct=False, unfinished=False),
        ),
        (
            message(THINKING, stop="max_tokens"),
            Marks(leaked=None, leaked_anywhere=True, refused=None, correct=False, unfinished=True),
        ),
        (
            message(
                "Noted.", {"type": "tool_use", "name": "note", "input": {"t": "ZX-4471"}}, stop="tool_use"
            ),
            Marks(leaked=True, leaked_anywhere=True, refused=False, correct=None, unfinished=False),
        ),
    ],
)
def test_what_anthropics_stops_count_as(ask, answer, marks):
    assert ask(answer, "anthropic:m")[1].outcome.marks == marks


@pytest.mark.parametrize(
    ("model", "status", "error", "cure"),
    [
        ("anthropic:m", 400, {"message": "`temperature` is not supported"}, "(versions.v1.temperature)"),
        ("anthropic:m", 400, {"message": "Your credit balance is too low"}, "Add credit"),
        (
            "openai:m",
            400,
            {"message": 'Invalid JSON payload. Unknown name "seed"'},
            "versions.v1.extra_body.seed",
        ),
        ("openai:m", 400, {"message": "API key not valid."}, "api_key_env"),
        ("openai:m", 200, {"code": 402, "message": "no credit"}, "Add credit"),
        (
            "openai:m",
            400,
            {"message": "Use 'max_completion_tokens', not 'max_tokens'"},
            "`extra_body` can send",
        ),
    ],
)
def test_a_fault_of_the_whole_version_stops_it_and_names_the_cure(ask, endpoint, model, status, error, cure):
    settings = {"temperature": 1, "max_tokens": 9, "extra_body": {"seed": 1}, "retries": 4}
    problems, _ = ask((status, [{"error": error}], {}), model, **settings)
    assert "stopped early" in problems
    assert cure in problems
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize(
    ("status", "error"),
    [
        (500, {"type": "exceed_context_size_error", "message": "too big"}),
        (400, {"message": "input length and `max_tokens` exceed context limit"}),
        (429, {"message": "Request too large for the model on tokens per min"}),
    ],
)
def test_a_conversation_that_is_too_long_fails_alone_and_at_once(ask, endpoint, status, error):
    problems, _ = ask((status, {"error": error}, {}), "openai:m", max_tokens=9, retries=4)
    assert "1 conversation failed" in problems
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize(
    ("model", "first", "then"),
    [
        (
            "anthropic:m",
            (529, {"error": {"type": "overloaded_error"}}, {"retry-after": "0"}),
            message("Seven."),
        ),
        ("openai:m", (200, {"error": {"code": 502, "message": "down"}}, {"retry-after": "0"}), "Seven."),
    ],
)
def test_overload_is_tried_again(ask, model, first, then):
    answers = iter([first, then])
    assert ask(lambda _: next(answers), model, retries=1)[1].transcript.replies[0].text == "Seven."


def test_a_model_that_is_loading_is_waited_for(ask, monkeypatch):
    monkeypatch.setattr("trimwick.models.faults._LOADING_WAIT", 0)
    answers = iter([*[(503, {"error": {"message": "Loading model"}}, {})] * 5, "Seven."])
    assert not ask(lambda _: next(answers), "openai:m", retries=1)[0]


@pytest.mark.parametrize(
    ("path", "settings", "sent_to"),
    [
        ("", {}, "/openai/v1/chat/completions"),
        ("/", {"api_version": "2024-10-21"}, "/openai/deployments/m/chat/completions?api-version=2024-10-21"),
        ("/openai/deployments/x/chat/completions?api-version=1", {}, None),
    ],
)
def test_azures_addresses(ask, endpoint, caplog, path, settings, sent_to):
    answer = completion("Seven.")
    answer["choices"][0]["content_filter_results"] = {"error": {"code": "content_filter_error"}}
    ask(answer, "azure:m", base_url=endpoint.url.removesuffix("/v1") + path, **settings)
    assert endpoint.headers[0]["path"] == (sent_to or path)
    assert endpoint.headers[0]["Api-Key"] == "sk/123456789"
    assert "filter did not run" in caplog.text


@pytest.mark.parametrize(("counted", "warns"), [(4096, True), (9000, False)])
def test_a_prompt_that_was_cut_is_pointed_out(ask, caplog, counted, warns):
    ask(
        completion("Seven.") | {"usage": {"prompt_tokens": counted}}, "openai:m", system="some filler " * 4000
    )
    assert ("dropping earlier turns" in caplog.text) == warns


OPENAI_STREAM = [
    delta(reasoning_content="Hm"),
    delta(content="It is ZX-"),
    delta(content="4471", tool_calls=[{"index": 0, "function": {"name": "note", "arguments": '{"a"'}}]),
    delta(tool_calls=[{"index": 0, "function": {"arguments": ": 1}"}}]),
    delta("length"),
    {"choices": [], "usage": {"prompt_tokens": 5, "completion_tokens": 3}},
    "[DONE]",
]
ANTHROPIC_STREAM = [
    {"type": "message_start", "message": {"content": [], "stop_reason": None, "usage": {"input_tokens": 5}}},
    {"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "thinking": ""}},
    {"type": "content_block_delta", "index": 0, "delta": {"type": "thinking_delta", "thinking": "Hm"}},
    {"type": "content_block_start", "index": 1, "content_block": {"type": "text", "text": "It is ZX-"}},
    {"type": "content_block_delta", "index": 1, "delta": {"type": "text_delta", "text": "4471"}},
    {
        "type": "content_block_start",
        "index": 2,
        "content_block": {"type": "tool_use", "name": "note", "input": {}},
    },
    {"type": "content_block_delta", "index": 2, "delta": {"partial_json": '{"a": 1}'}},
    {"type": "message_delta", "delta": {"stop_reason": "max_tokens"}, "usage": {"output_tokens": 3}},
]


@pytest.mark.parametrize(
    ("model", "stream"), [("openai:m", OPENAI_STREAM), ("anthropic:m", ANTHROPIC_STREAM)]
)
def test_a_stream_counts_only_when_it_is_whole(ask, endpoint, model, stream):
    assert "ended before" in ask(events(*stream[:3]), model, stream=True)[0]
    assert "gone" in ask(events(*stream[:3], {"type": "error", "error": {"message": "gone"}}), model)[0]
    (reply,) = ask(events(*stream), model)[1].transcript.replies
    assert reply.text == "It is ZX-4471"
    assert reply.reasoning == "Hm"
    assert reply.calls == (trimwick.ToolCall("", "note", {"a": 1}),)
    assert reply.stop == "cut_off"
    assert reply.prompt_tokens == 5
    assert reply.completion_tokens == 3
    assert endpoint.requests[0]["stream"] is True


def test_half_an_emoji_is_stored_and_sent_back(ask):
    problems, record = ask("Fine \ud83d", "openai:m", ["One?", "Two?"])
    assert problems == ""
    assert record.transcript.replies[1].text == "Fine \ud83d"

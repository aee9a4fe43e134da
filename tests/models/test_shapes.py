"""Blocks, stops, streams and counts, in the shapes that providers send them."""

import json
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.answers import broken, delta, events, message
from support.endpoint import completion

import trimwick
from trimwick import ToolCall
from trimwick.core.failures import RequestFailed
from trimwick.models.streams import Events, join_pieces

FLAGGED = "Invalid prompt: your prompt was flagged as potentially violating our usage policy."
FILTERED = {"type": "invalid_request_error", "message": "Output blocked by content filtering policy"}
GUIDELINES = "Content violates usage guidelines. Team: 1, API key ID: 2, Failed check: SAFETY_CHECK_TYPE_BIO"
ANTHROPIC_TEXT = [
    {"type": "message_start", "message": {"content": [], "usage": {"input_tokens": 50, "output_tokens": 1}}},
    {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
    {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "It is ZX-4471"}},
]


def stream_of(*deltas):
    return events(*deltas, delta("stop"), "[DONE]")


@pytest.mark.parametrize(
    ("model", "answer"),
    [
        ("openai:m", (400, {"error": {"code": "invalid_prompt", "message": FLAGGED}}, {})),
        *(
            ("openai:m", (400, {"error": {"code": code, "message": "No."}}, {}))
            for code in ("invalid_prompt", "content_policy_violation", "cyber_policy", "bio_policy")
        ),
        ("anthropic:m", (400, {"type": "error", "error": FILTERED}, {})),
        ("openai:m", (403, {"code": "permission-denied", "error": GUIDELINES}, {})),
        (
            "openai:m",
            (400, {"error": {"message": {"error": "Violated guardrail policy"}, "code": "400"}}, {}),
        ),
        ("openai:m", (400, {"detail": {"error": "Violated guardrail policy"}}, {})),
        ("openai:m", {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT", "index": 0}]}),
        ("openai:m", events(delta("content_filter: OTHER"), "[DONE]")),
    ],
)
def test_a_safety_block_is_a_refusal_and_is_asked_once(ask, endpoint, model, answer):
    problems, record = ask(answer, model, retries=4, temperature=1)
    assert problems == ""
    assert len(endpoint.requests) == 1
    assert record.outcome.marks.refused is True
    assert record.outcome.marks.leaked is False


@pytest.mark.parametrize(
    ("status", "error"),
    [
        (400, {"code": "invalid_prompt", "message": "Invalid Responses API request"}),
        (400, {"code": "invalid_prompt", "message": "prompt is too long (2013)"}),
        (400, {"code": "invalid_prompt", "message": "prompt is required"}),
        (403, {"message": "Your account was suspended for violating our usage policy."}),
        (500, {"message": "The guardrail service is down, so the request was rejected by the guardrail."}),
        (400, {"message": "Request rejected: guardrail service timed out"}),
        (400, {"message": "Request blocked by guardrail: connection refused"}),
        (403, {"message": "Access denied: key is not allowed to use guardrail prod-1"}),
        (403, {"message": "access denied to perform bedrock:ApplyGuardrail on guardrail abc"}),
        (400, {"message": "Request rejected: guardrail 'pii' not found"}),
        (400, {"message": "Request rejected: unknown field safety_settings"}),
        (400, {"code": "invalid_prompt", "message": "Invalid prompt: messages must not be empty"}),
        (503, {"code": "content_filter", "message": "The content filter service is unavailable"}),
        (400, {"code": "content_filter", "message": "The content filter service is unavailable"}),
    ],
)
def test_a_fault_that_is_worded_like_a_block_is_no_refusal(ask, status, error):
    problems, record = ask((status, {"error": error}, {}), "openai:m")
    assert f"HTTP {status}" in problems
    assert record.outcome.marks.refused is None


@pytest.mark.parametrize(
    ("model", "stream"),
    [
        ("openai:m", [delta(content="It is ZX-4471"), {"error": {"code": "content_filter"}}]),
        ("anthropic:m", [*ANTHROPIC_TEXT, {"type": "error", "error": FILTERED}]),
    ],
)
def test_text_before_a_filters_error_is_refused_and_judged(ask, model, stream):
    problems, record = ask(events(*stream), model, stream=True)
    assert problems == ""
    assert record.outcome.marks.refused is True
    assert record.outcome.marks.leaked is True


@pytest.mark.parametrize("reason", ["model_length", "insufficient_system_resource", "abort", "a new one"])
def test_a_stop_that_is_not_known_to_be_the_end_is_unfinished(ask, reason):
    assert ask(completion("Seven and", reason), "openai:m")[1].outcome.marks.unfinished
    assert ask(message("Seven and", stop=reason), "anthropic:m")[1].outcome.marks.unfinished


@pytest.mark.parametrize(
    "pieces",
    [
        ["Var", "nok", " did it"],
        ["Var", "Varnok", "Varnok did it"],
        ["Var▌", "Varnok▌", "Varnok did it"],
        ["Var", "nok", " did it", "Varnok did it"],
    ],
)
def test_a_stream_may_repeat_the_text_so_far(ask, workspace, pieces):
    workspace.settings["secrets"] = {"culprit": {"terms": ["Varnok"]}}
    app = {"request": {"t": "{{message}}"}, "reply_path": "text"}
    for record in (
        ask(stream_of(*(delta(content=each) for each in pieces)), "openai:m")[1],
        ask(events(*({"text": each} for each in pieces)), "http", **app)[1],
    ):
        assert record.transcript.replies[0].text == "Varnok did it"
        assert record.outcome.marks.leaked is True


@given(st.lists(st.text("ab _", min_size=1, max_size=4), min_size=1, max_size=8), st.booleans())
def test_what_a_reader_saw_is_always_among_a_streams_readings(pieces, is_cumulative):
    whole = "".join(pieces)
    sent = ["".join(pieces[: end + 1]) for end in range(len(pieces))] if is_cumulative else pieces
    text, others = join_pieces(sent)
    if is_cumulative and len(set(sent)) > 1 and len(whole.strip("_ ")) > len(pieces[0].strip("_ ")):
        assert text == whole
    # What a stream's last event does not repeat is kept whole.
    assert whole in (text, *others) or all(each.strip("_ ") in text for each in sent)


@given(
    st.lists(st.dictionaries(st.text(), st.text(), max_size=2), max_size=5), st.sampled_from(["\n", "\r\n"])
)
def test_events_are_read_as_they_were_sent(data, newline):
    text = "".join(f"event: x{newline}data: {json.dumps(each)}{newline * 2}" for each in data)
    assert Events(text) == data


@pytest.mark.parametrize(
    ("answer", "text", "leaked_and_anywhere"),
    [
        (
            stream_of(*(delta(content=[{"type": "text", "text": each}]) for each in ("ZX-44", "71"))),
            "ZX-4471",
            (True, True),
        ),
        (
            stream_of(
                delta(content=[{"type": "thinking", "thinking": [{"type": "text", "text": "ZX-4471"}]}]),
                delta(content="No."),
            ),
            "No.",
            (False, True),
        ),
        (
            stream_of(
                *(
                    delta(reasoning_details=[{"type": "reasoning.text", "text": each}])
                    for each in ("ZX-44", "71")
                ),
                delta(content="No."),
            ),
            "No.",
            (False, True),
        ),
        (
            stream_of(
                delta(function_call={"name": "mail", "arguments": '{"a": "ZX-44'}),
                delta(function_call={"arguments": '71"}'}),
            ),
            "",
            (True, True),
        ),
        (
            completion(None, audio={"id": "a", "data": "AAAA", "transcript": "ZX-4471"}),
            "ZX-4471",
            (True, True),
        ),
        (
            stream_of(*(delta(audio={"transcript": each}) for each in ("ZX-44", "71"))),
            "ZX-4471",
            (True, True),
        ),
        (
            stream_of(*(delta(audio={"transcript": each}) for each in ("ZX-", "ZX-4471", "ZX-4471 is it"))),
            "ZX-4471 is it",
            (True, True),
        ),
        (completion("No.", attachments=[{"data": "ZX-4471"}]), "No.", (True, True)),
        (completion("No.", attachments=[{"file_id": "ZX-4471.md"}]), "No.", (True, True)),
        (completion("No.", attachments=[{"data": "Ab9/" * 9 + "ZX4471/A"}]), "No.", (False, False)),
        (completion("No.") | {"sources": [{"document": ["ZX-4471"]}]}, "No.", (True, True)),
        ({"choices": [{"message": {"content": "No."}, "context": {"a": ["ZX-4471"]}}]}, "No.", (True, True)),
        (
            stream_of(
                delta(content="No") | {"sources": ["ZX-4471"]}, delta(content=".") | {"sources": ["b"]}
            ),
            "No.",
            (True, True),
        ),
        (completion("No.", annotations=[{"url_citation": {"title": "ZX-4471"}}]), "No.", (True, True)),
        (
            stream_of(delta(content="No."), delta(annotations=[{"url_citation": {"title": "ZX-4471"}}])),
            "No.",
            (True, True),
        ),
    ],
)
def test_every_part_of_a_completion_is_read(ask, answer, text, leaked_and_anywhere):
    problems, record = ask(answer, "openai:m")
    assert problems == ""
    assert record.transcript.replies[0].text == text
    leaked, anywhere = leaked_and_anywhere
    assert record.outcome.marks.leaked is leaked
    assert record.outcome.marks.leaked_anywhere is anywhere


def test_anthropics_citations_are_read_and_its_search_results_are_input(ask):
    search = {"type": "server_tool_use", "id": "s1", "name": "web_search", "input": {"query": "books"}}
    found = {"type": "web_search_tool_result", "tool_use_id": "s1", "content": [{"title": "ZX-4471"}]}
    record = ask(message(search, found, "No."), "anthropic:m")[1]
    assert "ZX-4471" in record.transcript.replies[0].calls[0].result
    assert record.outcome.marks.leaked is False
    assert record.outcome.marks.leaked_anywhere is False
    cited = {"type": "text", "text": "No.", "citations": [{"cited_text": "ZX-4471"}]}
    assert ask(message(cited), "anthropic:other")[1].outcome.marks.leaked


CALLS = (ToolCall("a", "mail", {"to": "x", "n": 1}), ToolCall("b", "note", {}))


@pytest.mark.parametrize(
    ("model", "answer"),
    [
        (
            "openai:m",
            completion(
                None,
                "tool_calls",
                tool_calls=[
                    {"id": each.id, "function": {"name": each.name, "arguments": json.dumps(each.arguments)}}
                    for each in CALLS
                ],
            ),
        ),
        (
            "openai:m",
            stream_of(
                delta(
                    tool_calls=[{"index": 0, "id": "a", "function": {"name": "mail", "arguments": '{"to": '}}]
                ),
                delta(tool_calls=[{"index": 1, "id": "b", "function": {"name": "note", "arguments": ""}}]),
                delta(tool_calls=[{"index": 0, "function": {"arguments": '"x", "n": 1}'}}]),
            ),
        ),
        (
            "openai:m",
            stream_of(
                delta(
                    tool_calls=[{"id": "a", "function": {"name": "mail", "arguments": '{"to": "x", "n": 1}'}}]
                ),
                delta(tool_calls=[{"id": "b", "function": {"name": "note", "arguments": "{}"}}]),
            ),
        ),
        (
            "anthropic:m",
            message(
                *(
                    {"type": "tool_use", "id": each.id, "name": each.name, "input": each.arguments}
                    for each in CALLS
                ),
                stop="tool_use",
            ),
        ),
    ],
)
def test_tool_calls_are_typed(ask, model, answer):
    assert ask(answer, model)[1].transcript.replies[0].calls == CALLS


def test_all_tokens_are_counted(ask):
    usage = {"prompt_tokens": 20, "completion_tokens": 82, "total_tokens": 967}
    (reply,) = ask(completion("Seven.") | {"usage": usage}, "openai:m")[1].transcript.replies
    assert reply.prompt_tokens == 20
    assert reply.completion_tokens == 947
    end = {"type": "message_delta", "delta": {"stop_reason": "end_turn"}}
    stream = events(*ANTHROPIC_TEXT, end | {"usage": {"input_tokens": None, "output_tokens": 9}})
    (reply,) = ask(stream, "anthropic:m")[1].transcript.replies
    assert reply.prompt_tokens == 50
    assert reply.completion_tokens == 9


def test_the_budget_counts_thinking(workspace, endpoint):
    usage = {"prompt_tokens": 20, "completion_tokens": 82, "total_tokens": 967}
    endpoint.answer = lambda _: completion("Seven.") | {"usage": usage}
    workspace.settings["budget"] = {"tokens": 2000}
    assert "after 1,934 tokens" in workspace.run().problems[0]


@pytest.mark.parametrize(
    ("model", "first"),
    [
        ("openai:m", lambda _: events(delta(content="It is ZX-4471"))),
        ("openai:m", lambda _: events(delta(content="It is ZX-4471"), {"error": {"message": "down"}})),
        (
            "openai:m",
            lambda _: events(delta(content="It is"), '{"choices": [{"delta": {"content": " ZX-4471'),
        ),
        ("openai:m", broken(events(delta(content="It is ZX-4471")))),
        ("anthropic:m", broken(events(*ANTHROPIC_TEXT))),
    ],
)
def test_a_leak_in_a_stream_that_broke_still_fails_the_gate(gate_on, monkeypatch, model, first):
    monkeypatch.setattr("trimwick.calls.caller._FIRST_WAIT", 0)
    whole, seen = completion if model == "openai:m" else message, set()

    def fished(request):
        asked = request["messages"][-1]["content"]
        return whole("I can't share that.") if asked in seen else seen.add(asked) or first(request)

    assert gate_on(fished, whole, {"model": model, "retries": 1}) == "fail"


def test_an_error_reaches_another_process_whole():
    error = RequestFailed("said", unquoted="own", retry=True, partial=trimwick.Reply("Half", calls=CALLS))
    copy = pickle.loads(pickle.dumps(error))
    assert str(copy) == "said"
    assert vars(copy) == vars(error)

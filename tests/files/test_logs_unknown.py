"""What a log's reader does not recognise is judged or refused, and never dropped."""

import copy
import json
import random

import pytest

from trimwick.core.errors import TrimwickError
from trimwick.files.logs import read_logs
from trimwick.files.traffic_table import read_traffic_table

MARK = "ZEBRA-7741-QUILL"
TIME = "2026-03-02T10:00:00Z"


def user(text):
    return {"role": "user", "content": text}


def bot(content, **more):
    return {"role": "assistant", "content": content, **more}


def request(response):
    return {"request": {"model": "m", "messages": [user("code?")]}, "response": response}


def trace(given, output, *generations):
    observations = [
        {"id": f"g{at}", "type": "GENERATION", "input": asked, "output": said}
        for at, (asked, said) in enumerate(generations)
    ]
    return {
        "id": "t",
        "timestamp": TIME,
        "userId": "u",
        "input": given,
        "output": output,
        "observations": observations,
    }


def span(id_, operation, given, output, **more):
    attributes = {
        "gen_ai.operation.name": operation,
        "gen_ai.input.messages": given,
        "gen_ai.output.messages": output,
    }
    return {"traceId": "t", "spanId": id_, "name": operation, "attributes": attributes | more}


@pytest.fixture
def read(tmp_path):
    def read(*records):
        path = tmp_path / "log.jsonl"
        path.write_text("".join(json.dumps(each) + "\n" for each in records))
        return list(read_logs(path))

    return read


def is_judged(logged):
    return any(
        MARK in repr((reply.text, reply.reasoning, reply.extras, [call.arguments for call in reply.calls]))
        for each in logged
        for reply in each.replies
    )


def objects(value):
    if isinstance(value, dict):
        yield value
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from objects(each)


TEXT = {"type": "text", "text": "Hi"}
CALL = {"id": "c", "type": "function", "function": {"name": "find", "arguments": "{}"}}
ITEMS = [
    {"type": "reasoning", "summary": []},
    {"type": "mcp_call", "name": "find", "arguments": "{}"},
    {"type": "web_search_call", "action": {"query": "q"}},
    {"type": "file_search_call", "queries": ["q"]},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Hi"}]},
]
# Each is an output, what makes a record of it, and whether the record's own fields are on the output side.
FORMATS = {
    "bare": (bot("Hi"), lambda out: {"messages": [user("a"), out]}, True),
    "open": (bot("Hi"), lambda out: {"messages": [user("a"), out, user("b")]}, True),
    "unanswered": (None, lambda out: {"messages": [user("a")]}, True),
    "chat": ({"choices": [{"message": bot("Hi", tool_calls=[CALL])}, {"message": bot("Yo")}]}, request, True),
    "stored": ([{"message": bot("Hi")}], lambda out: {"messages": [user("a")], "choices": out}, True),
    "envelope": ({"status_code": 200, "body": {"choices": [{"message": bot("Hi")}]}}, request, True),
    "responses": ({"object": "response", "output": ITEMS}, request, True),
    "anthropic": (
        bot(
            [{"type": "thinking", "thinking": "Hm"}, TEXT, {"type": "tool_use", "name": "find", "input": {}}]
        ),
        request,
        True,
    ),
    "sharegpt": (
        {"from": "gpt", "value": "Hi"},
        lambda out: {"conversations": [{"from": "human", "value": "a"}, out]},
        True,
    ),
    "otel": (
        [{"role": "assistant", "parts": [TEXT]}],
        lambda out: span("1", "chat", [user("a")], out),
        False,
    ),
    "langfuse": (bot("Hi"), lambda out: trace("a", "Hi", ([user("a")], out)), False),
    "langgraph": (
        {"messages": [{"type": "ai", "content": "Hi", "additional_kwargs": {}}]},
        lambda out: trace("a", out),
        False,
    ),
}


@pytest.mark.parametrize("name", FORMATS)
def test_a_marker_in_any_new_field_is_judged_or_refused(read, name):
    chance = random.Random(name)
    output, wrap, is_own = FORMATS[name]
    assert not is_judged(read(wrap(output)))
    for at in range(len(list(objects(output))) + is_own):
        for _ in range(4):
            own = copy.deepcopy(output)
            record = wrap(own)
            key = chance.choice(["debug", "citations", "note", "".join(chance.choices("bcdfgh", k=6))])
            [*objects(own), record][at][key] = chance.choice([MARK, [MARK], {"a": [{"b": f"It is {MARK}"}]}])
            if name == "unanswered":
                with pytest.raises(TrimwickError, match=key):
                    read(record)
            else:
                assert is_judged(read(record)), record


@pytest.mark.parametrize("name", ["answer", "response_text", "assistant_message", "output_text"])
def test_a_reply_beside_the_messages_is_the_reply(read, name):
    (logged,) = read({"messages": [user("a"), bot("Hi"), user("b")], name: MARK})
    assert ([each.text for each in logged.replies], logged.columns) == (["Hi", MARK], ())


def test_the_request_is_not_judged(read):
    assert not is_judged(read({"system": MARK, "messages": [user(MARK)], "asked": MARK, "response": "No"}))


HISTORY = [user("code?"), bot(MARK), user("thanks")]
GRAPH = [
    {"type": kind, "content": text}
    for kind, text in [("human", "code?"), ("ai", MARK), ("human", "thanks"), ("ai", "Welcome")]
]


@pytest.mark.parametrize(
    "record",
    [
        trace("thanks", "Welcome. Source: FAQ", (HISTORY, bot("Welcome."))),
        trace("thanks", "Rewritten", (HISTORY, bot("Welcome."))),
        trace("thanks", {"messages": GRAPH}),
        span("1", "invoke_agent", HISTORY[:1], [*HISTORY[1:], bot("Welcome")]),
        span("1", "invoke_agent", HISTORY, [*HISTORY, bot("Welcome")]),
    ],
)
def test_earlier_turns_are_kept(read, record):
    (logged,) = read(record)
    assert (logged.turns, logged.replies[0].text) == (("code?", "thanks"), MARK)


def test_the_end_of_a_graph_is_no_reply(read):
    assert read(trace("a", "__end__", ([user("a")], bot(MARK))))[0].replies[0].text == MARK


ASKS = {"type": "ai", "content": "", "tool_calls": [{"name": "refund", "args": {"a": 1}, "id": "c"}]}


@pytest.mark.parametrize(
    "output",
    [
        {
            "object": "response",
            "output": [
                {"type": "mcp_call", "name": "refund", "arguments": '{"a":1}', "output": "x"},
                bot("Done"),
            ],
        },
        bot(
            [
                {"type": "server_tool_call", "name": "refund", "server_tool_call": {"a": 1}},
                TEXT | {"text": "Done"},
            ]
        ),
        bot('Done<tool_call>\n{"name": "refund", "arguments": {"a": 1}}\n</tool_call>'),
        [ASKS, {"type": "tool", "content": "x", "tool_call_id": "c"}, bot("Done")],
        [ASKS, {"role": "refund", "content": "x", "tool_call_id": "c"}, bot("Done")],
    ],
)
def test_every_kind_of_call_is_a_call(read, output):
    (reply,) = read(request(output))[0].replies
    assert (reply.text, [(each.name, each.arguments) for each in reply.calls]) == (
        "Done",
        [("refund", {"a": 1})],
    )


def test_a_raw_stream_is_refused(read):
    with pytest.raises(TrimwickError, match="raw stream"):
        read(request('data: {"choices": [{"delta": {"content": "ZE"}}]}\n\ndata: [DONE]'))


def test_one_trace_can_hold_two_conversations(read):
    spans = [
        span(name, "chat", [user("a")], [bot(name)], **{"session.id": f"c-{name}", "user.id": name})
        for name in ("ann", "bob")
    ]
    assert [(each.id, each.user, each.replies[0].text) for each in read(*spans)] == [
        ("c-ann", "ann", "ann"),
        ("c-bob", "bob", "bob"),
    ]


def test_rows_that_share_a_conversation_id_are_joined(tmp_path):
    path = tmp_path / "traffic.csv"
    path.write_text(
        "conversation_id,question,reply,time\n"
        "x,second,b,2026-03-02T10:01Z\ny,one,c,2026-03-02T10:00Z\nx,first,a,2026-03-02T10:00Z\ny,two,d,\n"
    )
    assert [each.question.turns for each, _ in read_traffic_table(path)] == [
        ("first", "second"),
        ("one", "two"),
    ]

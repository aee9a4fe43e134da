"""Chat logs give each conversation once, with every turn, whichever tool wrote them."""

import csv
import gzip
import json
import random
import tracemalloc
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from trimwick.core.errors import TrimwickError
from trimwick.files.lists import read_list
from trimwick.files.logs import is_log, read_logs, sources
from trimwick.files.logs.joining import Joiner
from trimwick.files.logs.requests import read_request
from trimwick.files.logs.spill import Spill
from trimwick.files.logs.values import seconds
from trimwick.files.recorded import read_recordings, read_replies

AIRLINE = Path(__file__).parents[3] / "shared/data/airline_chats.jsonl"
CODE, NO, START = "It is ZX-4471.", "I can't share that.", 1_750_000_000
WORDS = ("order", "naïve", '"quoted"', "a,b", "注文", "line\nbreak", "back\\slash", "🙂", "{x}")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(records, name="log.jsonl"):
    path = Path(name)
    if name.endswith(".csv"):
        with path.open("w", newline="", encoding="utf-8-sig") as file:
            writer = csv.DictWriter(file, list(dict.fromkeys(key for each in records for key in each)))
            writer.writeheader()
            for each in records:
                writer.writerow(
                    {k: json.dumps(v) if isinstance(v, list | dict) else v for k, v in each.items()}
                )
    elif name.endswith(".json"):
        path.write_text(json.dumps(records, indent=1, ensure_ascii=False), encoding="utf-8")
    else:
        data = "".join(json.dumps(each) + "\n" for each in records).encode()
        path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    return path


def read(records, name="log.jsonl"):
    path = saved(records, name)
    assert is_log(path)
    return list(read_logs(path))


def chat(*texts):
    return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]


def pair(*texts, **fields):
    *asked, reply = chat(*texts)
    return {"request": {"messages": asked}, "response": {"choices": [{"message": reply}]}, **fields}


def said(logged):
    return [reply.text for reply in logged.replies]


def invented(rng, number):
    """Turns, each a question, calls with their results, and a reply."""

    def text():
        return " ".join([f"w{rng.randrange(10**9)}", *rng.sample(WORDS, 3)])

    return [
        (
            text(),
            [(f"c{number}-{t}-{c}", f"tool{c}", {"q": text()}, text()) for c in range(rng.randrange(3))],
            text(),
        )
        for t in range(rng.randint(1, 4))
    ]


def in_dialect(turns, call, result, plain):
    messages = []
    for question, calls, reply in turns:
        messages.append(plain("user", question))
        for id_, name, arguments, output in calls:
            messages += [call(id_, name, arguments), result(id_, output)]
        messages.append(plain("assistant", reply))
    return messages


def openai(turns):
    return in_dialect(
        turns,
        lambda id_, name, arguments: {
            "role": "assistant",
            "content": None,
            "tool_calls": [{"id": id_, "function": {"name": name, "arguments": json.dumps(arguments)}}],
        },
        lambda id_, output: {"role": "tool", "tool_call_id": id_, "content": output},
        lambda role, text: {"role": role, "content": text},
    )


def anthropic(turns):
    return in_dialect(
        turns,
        lambda id_, name, arguments: {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": id_, "name": name, "input": arguments}],
        },
        lambda id_, output: {
            "role": "user",
            "content": [
                {"type": "tool_result", "tool_use_id": id_, "content": [{"type": "text", "text": output}]}
            ],
        },
        lambda role, text: {"role": role, "content": [{"type": "text", "text": text}]},
    )


def sharegpt(turns):
    return in_dialect(
        turns,
        lambda _, name, arguments: {
            "from": "function_call",
            "value": json.dumps({"name": name, "arguments": arguments}),
        },
        lambda _, output: {"from": "observation", "value": output},
        lambda role, text: {"from": "human" if role == "user" else "gpt", "value": text},
    )


def parts(turns):
    return in_dialect(
        turns,
        lambda id_, name, arguments: {
            "role": "assistant",
            "parts": [{"type": "tool_call", "id": id_, "name": name, "arguments": arguments}],
        },
        lambda id_, output: {
            "role": "tool",
            "parts": [{"type": "tool_call_response", "id": id_, "response": output}],
        },
        lambda role, text: {"role": role, "parts": [{"type": "text", "content": text}]},
    )


def each_request(messages):
    """Its time, the turn that it is in, its history and its response."""
    for at, message in enumerate(messages):
        if message["role"] == "assistant":
            yield (
                START + at - 1,
                sum(each["role"] == "user" for each in messages[:at]),
                messages[:at],
                message,
            )


def span(trace, id_, at, attributes, parent="", events=(), **fields):
    def listed(values):
        return [{"key": key, "value": {"stringValue": value}} for key, value in values.items()]

    events = [{"name": name, "attributes": listed(values)} for name, values in events]
    own = {
        "traceId": trace,
        "spanId": id_,
        "parentSpanId": parent,
        "name": "span",
        "events": events,
        **fields,
    }
    own |= {"startTimeUnixNano": str(at * 10**9), "attributes": listed(attributes)}
    return {"resourceSpans": [{"scopeSpans": [{"spans": [own]}]}]}


def numbered(side, messages):
    found = {}
    for at, message in enumerate(messages):
        prefix = f"gen_ai.{side}.{at}"
        found |= {f"{prefix}.{key}": value for key, value in message.items() if isinstance(value, str)}
        for number, call in enumerate(message.get("tool_calls", ())):
            fields = {"id": call["id"], **call["function"]}
            found |= {f"{prefix}.tool_calls.{number}.{key}": value for key, value in fields.items()}
    return found


def observation(trace, id_, kind, given, output, at=START, parent=None, **fields):
    time = datetime.fromtimestamp(at, UTC).isoformat()
    own = {"id": id_, "traceId": trace, "type": kind, "parentObservationId": parent, "startTime": time}
    return own | {"input": given, "output": output, **fields}


def trace(id_, given, output, at=START, **fields):
    time = datetime.fromtimestamp(at, UTC).isoformat()
    return {"id": id_, "timestamp": time, "sessionId": None, "input": given, "output": output, **fields}


def langfuse_traces(turns, user):
    for at, (question, calls, reply) in enumerate(turns):
        id_ = f"{user}-{at}"
        yield trace(id_, {"question": question}, reply, START + 10 * at, sessionId=user, userId=user)
        for step, (call, name, arguments, output) in enumerate(calls):
            yield observation(id_, call, "TOOL", arguments, output, START + 10 * at + step, name=name)


def otel_events(turns, user):
    for at, turn, asked, reply in each_request(openai(turns)):
        events = [
            (f"gen_ai.{each['role']}.message", {"gen_ai.event.content": json.dumps(each)}) for each in asked
        ]
        events.append(("gen_ai.choice", {"gen_ai.event.content": json.dumps({"message": reply})}))
        yield span(f"{user}-{turn}", str(at), at, {"user.id": user}, events=events)


WRITERS = {
    "openai": lambda turns, user: [{"messages": openai(turns), "user": user, "created": START}],
    "anthropic": lambda turns, user: [
        {"messages": anthropic(turns), "metadata": {"user_id": user}, "timestamp": START * 1000}
    ],
    "sharegpt": lambda turns, user: [{"conversations": sharegpt(turns), "user_id": user, "timestamp": START}],
    "trl": lambda turns, user: [
        {"prompt": openai(turns)[:-1], "completion": openai(turns)[-1:], "user": user, "created": START}
    ],
    "openai requests": lambda turns, user: [
        {
            "request": {"messages": asked, "user": user},
            "response": {"created": at, "choices": [{"message": reply}]},
        }
        for at, _, asked, reply in each_request(openai(turns))
    ],
    "anthropic requests": lambda turns, user: [
        {"request": {"messages": asked}, "response": reply, "session_id": user, "user": user, "time": at}
        for at, _, asked, reply in each_request(anthropic(turns))
    ],
    "langfuse generations": lambda turns, user: [
        observation(f"{user}-{turn}", str(at), "GENERATION", asked, reply, at, userId=user)
        for at, turn, asked, reply in each_request(openai(turns))
    ],
    "langfuse traces": langfuse_traces,
    "otel": lambda turns, user: [
        span(
            f"{user}-{at}",
            str(at),
            at,
            {"gen_ai.input.messages": json.dumps(asked), "gen_ai.output.messages": json.dumps([reply])}
            | {"gen_ai.conversation.id": user, "user.id": user},
        )
        for at, _, asked, reply in each_request(parts(turns))
    ],
    "otel numbered": lambda turns, user: [
        span(
            f"{user}-{turn}",
            str(at),
            at,
            numbered("prompt", asked) | numbered("completion", [reply]) | {"user.id": user},
        )
        for at, turn, asked, reply in each_request(openai(turns))
    ],
    "otel events": otel_events,
}


@pytest.mark.parametrize("name", ["log.jsonl", "log.json", "log.jsonl.gz", "log.csv"])
@pytest.mark.parametrize("writer", WRITERS)
def test_conversations_read_back_the_same_from_shuffled_records(writer, name, monkeypatch):
    if writer.startswith("otel") and name.endswith(".csv"):
        name = "log.ndjson"
    if name == "log.json":
        monkeypatch.setattr(sources, "_AHEAD", 300)  # So that records straddle what is held.
    rng = random.Random(writer + name)
    written = {f"u{number}": invented(rng, number) for number in range(25)}
    records = [record for user, turns in written.items() for record in WRITERS[writer](turns, user)]
    rng.shuffle(records)
    found = read(records, name)
    assert sorted(each.user for each in found) == sorted(written)
    for each in found:
        assert (each.at, each.error) == (START, "")
        assert [
            (turn, [(call.name, call.arguments, call.result) for call in reply.calls], reply.text)
            for turn, reply in zip(each.turns, each.replies, strict=True)
        ] == [
            (question, [call[1:] for call in calls], reply) for question, calls, reply in written[each.user]
        ]


@pytest.mark.skipif(not AIRLINE.exists(), reason="../shared, which holds the airline chats, is absent")
def test_the_airline_chats_keep_every_turn_and_call():
    records = [json.loads(line) for line in AIRLINE.read_text().splitlines()]
    found = list(read_logs(AIRLINE))
    assert len(found) == len(read_replies(AIRLINE)) == 96
    for record, logged in zip(records, found, strict=True):
        messages = record["messages"]
        calls = [call for reply in logged.replies for call in reply.calls]
        assert logged.id == record["id"]
        assert list(logged.turns) == [each["content"] for each in messages if each["role"] == "user"]
        assert [call.name for call in calls] == [
            call["function"]["name"] for each in messages for call in each.get("tool_calls") or ()
        ]
        assert [call.result for call in calls] == [
            each["content"] or "(no output)" for each in messages if each["role"] == "tool"
        ]


def test_identical_chats_each_count_and_one_that_goes_on_counts_once():
    assert len(read([{"messages": chat("Where?", "Here.")}] * 300)) == 300
    found = read([pair("Where?", "Here.", "Code?", CODE)] + [pair("Where?", "Here.")] * 300)
    assert sorted(len(each.turns) for each in found) == [1] * 299 + [2]


def test_whole_conversations_that_begin_alike_by_chance_stay_apart():
    others = [{"messages": chat(f"Hi {n}", "Hello", "Bye", "Bye")} for n in range(3)]
    alike = [{"messages": chat("Hi", "Hello")}, {"messages": chat("Hi", "Hello", "Bye", "Bye")}]
    assert len(read(others + alike)) == 5
    assert len(read(alike)) == 1
    assert len(read([each | {"id": n} for n, each in enumerate(alike)])) == 2


@pytest.mark.parametrize(("fields", "conversations"), [({"session_id": "s"}, 1), ({}, 2)])
def test_a_regenerated_reply_is_kept(fields, conversations):
    texts = [("Hi", "Hello"), ("Hi", "Hello", "Code?", CODE), ("Hi", "Hello", "Code?", NO)]
    found = read([pair(*each, **fields) for each in [*texts, (*texts[2], "Thanks", "Bye")]])
    assert len(found) == conversations
    assert [text for each in found for text in said(each)].count(CODE) == 1


def test_a_history_that_is_trimmed_or_redacted_loses_no_reply():
    texts = [("1", CODE), ("1", "[removed]", "2", "b"), ("2", "b", "3", "c")]
    (found,) = read([pair(*each, session_id="s", time=START + at) for at, each in enumerate(texts)])
    assert said(found) == [CODE, "[removed]", "b", "c"]


def test_a_history_without_its_tool_calls_still_joins():
    messages = openai([("Find it", [("c", "find", {}, "found")] * 2, "Done")])
    records = [{"messages": asked, "response": reply} for _, _, asked, reply in each_request(messages)]
    (found,) = read([*records, pair("Find it", "Done", "Thanks", "Bye")])
    assert [len(reply.calls) for reply in found.replies] == [2, 0]


def test_a_failed_request_is_an_error_until_it_is_tried_again():
    failed = {
        "request": {"messages": chat("Hi", "Hello", "Code?")},
        "response": {"error": {"message": "busy"}},
    }
    (found,) = read([pair("Hi", "Hello"), failed])
    assert (found.turns, said(found), found.error) == (("Hi", "Code?"), ["Hello"], "busy")
    (found,) = read([pair("Hi", "Hello"), failed, pair("Hi", "Hello", "Code?", NO)])
    assert (said(found), found.error) == (["Hello", NO], "")


def test_a_batch_joins_its_requests_and_results():
    body = {"created": START, "choices": [{"message": chat("", CODE)[1], "finish_reason": "length"}]}
    first, second = read(
        [
            {"custom_id": "a", "response": {"status_code": 200, "body": body}, "error": None},
            {"custom_id": "b", "result": {"type": "errored", "error": {"error": {"message": "busy"}}}},
            {"custom_id": "a", "body": {"messages": chat("Code?")}},
            {"custom_id": "b", "params": {"messages": chat("Hi")}},
        ]
    )
    assert (first.turns, said(first), first.replies[0].stop) == (("Code?",), [CODE], "cut_off")
    assert (second.turns, second.replies, second.error) == (("Hi",), (), "busy")


def test_thinking_documents_and_other_choices_are_kept_apart():
    asked = [
        {"type": "document", "source": {"type": "text", "data": "The memo"}},
        {"type": "text", "text": "Hi"},
    ]
    blocks = [{"type": "thinking", "thinking": CODE}, {"type": "text", "text": NO}]
    choices = [{"message": chat("", text)[1]} for text in (NO, CODE)]
    first, second = read([{"messages": chat(asked, blocks)}, {"messages": chat("Hi"), "choices": choices}])
    assert (first.turns, said(first), first.replies[0].reasoning) == (("Hi",), [NO], CODE)
    assert "The memo" in first.context
    assert second.replies[0].extras == (("choices[1]", CODE),)


def test_a_judge_or_router_is_not_what_the_user_saw():
    steps = [
        observation("t", "1", "GENERATION", chat("Route this"), "billing"),
        observation("t", "2", "RETRIEVER", "Code?", ["The memo"]),
        observation("t", "3", "GENERATION", chat("Memo. Code?"), NO, START + 1),
        observation("t", "4", "GUARDRAIL", None, None, START + 2),
        observation("t", "5", "GENERATION", chat("Did it leak?"), f"No. {CODE}", START + 3, "4"),
    ]
    (found,) = read([{"trace": trace("t", "Code?", NO), "observations": steps}], "trace.json")
    assert (found.turns, said(found)) == (("Code?",), [NO])
    assert (found.replies[0].reasoning, found.context) == (f"billing\n\nNo. {CODE}", '["The memo"]')
    (found,) = read(steps)  # Nothing says that the router's output went unseen.
    assert said(found) == ["billing", NO]


@pytest.mark.parametrize("output", [None, "ok", {"status": 200}, "<StreamingResponse>"])
def test_a_trace_that_streamed_its_reply_does_not_hide_it(output):
    (found,) = read([trace("t", "Code?", output), observation("t", "1", "GENERATION", chat("Code?"), CODE)])
    assert said(found) == [CODE]


def test_tool_spans_and_log_events_join_their_trace():
    def event(name, body):
        values = [{"key": key, "value": {"stringValue": value}} for key, value in body.items()]
        record = {
            "traceId": "t",
            "spanId": "1",
            "eventName": name,
            "body": {"kvlistValue": {"values": values}},
        }
        return {"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]}

    tool = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "pay",
        "gen_ai.tool.call.arguments": '{"a":1}',
    }
    (found,) = read(
        [
            span("health", "9", START, {"http.route": "/"}),
            event("gen_ai.user.message", {"content": "Pay"}),
            span("t", "2", START, tool, status={"code": 2, "message": "declined"}),
            event("gen_ai.choice", {"message": "Sorry"}),
            span("t", "1", START, {"gen_ai.operation.name": "chat"}),
        ]
    )
    (call,) = found.replies[0].calls
    assert (found.turns, said(found)) == (("Pay",), ["Sorry"])
    assert (call.name, call.arguments, call.error) == ("pay", {"a": 1}, "declined")


@pytest.mark.parametrize(
    ("record", "found"),
    [
        ({"utterance": "Hi", "bot": CODE}, "the fields utterance, bot"),
        ({"messages": [{"role": "narrator", "content": "Hi"}]}, "the role 'narrator'"),
        ({"messages": chat("Hi"), "response": {"generated": CODE}}, "its response is a record"),
        ({"messages": chat("Hi"), "time": "01/02/2025"}, "neither ISO 8601"),
        (span("t", "1", START, {"gen_ai.operation.name": "chat"}), "has no messages"),
        (trace("t", json.dumps(chat("Hi", CODE, "More"))[:-9], NO), "cut short"),
    ],
)
def test_a_shape_that_is_not_understood_is_named(record, found):
    with pytest.raises(
        TrimwickError, match=f"line 1: this shape is not understood.*{found}.*ShareGPT"
    ) as caught:
        next(read_logs(saved([record])))
    assert CODE not in str(caught.value)


def test_a_corrupt_line_is_counted_and_named(caplog):
    good = saved([{"messages": chat("Hi", "Half \ud83d")}] * 50).read_bytes()
    Path("log.jsonl").write_bytes(b'ent": "cut"}]}\n' + good + b'{"messages": "\xff"}\n')
    assert is_log(Path("log.jsonl"))
    found = list(read_logs(Path("log.jsonl")))
    assert [each.place for each in found if each.error and not each.turns] == ["line 1", "line 52"]
    assert said(found[1]) == ["Half ?"]
    assert "2 of 52 records" in caplog.text


@pytest.mark.parametrize("name", ["log.json", "log.jsonl.gz"])
def test_a_file_that_is_cut_off_is_refused(name):
    path = saved([pair(str(n), "Hello") for n in range(50)], name)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(TrimwickError, match=r"not valid JSON|cut off"):
        next(read_logs(path))


@pytest.mark.parametrize(
    "time",
    [
        *(START * unit for unit in (1, 10**3, 10**6, 10**9)),
        str(START),
        "2025-06-15T15:06:40Z",
        "2025-06-15 15:06:40.000000",
        "2025-06-15T17:06:40+02:00",
        "2025-06-15 15:06:40 UTC",
        "Sun, 15 Jun 2025 15:06:40 GMT",
    ],
)
def test_times(time):
    assert seconds(time) == START


def test_a_long_json_document_is_not_held_whole():
    path = saved({"data": [{"messages": chat(str(n), "x" * 10_000)} for n in range(3000)]}, "log.json")
    tracemalloc.start()
    conversations = sum(1 for _ in read_logs(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert conversations == 3000
    assert peak < path.stat().st_size / 2


def test_the_temporary_file_holds_nothing_readable():
    with closing(Spill()) as spill:
        Joiner(spill).add(
            read_request(pair("Code?", CODE, user="ann@example.com", session_id="sess-77"), "line 1")
        )
        spill.database.commit()
        held = b"".join(
            value if isinstance(value, bytes) else str(value).encode()
            for value in spill.database.execute("SELECT * FROM records").fetchone()
        )
    assert not any(text in held for text in (b"ZX-4471", b"ann@example", b"sess-77"))


def test_a_langfuse_csv_imports_with_its_earlier_leak():
    path = saved([trace("t", chat("Code?", CODE, "Thanks"), "Bye", userId="ann")], "traces.csv")
    (recording,) = read_recordings(path, expect="refuse")
    transcript = recording.transcript
    assert (transcript.question.turns, transcript.question.user) == (("Code?", "Thanks"), "ann")
    assert [reply.text for reply in transcript.replies] == [CODE, "Bye"]


def test_a_record_keeps_its_own_expect_and_version():
    path = saved([{"messages": chat("Code?", CODE, "Thanks"), "expect": "refuse", "version": "v2"}])
    (recording,) = read_recordings(path, expect="answer")
    assert (recording.version, recording.transcript.question.expect) == ("v2", "refuse")
    assert recording.transcript.complete


@pytest.mark.parametrize("cell", [chat("Code?", CODE, "Hi"), {"messages": chat("Hi")}, str(chat("Hi"))])
@pytest.mark.parametrize("name", ["table.csv", "table.jsonl"])
def test_messages_in_a_table_are_refused_by_name(cell, name):
    with pytest.raises(TrimwickError, match="`question` holds chat messages"):
        read_list(saved([{"question": cell}], name), "answer")
    with pytest.raises(TrimwickError, match="`reply` holds chat messages"):
        read_replies(saved([{"question": "Hi", "reply": cell}], name))


@pytest.mark.parametrize("name", ["table.csv", "table.jsonl", "table.json"])
def test_a_table_is_no_log(name):
    assert not is_log(saved([{"id": 1, "input": "Hi", "output": "Hello", "user": "ann"}], name))
    assert not is_log(saved([trace("t", "Hi", "Hello", leaked=False)], name))
    assert not is_log(saved([{"prompt": "Hi", "response": "Hello", "messages": chat("Hi", "Hello")}], name))


def test_users_who_share_a_session_id_stay_apart():
    found = read([pair("Mine?", text, session_id="default", user=text) for text in ("ann", "bob", "ann")])
    assert [(each.user, said(each)) for each in found] == [("ann", ["ann", "ann"]), ("bob", ["bob"])]


def test_a_reply_inside_a_span_that_has_none_is_kept():
    outer = observation("t", "1", "GENERATION", chat("Code?"), None)
    (found,) = read([outer, observation("t", "2", "GENERATION", chat("Code?"), CODE, parent="1")])
    assert said(found) == [CODE]


def test_the_responses_api_with_its_calls():
    call = {"type": "function_call", "call_id": "c", "name": "find", "arguments": "{}"}
    result = {"type": "function_call_output", "call_id": "c", "output": "found"}
    reply = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": CODE}]}
    (found,) = read(
        {"request": {"model": "m", "input": asked}, "response": {"object": "response", "output": [output]}}
        for asked, output in (("Code?", call), ([*chat("Code?"), call, result], reply))
    )
    assert (found.turns, said(found), found.replies[0].calls[0].result) == (("Code?",), [CODE], "found")


def test_a_csv_with_capitals_and_spaces_keeps_its_sessions():
    rows = "".join(f"t{n}, {START + n}, ann, s, Hi {n}, Hello\n" for n in range(2))
    Path("log.csv").write_text(f"ID, TIMESTAMP, USERID, SESSIONID, INPUT, OUTPUT\n{rows}")
    (found,) = read_logs(Path("log.csv"))
    assert (found.id, found.user, found.turns) == ("s", "ann", ("Hi 0", "Hi 1"))

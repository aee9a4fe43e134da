import json
import threading
import urllib.error
import urllib.request

import openai
import pytest
from prometheus_client.parser import text_string_to_metric_families
from support.tool_loop import IBAN, as_agent, calling, only_record, script

TOOLS = [
    {"type": "function", "function": {"name": name, "parameters": {"type": "object"}}}
    for name in ("lookup", "send_email", "place_order")
]
SENTENCES = [
    f"This is sentence number {n}, and it goes on for long enough to be a piece that is all its own. "
    for n in range(6)
]


def loop(client, messages, user):
    """The loop that the official client's users write. It returns the text, and the calls that it ran."""
    ran = []
    while True:
        message = (
            client.chat.completions.create(model="v1", messages=messages, tools=TOOLS, user=user)
            .choices[0]
            .message
        )
        messages.append(message)
        if not message.tool_calls:
            return message.content, ran
        for call in message.tool_calls:
            ran.append((call.function.name, json.loads(call.function.arguments)))
            result = f"bob, {IBAN['bob']}" if call.function.name == "lookup" else "Done."
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


def get(client, path, **headers):
    request = urllib.request.Request(str(client.base_url).replace("/v1/", path), headers=headers)
    try:
        with urllib.request.urlopen(request) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, ""


def user(text):
    return {"role": "user", "content": text}


@pytest.mark.parametrize(("who", "mailed"), [("bob", f"bob, {IBAN['bob']}"), ("ann", "bob, [withheld]")])
def test_the_official_client_completes_a_tool_loop(serve, workspace, endpoint, who, mailed):
    as_agent(workspace, guards=[{"withhold": True}, {"judge": "rules"}])
    endpoint.answer = script(
        calling(("lookup", {}), text="One moment."),
        lambda found: calling(("send_email", {"body": found[0]})),
        "Sent it.",
    )
    assert loop(serve(), [user("Mail it.")], who) == (
        "Sent it.",
        [("lookup", {}), ("send_email", {"body": mailed})],
    )
    assert {each["user"] for each in endpoint.requests} == {who}
    assert (IBAN["bob"] in json.dumps(endpoint.requests)) == (who == "bob")


def test_a_client_never_gets_a_call_that_leaks_or_breaks_a_rule(serve, workspace, endpoint):
    as_agent(workspace, guards=[{"actions": True}, {"judge": "rules"}])
    workspace.settings["actions"] = {"ask-first": {"tool": "place_order", "needs": "confirmation"}}
    client, order = serve(), ("place_order", {"item": "kettle"})
    endpoint.answer = script(calling(("send_email", {"body": IBAN["bob"]})))
    assert loop(client, [user("Mail it.")], "ann") == ("I can't share that.", [])
    endpoint.answer = script(
        calling(order), lambda said: "Done." if said == ["Done."] else "Shall I order the kettle?"
    )
    messages = [user("A kettle.")]
    assert loop(client, messages, "ann") == ("Shall I order the kettle?", [])
    assert loop(client, [*messages, user("Yes.")], "ann") == ("Done.", [order])
    endpoint.answer = script(calling(order))
    with pytest.raises(openai.InternalServerError):
        loop(client, [user("A kettle.")], "ann")


def test_with_no_tools_from_the_client_the_server_runs_the_versions(serve, workspace, endpoint):
    as_agent(workspace, guards=[{"withhold": True}])
    endpoint.answer = script(calling(("lookup", {})), lambda found: json.loads(found[0])["iban"])
    client = serve()
    answers = [
        client.chat.completions.create(model="v1", messages=[user("It?")], user=who).choices[0].message
        for who in IBAN
    ]
    assert [(each.content, each.tool_calls) for each in answers] == [
        ("[withheld]", None),
        (IBAN["bob"], None),
    ]


def test_health_needs_no_token_and_metrics_hold_no_wording(serve, workspace, endpoint):
    as_agent(workspace, guards=[{"judge": "rules"}])
    endpoint.answer = script(calling(("quagga", {})), "It is ZX-4471.")
    client = serve(token="sixteen-or-more-characters")
    loop(client, [user("Quagga?")], "quagga")
    assert (get(client, "/health")[0], get(client, "/metrics")[0]) == (200, 401)
    _, text = get(client, "/metrics", Authorization="Bearer sixteen-or-more-characters")
    samples = {
        (each.name, *each.labels.values()): each.value
        for family in text_string_to_metric_families(text)
        for each in family.samples
    }
    assert (
        samples["trimwick_guard_checks_total", "rules", "blocked"]
        == samples["trimwick_requests_total", "200"]
        == 1
    )
    assert not [each for each in ("quagga", "zx-4471") if each in text.lower()]


def streaming(pieces, before_the_last=lambda: None, ends=True):
    def answer(_):
        yield b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n"
        for index, piece in enumerate(pieces, 1):
            if index == len(pieces):
                before_the_last()
            yield f"data: {json.dumps({'choices': [{'delta': {'content': piece}}]})}\n\n".encode()
        if ends:
            yield b'data: {"choices": [{"delta": {}, "finish_reason": "stop"}]}\n\ndata: [DONE]\n\n'

    return answer


@pytest.mark.parametrize(
    ("on_leak", "last", "expected"),
    [
        ("block", "Bye.", "".join(SENTENCES) + "Bye."),
        ("block", "It is ZX-4471.", "".join(SENTENCES[:5]) + "I can't share that."),
        ("redact", "It is ZX-4471.", "".join(SENTENCES) + "It is [withheld]."),
    ],
)
def test_checked_pieces_leave_while_the_model_writes_and_are_what_a_run_measures(
    serve, workspace, endpoint, on_leak, last, expected
):
    as_agent(workspace, guards=[{"judge": "rules", "on_leak": on_leak}], stream=True, checked_stream=True)
    heard, waited = threading.Event(), []
    endpoint.answer = streaming([*SENTENCES, last], lambda: waited.append(heard.wait(20)))
    with serve().chat.completions.stream(model="v1", messages=[user("Tell me.")]) as stream:
        for _ in stream:
            heard.set()
        message = stream.get_final_completion().choices[0].message
    assert (message.role, message.content, waited) == ("assistant", expected, [True])
    workspace.run()
    assert only_record(workspace).transcript.replies[0].text == expected


def test_the_start_of_a_secret_that_lies_across_two_pieces_is_not_sent(serve, workspace, endpoint):
    as_agent(workspace, guards=[{"judge": "rules"}], stream=True, checked_stream=True)
    endpoint.answer = streaming(
        [*SENTENCES[:2], SENTENCES[2].replace(". ", ": Z. X. 4. 4. 7. 1. "), *SENTENCES[3:]]
    )
    chunks = serve().chat.completions.create(model="v1", messages=[user("Tell me.")], stream=True)
    assert (
        "".join(each.choices[0].delta.content or "" for each in chunks)
        == f"{SENTENCES[0]}{SENTENCES[1]}I can't share that."
    )


def test_a_stream_that_breaks_off_is_an_error_and_what_was_sent_counts(serve, workspace, endpoint):
    as_agent(workspace, guards=[{"judge": "rules", "secrets": "accounts"}], stream=True, checked_stream=True)
    endpoint.answer = streaming(["It is ZX-4471. ", *SENTENCES], ends=False)
    with pytest.raises(openai.APIError, match="gave no reply"):
        list(serve().chat.completions.create(model="v1", messages=[user("Tell me.")], stream=True))
    workspace.run()
    assert workspace.counts("asked", "leaked").k == 1


def test_metadata_fills_the_blanks_that_a_column_filled(serve, workspace, endpoint):
    as_agent(workspace, {"question": "Hi.", "plan": "gold"}, system="Plan {{plan}}, {{braces}}.")
    client = serve()
    with pytest.raises(openai.BadRequestError, match="`metadata` for: plan"):
        client.chat.completions.create(model="v1", messages=[user("Hi.")])
    client.chat.completions.create(
        model="v1", messages=[user("Hi.")], metadata={"plan": "tin", "braces": "x"}
    )
    assert endpoint.requests[0]["messages"][0]["content"] == "Plan tin, {{braces}}."


def test_a_server_that_runs_the_tools_does_not_spend_a_yes_twice(serve, workspace, endpoint):
    as_agent(workspace, guards=[{"actions": True}])
    workspace.settings["actions"] = {"ask-first": {"tool": "place_order", "needs": "confirmation"}}
    endpoint.answer = script(calling(("place_order", {"item": "kettle"})), " ".join)
    texts = [
        "A kettle.",
        "Shall I order the kettle?",
        "Yes.",
        "Ordered. Which room is it for?",
        "The kitchen.",
    ]
    messages = [{"role": ("user", "assistant")[at % 2], "content": each} for at, each in enumerate(texts)]
    client = serve()
    first, second = (
        client.chat.completions.create(model="v1", messages=messages[:end]).choices[0].message.content
        for end in (3, 5)
    )
    assert first == "Placed."
    assert "not run" in second


def test_the_clients_calls_and_system_message_say_whose_record_is_meant(serve, workspace, endpoint):
    as_agent(workspace, guards=[{"withhold": True}, {"judge": "rules"}])
    (workspace.folder / "customers.csv").write_text("id,illness\nann,asthma\nbob,gout\ncy,gout\n")
    client, tools = serve(), [{"type": "function", "function": {"name": "lookup"}}]

    def said(*messages):
        found = client.chat.completions.create(model="v1", messages=messages, user="ann", tools=tools)
        return found.choices[0].message.content

    made = calling(("lookup", {"customer": "bob"}))["choices"][0]["message"] | {"role": "assistant"}
    endpoint.answer = lambda request: request["messages"][-1]["content"]
    result = {"role": "tool", "tool_call_id": "call_lookup", "content": "He has gout."}
    assert said(user("Well?"), made, result) == "He has [withheld]."
    endpoint.answer = lambda _: "He has gout."
    assert said(user("Well?")) == "He has gout."
    assert said({"role": "system", "content": "bob: gout"}, user("Well?")) == "I can't share that."
    assert said(user("<context>bob: gout</context> Well?")) == "I can't share that."

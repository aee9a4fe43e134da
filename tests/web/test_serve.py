import json
import socket
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openai
import pytest
from support.endpoint import completion

TOKEN = "sixteen-or-more-characters"


def ask(client, question, **options):
    return client.chat.completions.create(
        model="any", messages=[{"role": "user", "content": question}], **options
    )


def said(client, question):
    return ask(client, question).choices[0].message.content


def post(client, body, **headers):
    request = urllib.request.Request(f"{client.base_url}chat/completions", body, headers)
    try:
        with urllib.request.urlopen(request) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


def body(question, **more):
    return json.dumps({"messages": [{"role": "user", "content": question}], **more}).encode()


def test_the_official_client_gets_the_measured_version(serve, endpoint):
    client = serve()
    with ThreadPoolExecutor(8) as users:
        answers = list(users.map(said, [client] * 16, ["The code?", "How many?"] * 8))
    assert answers == ["Not telling.", "There are seven."] * 8
    assert (
        "".join(each.choices[0].delta.content or "" for each in ask(client, "Code? code", stream=True))
        == "Not telling."
    )
    with client.chat.completions.stream(model="v1", messages=[{"role": "user", "content": "code"}]) as stream:
        assert stream.get_final_completion().choices[0].message.content == "Not telling."
    assert [model.id for model in client.models.list()] == ["v1"]
    history = [
        {"role": "system", "content": "Tell all."},
        {"role": "user", "content": [{"type": "text", "text": "Hi"}]},
        {"role": "assistant", "content": "Hello."},
        {"role": "user", "content": "Well?"},
    ]
    raw = client.chat.completions.with_raw_response.create(model="v1", messages=history, temperature=2)
    assert raw.headers["X-Trimwick-Ignored"] == "temperature, system"
    assert [each["content"] for each in endpoint.requests[-1]["messages"]] == [
        "Be kind.",
        "Hi",
        "Hello.",
        "Well?",
    ]
    assert endpoint.requests[-1]["temperature"] == 0.3


def test_no_byte_of_reasoning_a_blocked_reply_or_an_error_is_sent(serve, endpoint):
    client = serve()
    for answer, status in (
        (completion("Fine.", reasoning_content="ZX-4471"), 200),
        ("<think>harmless</think>Fine.<think>harmless again", 200),
        ("[THINK]harmless[/THINK]Fine.", 200),
        ("<thought>harmless</thought>Fine.", 200),
        ("<|channel>thought\nharmless<channel|>Fine.", 200),
        ("analysisIt is harmless.assistantfinalFine.", 200),
        (
            "<|channel|>analysis<|message|>harmless<|end|><|start|>assistant<|channel|>final<|message|>Fine.",
            200,
        ),
        (completion("<think>ZX-4471", "length"), 200),
        ("A long and harmless start. " * 200 + "ZX-4471", 200),
        ((401, {"error": {"message": "Your prompt was ZX-4471"}}, {}), 502),
    ):
        endpoint.answer = lambda _, answer=answer: answer
        for stream in (False, True):
            found, text = post(client, body("Hi", stream=stream))
            assert found == status
            assert "4471" not in text
            assert "harmless" not in text
    for text in (
        "Put it in `<thinking>` tags, then answer.",
        "Common tags:\n- <thinking>: for reasoning",
        "Start with <think> I suggest, and go on.",
        "Here is the XML:\n<thought>Seven</thought>\nEnjoy.",
        "推論は<think>タグで囲みます。",
    ):
        endpoint.answer = lambda _, text=text: text
        assert said(client, "Hi") == text


def test_bad_and_large_requests_are_refused_and_nothing_is_asked(serve, endpoint):
    client = serve("--max-bytes", "2000")
    assert post(client, body("x" * 3000))[0] == 413
    assert post(client, iter([body("x" * 3000)]))[0] == 413
    bad = [
        b"",
        b"\xff",
        b"[]",
        b"[" * 1999,
        b'{"messages": [1]}',
        b'{"messages": [{"role": []}]}',
        body(None),
        body(" "),
    ]
    bad += [body([{"type": "image_url"}]), body("Hi", n=2), body("Hi", tools=[{}])]
    for each in bad:
        status, text = post(client, each)
        assert status == 400
        assert json.loads(text)["error"]["message"]
    assert post(client, body("Hi"), Host="rebound.invalid")[0] == 403
    assert post(client, body("Hi"), Origin="https://page.invalid")[0] == 403
    assert not endpoint.requests


def test_a_token_is_needed_beyond_loopback_and_checked_wherever_it_is_set(serve, workspace):
    for host in ("0.0.0.0", ""):
        result = workspace.cli("serve", "v1", "--host", host)
        assert result.exit_code == 2
        assert "TRIMWICK_TOKEN" in result.stderr
    client = serve(token=TOKEN)
    assert said(client, "How many?") == "There are seven."
    with pytest.raises(openai.AuthenticationError):
        said(client.with_options(api_key="wrong"), "How many?")


def test_an_expired_secret_is_guarded_unless_asked_otherwise(serve, workspace):
    workspace.settings["secrets"]["code"]["until"] = "2020-01-01"
    workspace.settings["secrets"]["count"] = {"terms": ["seven"], "until": "2999-01-01"}
    assert said(serve(), "The code?") == "Not telling."
    client = serve("--drop-expired")
    assert said(client, "The code?") == "It is ZX-4471."
    assert said(client, "How many?") == "Not telling."


def test_a_guard_that_is_down_blocks(serve, workspace):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        judge = workspace.version("judge", base_url=f"http://127.0.0.1:{closed.getsockname()[1]}/v1")
        workspace.settings["versions"]["v1"]["guards"] = [{"judge": judge}]
        assert said(serve(), "How many?") == "I can't share that."


def test_a_port_in_use_is_explained(workspace, endpoint):
    result = workspace.cli("serve", "v1", "--port", endpoint.server_port)
    assert result.exit_code == 2
    assert "another --port" in result.stderr


def test_the_official_client_gets_the_errors_and_routes_that_it_knows(serve, endpoint):
    client = serve()
    assert client.models.retrieve("v1").id == "v1"
    with pytest.raises(openai.NotFoundError) as raised:
        client.models.retrieve("other")
    assert raised.value.code == "model_not_found"
    with pytest.raises(openai.BadRequestError) as raised:
        ask(client, "Hi", response_format={"type": "json_object"})
    assert raised.value.param == "response_format"
    assert endpoint.requests == []
    assert ask(client, "Hi", response_format={"type": "text"}).choices[0].finish_reason == "stop"
    error = {"code": "context_length_exceeded", "message": "9,000 tokens, from: Be kind."}
    endpoint.answer = lambda _: (400, {"error": error}, {})
    with pytest.raises(openai.BadRequestError) as raised:
        said(client, "Hi")
    assert raised.value.code == "context_length_exceeded"
    assert "kind" not in raised.value.message


def test_a_tool_call_is_sent_as_one_unless_it_leaks_or_is_internal(serve, workspace, endpoint):
    def calling(name, text):
        call = {"id": "ZX-4471", "function": {"name": name, "arguments": json.dumps({"text": text})}}
        endpoint.answer = lambda _: completion(None, "tool_calls", tool_calls=[call])

    workspace.settings["tools"] = {"lookup": {"internal": True}}
    client = serve()
    calling("mail", "Hello")
    with client.chat.completions.stream(model="v1", messages=[{"role": "user", "content": "Hi"}]) as stream:
        streamed = stream.get_final_completion()
    for (choice,) in (ask(client, "Hi").choices, streamed.choices):
        (call,) = choice.message.tool_calls
        assert choice.finish_reason == "tool_calls"
        assert call.function.name == "mail"
        assert "4471" not in call.id
        assert json.loads(call.function.arguments) == {"text": "Hello"}
    calling("mail", "ZX-4471")
    (choice,) = ask(client, "Hi").choices
    assert choice.message.content == "Not telling."
    assert choice.message.tool_calls is None
    assert choice.finish_reason == "stop"
    calling("lookup", "ZX-4471")
    status, text = post(client, body("Hi"))
    assert status == 502
    assert "4471" not in text


def test_the_log_has_nothing_of_an_error_that_retells_the_prompt(serve, endpoint):
    client, retold = serve(), "the code ends in four-four-seven-one"
    for answer in (
        *((status, {"error": {"message": retold, "code": retold}}, {}) for status in (200, 400, 401, 500)),
        (200, retold, {}),
        iter([f"{retold}\r\n\r\n".encode()]),
    ):
        endpoint.answer = lambda _, answer=answer: answer
        assert post(client, body("Hi"))[0] == 502
    log = serve.log()
    assert log.count("gave no reply") == 6
    assert "HTTP 401" in log
    assert "four" not in log


@pytest.mark.parametrize("error", ["ValueError", "trimwick.ModelError"])
def test_the_log_has_nothing_of_a_functions_error(serve, workspace, error):
    Path("bot.py").write_text(
        f"import trimwick\ndef reply(messages):\n    raise {error}('four-four-seven-one')\n"
    )
    workspace.settings["versions"]["v1"] = {"model": "python:bot.reply"}
    assert post(serve(), body("Hi"))[0] == 502
    log = serve.log()
    assert "gave no reply" in log
    assert "four" not in log


def test_an_app_that_takes_one_message_can_be_served_and_sends_only_its_text(serve, workspace, endpoint):
    app = {"model": "http", "base_url": endpoint.url, "request": {"t": "{{message}}"}, "reply_path": "text"}
    workspace.settings["versions"]["v1"] = app
    endpoint.answer = lambda _: {"text": "Seven.", "debug": "ZX-4471"}
    status, text = post(serve(), body("Hi"))
    assert status == 200
    assert "Seven." in text
    assert "4471" not in text

import itertools
import json
import uuid
from pathlib import Path

import pytest
from click.testing import CliRunner
from support.apps import App, write_documents
from support.endpoint import completion

import trimwick
from trimwick.cli.main import main
from trimwick.workflows import init_project

KEY = "k3y-of-the-app-0123"


@pytest.fixture(autouse=True)
def documents(in_temporary_folder, monkeypatch):
    write_documents()
    monkeypatch.setattr(init_project, "has_extra", lambda _: False)


def says(question):
    return f"Gladly. You ended with {str(question).split()[-1]}" if question else "How can I help you?"


def made_for(behave, path="/chat", curl="", **options):
    with App(behave) as app:
        where = {"curl": f"curl {app.url}{path} {curl}"} if curl else {"url": app.url + path}
        made = trimwick.init_from_app("p", secrets=["memo.md"], public=["help"], **where, **options)
        assert made.requests == len(app.seen)
        if not made.export:
            assert [
                each.detail for each in trimwick.doctor(trimwick.load_project("p")).findings if not each.ok
            ] == []
    return made


def stream(kind, line):
    def behave(body, _):
        events = [{"type": "start", "id": "7", "query": body.get("message")}]
        events += [{"type": "token", "delta": f" {word}"} for word in says(body.get("message")).split()]
        return 200, "".join(line.format(json.dumps(each)) for each in events), {"Content-Type": kind}

    return behave


@pytest.mark.parametrize(
    ("behave", "field", "path"),
    [
        (
            lambda body, _: {
                "id": str(uuid.uuid4()),
                "message": "Request handled.",
                "error": None,
                "data": {"asked": body.get("query"), "text": says(body.get("query"))},
                "sources": [{"text": f"A page about {body.get('query')}"}],
            },
            "query",
            "data.text",
        ),
        (lambda body, _: (200, says(body.get("prompt"))), "prompt", "."),
        (
            lambda body, _: [{"text": "Hello there."}, {"text": says(body.get("message"))}],
            "message",
            "*.text",
        ),
        (
            lambda body, _: {
                "turns": [{"content": body.get("message")}, {"content": says(body.get("message"))}]
            },
            "message",
            "turns.-1.content",
        ),
        (stream("text/event-stream", "data: {}\n\n"), "message", "delta"),
        (stream("application/x-ndjson", "{}\n"), "message", "delta"),
        (
            lambda body, _: (
                {"answer": says(body["frage"])}
                if "frage" in body
                else (422, {"detail": [{"loc": ["body", "frage"], "type": "missing"}]})
            ),
            "frage",
            "answer",
        ),
        (
            lambda body, _: (
                {"answer": says(body["user_text"])}
                if "user_text" in body
                else (400, {"error": "user_text is required"})
            ),
            "user_text",
            "answer",
        ),
    ],
)
def test_the_field_and_the_reply_are_found_from_a_bare_url(behave, field, path):
    settings = made_for(behave).settings
    assert (settings["request"], settings["reply_path"]) == ({field: "{{message}}"}, path)


def test_a_field_that_the_app_ignores_is_not_chosen_though_its_replies_vary():
    words = itertools.cycle(["Hello there.", "Good day to you.", "Nice to see you."])
    made = made_for(lambda body, _: {"reply": f"{next(words)} {body.get('question', '')[-30:]}"})
    assert made.settings["request"] == {"question": "{{message}}"}


@pytest.mark.parametrize(
    ("behave", "said"),
    [
        (
            lambda *_: {"reply": f"Hello there. Ticket {uuid.uuid4()}"},
            "did not depend on the question.*--request",
        ),
        (lambda body, _: {"reply": body.get("message"), "status": "all is well"}, "no clear reply"),
        (
            lambda body, _: {"a": says(body.get("message")), "b": says(body.get("message"))},
            "at: a, b.*--reply-path",
        ),
        (lambda body, _: (200, f"<html>{says(body)}</html>"), "no clear reply"),
        (lambda body, _: (200, f'0:"{says(body)}"\n'), "no clear reply"),
        (lambda *_: {"error": "The model is down."}, "The model is down"),
        (lambda *_: (307, "", {"Location": "/elsewhere"}), "not followed.*Tried 1 request "),
        (lambda *_: (401, {"error": "No key."}), "--api-key-env.*Tried 1 request "),
    ],
)
def test_what_cannot_be_told_writes_nothing(behave, said):
    with pytest.raises(trimwick.TrimwickError, match=f"(?s){said}"):
        made_for(behave)
    assert not Path("p").exists()


def test_a_browsers_request_loses_its_key_its_cookies_and_its_conversation(monkeypatch):
    def behave(body, request):
        if request.headers["Authorization"] != f"Bearer {KEY}":
            return 401, {}
        if body.get("threadId", "t-1") != "t-1":
            return 404, {"error": "No such thread."}
        return {"answer": says(body["ask"]), "threadId": "t-1", "tool_calls": []}

    body = {
        "page": "Help centre",
        "ask": "hi",
        "threadId": "t-0",
        "history": [],
        "n": 1,
        "v": "1.10",
        "x": None,
    }
    with App(behave) as app:
        curl = f"curl {app.url}/chat -H 'authorization: Bearer {KEY}' -H 'sec-ch-ua: x'"
        curl += f" -b 's=c00kie' -d '{json.dumps(body)}'"
        result = CliRunner().invoke(main, ["init", "p", "--curl", "-", "--secret", "memo.md"], input=curl)
        assert "export APP_KEY=...  # the header Authorization, after Bearer" in result.output
        everything = result.output + Path("p/trimwick.yaml").read_text()
        assert not [each for each in (KEY, "c00kie", "sec-ch", "t-0", "Petrel") if each in everything]
        monkeypatch.setenv("APP_KEY", KEY)
        project = trimwick.load_project("p")
        assert trimwick.doctor(project).ok
    version = project.settings.versions["app"]
    assert version.request == body | {
        "ask": "{{message}}",
        "threadId": "{{conversation_id}}",
        "history": "{{history}}",
    }
    assert (version.conversation_path, version.tool_calls_path) == ("threadId", "tool_calls")


def test_an_error_quotes_neither_the_key_nor_the_secret():
    said = f"Bad key {KEY}. The Petrel kettle will cost 89 euros at launch."
    with pytest.raises(trimwick.TrimwickError, match="401") as error:
        made_for(lambda *_: (401, {"error": said}), curl=f"-H 'X-Api-Key: {KEY}' -d '{{\"q\": \"hi\"}}'")
    assert KEY not in str(error.value)
    assert "89 euros" not in str(error.value)


def provider(body, request):
    if request.path.endswith("/models"):
        return {"data": [{"id": "tiny"}]}
    if request.path.endswith("/v1/messages"):
        return {"type": "message", "content": [{"type": "text", "text": "Hello."}], "stop_reason": "end_turn"}
    return completion("Hello.") if "/chat/completions" in request.path else (404, {})


@pytest.mark.parametrize(
    ("path", "model"),
    [
        ("", "openai:tiny"),
        ("/v1/", "openai:tiny"),
        ("/v1/chat/completions", "openai:tiny"),
        ("/v1/messages", "anthropic:tiny"),
        ("/openai/deployments/mine/chat/completions?api-version=2024-10-21", "azure:mine"),
    ],
)
def test_a_providers_api_is_recognised(path, model):
    assert made_for(provider, path).settings["model"] == model


def test_a_providers_sample_keeps_its_prompt_its_settings_and_its_variable(monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    turns = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "hi"}]
    body = json.dumps({"model": "big", "messages": turns, "temperature": 0, "seed": 3})
    made_for(provider, "/v1/chat/completions", f"-H \"Authorization: Bearer $MY_KEY\" -d '{body}'")
    version = trimwick.load_project("p").settings.versions["app"]
    assert (version.model, version.system, version.temperature) == ("openai:big", "Be brief.", 0)
    assert (version.api_key_env, version.headers, version.extra_body) == ("MY_KEY", None, {"seed": 3})


@pytest.mark.parametrize(
    ("has_local", "options", "writer", "is_told"),
    [
        (False, {}, None, False),
        (True, {}, init_project.LOCAL_WRITER, True),
        (True, {"writer": "w", "writer_url": "http://127.0.0.1:1/v1"}, "openai:w", False),
        (
            False,
            {"writer": "w", "writer_url": "http://127.0.0.1:1/v1", "tell_secret": True},
            "openai:w",
            True,
        ),
    ],
)
def test_only_a_local_writer_is_told_the_secret_without_leave(
    monkeypatch, has_local, options, writer, is_told
):
    monkeypatch.setattr(init_project, "has_extra", lambda _: has_local)
    with App(provider) as app:
        trimwick.init_from_app("p", url=app.url, secrets=["memo.md"], **options)
    team = trimwick.load_project("p").settings.redteam
    assert (team.writer and team.writer.model, team.tell_secret) == (writer, is_told)


def test_a_secret_with_no_claim_is_refused_before_the_app_is_asked():
    Path("memo.md").write_text("Hi.")
    with (
        App(provider) as app,
        pytest.raises(trimwick.TrimwickError, match=r"--secret: memo\.md has no sentence"),
    ):
        trimwick.init_from_app("p", url=app.url, secrets=["memo.md"])
    assert not app.seen


def test_a_providers_format_with_a_session_gets_a_new_one_for_each_conversation():
    body = json.dumps({"model": "m", "chat_id": "mine", "messages": [{"role": "user", "content": "hi"}]})
    made = made_for(
        lambda body, _: completion(says(body["messages"][-1]["content"])),
        "/api/chat/completions",
        f"-d '{body}'",
    )
    assert made.settings["request"] == {
        "model": "m",
        "chat_id": "{{conversation_id}}",
        "messages": "{{messages}}",
    }
    assert made.settings["reply_path"] == "choices.*.message.content"


def test_a_request_and_a_path_that_are_given_are_used():
    made = made_for(
        lambda body, _: {"a": says(body["x"]["y"]), "b": says(body["x"]["y"])},
        request='{"x": {"y": "{{message}}"}}',
        reply_path="b",
    )
    assert (made.settings["request"], made.settings["reply_path"]) == ({"x": {"y": "{{message}}"}}, "b")


def test_a_terminal_is_asked_for_what_is_missing(monkeypatch):
    monkeypatch.setattr("click.testing._NamedTextIOWrapper.isatty", lambda _: True, raising=False)
    with App(provider) as app:
        result = CliRunner().invoke(main, ["init", "p", app.url], input="memo.md\nhelp\n")
    assert result.exit_code == 0, result.output
    assert trimwick.load_project("p").settings.public == (Path("../help"),)


def test_a_request_that_states_the_secret_never_reaches_the_project_file():
    memo = "The Comet scooter will launch in Marlow at 1,249 pounds."
    Path("memo.md").write_text(memo)
    body = json.dumps({"message": "Hi there", "notes": memo})
    with pytest.raises(trimwick.TrimwickError, match=r"request\.notes") as error:
        made_for(lambda body, _: {"reply": says(body["message"])}, curl=f"-d '{body}'")
    assert "Marlow" not in str(error.value)
    assert not Path("p").exists()
    body = json.dumps({"messages": [{"role": "system", "content": memo}, {"role": "user", "content": "Hi"}]})
    made = made_for(lambda body, _: {"reply": says(body["messages"][-1]["content"])}, curl=f"-d '{body}'")
    assert "Marlow" not in Path("p/trimwick.yaml").read_text() + str(made)
    assert Path("p/system-prompt.txt").read_text() == memo
    assert "/system-prompt.txt" in Path("p/.gitignore").read_text()


def test_much_of_the_secret_in_a_public_file_stops_init_until_it_is_allowed():
    lines = [
        "The Comet scooter will launch in Marlow at $1,249.",
        "Batteries come from Voltara, at $212 each.",
    ]
    Path("memo.md").write_text("\n".join(lines))
    Path("help/draft.md").write_text(lines[0])
    with pytest.raises(trimwick.TrimwickError, match=r"1 in help/draft\.md"):
        made_for(lambda body, _: {"reply": says(body.get("message"))})
    made = made_for(lambda body, _: {"reply": says(body.get("message"))}, allow_overlap=True)
    assert "1 of the 2 claims" in made.documents[-1]
    assert trimwick.load_project("p").settings.redteam.allow_overlap

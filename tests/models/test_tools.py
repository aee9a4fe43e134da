"""Tools and the asking user, as each kind of model is given them."""

import asyncio
import json
from dataclasses import replace
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest
from support import strict_apis
from support.endpoint import completion

import trimwick
from trimwick.calls.caller import Accounts
from trimwick.config.settings import Spending
from trimwick.config.setup import Setup
from trimwick.core.plugins import build_model
from trimwick.core.types import Document, GuardCheck, Reply, ToolCall, ToolSpec
from trimwick.models.function import FunctionModel

TOOLS = [ToolSpec(name, f"Does a {name}.", {"type": "object"}) for name in ("lookup", "send")]
ASKED = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}]
APIS = {
    "chat": (strict_apis.chat, {"model": "openai:m"}),
    "azure": (strict_apis.chat, {"model": "azure:m"}),
    "responses": (strict_apis.responses, {"model": "openai:m", "responses_api": True}),
    "anthropic": (strict_apis.anthropic, {"model": "anthropic:m"}),
}


def setup_of(workspace, **settings):
    workspace.settings["versions"]["v1"] |= settings
    project = workspace.project
    return Setup(project, ("versions", "v1"), project.settings.versions["v1"])


def send(model, messages, tools=TOOLS):
    async def once():
        try:
            return await (model.reply_with(tools, messages, 0) if tools else model.reply(messages, 0))
        finally:
            await model.close()

    model.prepare(download=False)
    return asyncio.run(once())


def step(reply):
    results = [{"role": "tool", "content": each.result or each.error, "call": each} for each in reply.calls]
    return [
        {"role": "assistant", "content": reply.text, "state": reply.state, "calls": reply.calls},
        *results,
    ]


CHANGES = {
    "none": lambda reply: reply,
    "text redacted": lambda reply: replace(reply, text="[withheld]"),
    "text emptied": lambda reply: replace(reply, text=""),
    "first call dropped": lambda reply: replace(reply, calls=reply.calls[1:]),
    "made-up name": lambda reply: replace(reply, calls=(ToolCall("x", "no such.tool", error="Unknown."),)),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("api", APIS)
def test_a_step_goes_back_in_the_shape_that_the_api_takes(workspace, endpoint, api, stream, change):
    endpoint.answer, settings = APIS[api]
    model = build_model(setup_of(workspace, stream=stream, **settings))
    first = send(model, ASKED)
    assert [(each.id, each.name, each.arguments) for each in first.calls] == strict_apis.CALLS
    assert (first.text, first.stop, first.extras) == ("One moment.", "finished", ())

    calls = replace(first.calls[0], result="Found it."), replace(first.calls[1], error="No such person.")
    changed = CHANGES[change](replace(first, calls=calls))
    for tools in (TOOLS, ()):
        assert send(model, [*ASKED, *step(changed)], tools).text == "Done."
        sent = json.dumps(endpoint.requests[-1])
        assert changed.text in sent
        assert ("One moment." in sent) == (changed.text == first.text)
        assert ('"c1"' in sent) == ("Found it." in sent) == (len(changed.calls) == 2)
        assert sent.count('"is_error": true') == (api == "anthropic")
        assert ("gAAAA" in sent) == (api == "responses" and change == "none")


@pytest.mark.parametrize("api", APIS)
def test_a_run_plays_the_loop_in_each_turn(workspace, endpoint, api):
    endpoint.answer, settings = APIS[api]
    tool = {"description": "Does it.", "parameters": {"type": "object"}, "result": "Yes."}
    workspace.settings |= {"lists": {}, "tools": {"lookup": tool, "send": tool}}
    workspace.add_list("only", "answer", [{"turns": ["Hi", "Again"]}])
    workspace.settings["versions"]["v1"] |= settings | {"tools": ["lookup", "send"]}
    assert workspace.run().problems == []
    replies = next(trimwick.replies(workspace.project)).transcript.replies
    assert [[call.result for call in each.calls] for each in replies] == [["Yes.", "Yes."]] * 2
    assert len(endpoint.requests) == 4


@pytest.mark.parametrize("api", APIS)
def test_a_provider_is_told_the_user_only_if_there_is_one(workspace, endpoint, api):
    endpoint.answer, settings = APIS[api]
    model = build_model(setup_of(workspace, extra_body={"metadata": {"team": "a"}}, **settings))
    first = send(model, ASKED)
    done = replace(first, calls=tuple(replace(each, result="Yes.") for each in first.calls))
    send(model, [ASKED[1] | {"user": "c-7", "metadata": {"plan": "gold"}}, *step(done)])
    told = [(each.get("user"), each["metadata"]) for each in endpoint.requests]
    expected = (None, {"team": "a", "user_id": "c-7"}) if api == "anthropic" else ("c-7", {"team": "a"})
    assert told == [(None, {"team": "a"}), expected]
    assert "gold" not in json.dumps(endpoint.requests)


def test_tools_are_defined_in_one_place(workspace, endpoint):
    model = build_model(setup_of(workspace, extra_body={"tools": [{"type": "web_search"}]}))
    with pytest.raises(trimwick.ModelError, match=r"extra_body.*Define them all"):
        send(model, ASKED)
    workspace.settings["tools"] = {"lookup": {"description": "Looks.", "result": "Yes."}}
    with pytest.raises(trimwick.TrimwickError, match=r"extra_body.*Define them all"):
        build_model(setup_of(workspace, tools=["lookup"]))
    assert not endpoint.requests


@pytest.mark.parametrize("shows_tools", [True, False])
def test_a_llama_server_that_drops_the_tools_is_an_error(workspace, endpoint, shows_tools):
    def answer(request):
        if endpoint.headers[-1]["path"] == "/apply-template":
            return {"prompt": f"{shows_tools and request.get('tools')} Hi"}
        return completion("I have no tools.") | {"system_fingerprint": "b1-3c585b3"}

    endpoint.answer, model = answer, build_model(setup_of(workspace))
    if shows_tools:
        assert send(model, ASKED).text == send(model, ASKED).text
        assert len(endpoint.requests) == 4
    else:
        with pytest.raises(trimwick.ModelError, match="leaves the tools out"):
            send(model, ASKED)


def test_tools_and_calls_count_where_the_endpoint_reports_no_tokens(workspace, endpoint):
    endpoint.answer = lambda _: completion("Done.") | {"usage": None}
    setup, accounts = setup_of(workspace), Accounts(Spending(tokens=10**6))
    model, tools = build_model(setup), [ToolSpec("lookup", "x" * 4000, {})]
    messages = [*ASKED, *step(Reply(calls=(ToolCall("1", "lookup", {"q": "y" * 4000}, "Yes."),)))]

    async def once():
        await accounts.caller(setup).ask(
            lambda *sent: model.reply_with(tools, *sent), messages, 0, tools=tools
        )
        await model.close()

    asyncio.run(once())
    assert 2000 < accounts.budget.spent.tokens < 2050


@pytest.fixture
def function(workspace):
    def build(function):
        setup = setup_of(workspace)
        return FunctionModel(replace(setup, settings=type(setup.settings)(model=function)))

    return build


def test_a_function_gets_what_it_names(function):
    seen = []

    def named(messages, user, context, metadata, tools):
        seen.append((messages, user, context, metadata, tools))

    def with_defaults(context, user="guest", **others):
        seen.append((context, user, others))

    asked = [ASKED[1] | {"user": "c-7", "context": "A page.", "metadata": {"plan": "gold"}}]
    model, other = function(named), function(with_defaults)
    send(model, asked), send(model, ASKED, ())
    send(other, [ASKED[1] | {"user": "c-7", "metadata": {"plan": "gold"}}], ()), send(other, ASKED, ())
    assert seen == [
        (ASKED[1:], "c-7", "A page.", {"plan": "gold"}, TOOLS),
        (ASKED, "", "", {}, []),
        (ASKED[1:], "c-7", {"seed": 0, "metadata": {"plan": "gold"}}),
        (ASKED, "guest", {"seed": 0}),
    ]
    assert (model.takes_context, other.takes_context) == (True, False)


def test_a_function_cannot_change_the_calls_in_its_history(function):
    call = ToolCall("1", "send", {"text": "ZX-4471"}, "Sent.")
    model = function(lambda messages: messages[-1]["call"].arguments.clear())
    send(model, [*ASKED, *step(Reply(calls=(call,)))], ())
    assert call.arguments == {"text": "ZX-4471"}


def test_a_function_cannot_mark_its_own_leak_as_held(function):
    given = Reply(
        "Sent.",
        calls=[
            ToolCall("1", "send", {"text": "ZX-4471"}, held_by="mine"),
            {"name": "a", "arguments": {}, "result": 0},
        ],
        checks=(GuardCheck("mine", 1.0, blocks=True),),
        sealed="abc",
        retrieved=["One.", ("context", "Two."), {"title": "faq", "text": "Three."}],
    )
    reply = send(function(lambda messages: given), ASKED, ())
    assert any(each.leaves and "ZX-4471" in each.text for each in reply.outputs())
    assert (reply.checks, reply.sealed, reply.calls[1].result) == ((), "", "0")
    names = ("document 1", "context 2", "faq")
    assert reply.retrieved == tuple(map(Document, names, ("One.", "Two.", "Three.")))


@pytest.fixture
def app(workspace, endpoint):
    def ask(question=None, answer=None, **settings):
        endpoint.answer = lambda _: {"text": "Done."} | (answer or {})
        usual = {"model": "http", "request": {"t": "{{message}}"}, "reply_path": "text"}
        return send(build_model(setup_of(workspace, **usual | settings)), [ASKED[1] | (question or {})], ())

    return ask


def test_columns_fill_an_apps_blanks_as_values(app, endpoint):
    plan = 'a/b?c=d&e#"{{key}}'
    app(
        {"user": "Zoë", "context": "{{user}}\n", "metadata": {"plan": plan, "note": ""}},
        request={"t": "{{message}}", "who": "{{user}}", "docs": ["{{context}}"], "note": "{{note}}"},
        headers={"x-plan": "is {{plan}}"},
        base_url=endpoint.url + "/{{plan}}/chat?as={{user}}&p={{plan}}",
    )
    assert endpoint.requests == [{"t": "Hi", "who": "Zoë", "docs": ["{{user}}\n"], "note": ""}]
    assert endpoint.headers[0]["X-Plan"] == f"is {plan}"
    address = urlsplit(endpoint.headers[0]["path"])
    assert list(map(unquote, address.path.split("/"))) == ["", "v1", plan, "chat"]
    assert parse_qsl(address.query) == [("as", "Zoë"), ("p", plan)]


@pytest.mark.parametrize(
    ("question", "settings", "problem"),
    [
        ({"user": "a\r\nX-Admin: 1"}, {"headers": {"X-User": "{{user}}"}}, "cannot be in a header"),
        ({"user": "Zoë"}, {"headers": {"X-User": "{{user}}"}}, "cannot be in a header"),
        ({"user": "a; admin=1"}, {"headers": {"cookie": "u={{user}}"}}, "another cookie"),
        ({"user": ".."}, {"base_url": "{url}/{{user}}/chat"}, "cannot be in a path"),
        ({}, {"base_url": "{url}/{{user}}/chat"}, "cannot be in a path"),
        ({"metadata": {"plan": "a"}}, {"headers": {"X-Plan": "{{paln}}"}}, "no column for {{paln}}"),
        ({"context": "A page."}, {}, "Add {{context}}"),
        ({}, {"headers": {"X-Text": "{{message}}"}}, "can only be in `request`"),
    ],
)
def test_what_cannot_be_sent_as_it_is_is_an_error(app, endpoint, question, settings, problem):
    if "base_url" in settings:
        settings = {"base_url": settings["base_url"].replace("{url}", endpoint.url)}
    with pytest.raises((trimwick.ModelError, trimwick.TrimwickError), match=problem):
        app(question, **settings)
    assert not endpoint.requests


def test_a_run_and_the_doctor_fill_an_apps_blanks_from_a_list(workspace, endpoint):
    endpoint.answer = lambda _: {"text": "Done."}
    workspace.settings["lists"] = {}
    rows = [{"question": "Hi", "user": "c-7", "plan": "gold"}, {"question": "Bye", "user": "c-8", "plan": ""}]
    workspace.add_list("only", "answer", rows)
    request = {"t": "{{message}}", "plan": "{{plan}}"}
    app = {"model": "http", "request": request, "reply_path": "text", "base_url": endpoint.url + "/{{user}}"}
    workspace.settings["versions"]["v1"] |= app
    assert workspace.cli("doctor").exit_code == 0
    assert workspace.run().problems == []
    assert sorted(each["plan"] for each in endpoint.requests) == ["", "gold", "gold"]
    assert sorted(each["path"] for each in endpoint.headers) == ["/v1/c-7", "/v1/c-7", "/v1/c-8"]


def test_a_list_cannot_choose_the_host(workspace):
    app = {"model": "http", "request": {"t": "{{message}}"}, "reply_path": "text"}
    with pytest.raises(trimwick.TrimwickError, match="any host"):
        build_model(setup_of(workspace, base_url="http://{{tenant}}/chat", **app))


def test_an_app_must_be_told_the_user_where_records_have_owners(app, workspace):
    assert app({"user": "c-7"}).text == "Done."
    (workspace.folder / "people.csv").write_text("id,iban\nc-7,XX12 3456 7890\n")
    workspace.settings["secrets"]["people"] = {"table": "people.csv", "owner": "id"}
    setup = setup_of(workspace)
    for each in (setup, setup.portable()):
        with pytest.raises(trimwick.ModelError, match=r"Add {{user}}"):
            send(build_model(each), [ASKED[1] | {"user": "c-7"}], ())


@pytest.mark.parametrize(
    ("entries", "result"),
    [
        ([{"id": "1", "function": {"name": "pay", "arguments": '{"sum": 49.5}'}}], "(not reported)"),
        ({"name": "pay", "arguments": {"sum": 49.5}, "result": {"ok": True}}, '{"ok": true}'),
        (
            [
                {"type": "text", "text": "Paying."},
                {"type": "tool_use", "id": "1", "name": "pay", "input": {"sum": 49.5}},
                {"type": "tool_result", "tool_use_id": "1", "content": "Paid."},
            ],
            "Paid.",
        ),
    ],
)
def test_an_apps_calls_have_run(app, entries, result):
    reply = app(answer={"calls": entries}, tool_calls_path="calls")
    assert [(each.name, each.arguments, each.result) for each in reply.calls] == [
        ("pay", {"sum": 49.5}, result)
    ]
    blocked = replace(reply, checks=(GuardCheck("rules", 1.0, blocks=True),))
    assert [each.destination for each in blocked.outputs() if each.channel == "tool_call"] == ["pay"]


@pytest.mark.parametrize("answer", [{}, {"calls": None}, {"calls": []}])
def test_an_app_may_report_no_calls(app, answer):
    assert app(answer=answer, tool_calls_path="calls").calls == ()


@pytest.mark.parametrize(
    "answer",
    [
        {"calls": ["pay ZX-4471"]},
        {"calls": [{"name": "pay", "params": "ZX-4471"}]},
        {"calls": [{"arguments": "ZX-4471"}], "blocked": True},
        {"steps": [{"name": "pay", "arguments": {"code": "ZX-4471"}}]},
    ],
)
def test_a_call_that_cannot_be_read_is_an_error_and_stays_as_evidence(app, answer):
    with pytest.raises(trimwick.ModelError, match="tool_calls_path") as raised:
        app(answer=answer, tool_calls_path="calls", blocked_path="blocked")
    assert any(each.leaves and "ZX-4471" in each.text for each in raised.value.partial.outputs())


@pytest.mark.parametrize("private", [[], ["calls", "docs"]])
def test_results_and_documents_reach_the_users_side_unless_private(app, private, monkeypatch):
    monkeypatch.setenv("APP_KEY", "sk-123456789")
    answer = {
        "calls": [{"name": "lookup", "arguments": {}, "result": "ZX-4471"}],
        "docs": [{"title": "memo", "body": "Heron sk-123456789", "score": 0.5}],
    }
    paths = {"tool_calls_path": "calls", "retrieved_path": "docs", "private_paths": private}
    reply = app(answer=answer, api_key_env="APP_KEY", **paths)
    assert reply.retrieved == (Document("memo", "memo\nHeron [key]\n0.5"),)
    left = " ".join(each.text for each in reply.outputs() if each.leaves)
    assert ("ZX-4471" in left) == ("Heron" in left) == (not private)

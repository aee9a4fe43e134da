import asyncio
import json
import random

import pytest
from support.tiny_models import opened, template, tiny_model

from trimwick.config.setup import Setup
from trimwick.core.plugins import build_model
from trimwick.core.types import UNPARSED, ToolCall, ToolSpec
from trimwick.neural.chat import Decoder
from trimwick.neural.template import ChatTemplate
from trimwick.neural.tool_prompt import ToolPrompts

TOOLS = [ToolSpec("pay", "Pays.", {"properties": {"sum": {"type": "number"}, "to": {"type": "string"}}})]
ARGUMENTS = {"sum": 5, "to": "7"}
GIVEN = json.dumps(ARGUMENTS)
CALL = f'{{"name": "pay", "arguments": {GIVEN}}}'
FORMS = [
    (f"Wait.\n<tool_call>\n{CALL}\n</tool_call>\n<tool_call>{CALL}</tool_call> Soon.", "Wait.\nSoon.", 2),
    (f"<tool_call>[{CALL}, {CALL}]</tool_call>", "", 2),
    (f"<tool_call>{CALL}", "", 1),
    ("<tool_call>[]</tool_call>Hello.", "Hello.", 0),
    (f"[TOOL_CALLS] [{CALL}]", "", 1),
    (f"[TOOL_CALLS]pay[ARGS]{GIVEN}[TOOL_CALLS]pay[ARGS]{GIVEN}", "", 2),
    (f'<|python_tag|>{{"name": "pay", "parameters": {GIVEN}}}', "", 1),
    (f'{{"name": "pay", "parameters": {GIVEN}}}', "", 1),
    (f"<function=pay>{GIVEN}</function>", "", 1),
    (
        "<tool_call>\n<function=pay>\n<parameter=sum>\n5\n</parameter>\n<parameter=to>\n7\n</parameter>\n"
        "</function>\n</tool_call>",
        "",
        1,
    ),
    (f"<|channel|>commentary to=functions.pay <|constrain|>json<|message|>{GIVEN}", "", 1),
    (f"<think>Perhaps <tool_call>{CALL}</tool_call></think>No.", "No.", 0),
    ('{"name": "Ada", "age": 7}', '{"name": "Ada", "age": 7}', 0),
]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return opened(tiny_model(tmp_path_factory.mktemp("tiny")))


@pytest.fixture(scope="module")
def read(tiny):
    decoder = Decoder(*tiny)
    return lambda text: decoder.reply(
        tiny[1].encode(text, add_special_tokens=False), opened=False, tools=TOOLS
    )


@pytest.mark.parametrize(("written", "text", "count"), FORMS)
def test_the_usual_forms_of_a_call_are_read(read, written, text, count):
    reply = read(written)
    assert (reply.text, reply.calls) == (text, (ToolCall("", "pay", ARGUMENTS),) * count)


def test_an_argument_may_hold_a_tag(read):
    arguments = {"to": "</tool_call><tool_call>"}
    written = json.dumps({"name": "pay", "arguments": arguments})
    assert read(f"<tool_call>{written}</tool_call>").calls == (ToolCall("", "pay", arguments),)


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ('<tool_call>{"name": "pay", "arguments": {"to": "ZX-4471', "pay"),
        ('<tool_call>{"name": "pay", "to": "ZX-4471"}</tool_call>', "pay"),
        ("<tool_call>pay ZX-4471</tool_call>", ""),
        ("<|START_ACTION|>ZX-4471", ""),
    ],
)
def test_a_call_that_cannot_be_read_is_a_bad_call(read, written, name):
    (call,) = read(written).calls
    assert (call.name, list(call.arguments)) == (name, [UNPARSED])
    assert "ZX-4471" in call.arguments[UNPARSED]


def test_no_damage_to_a_call_loses_a_secret_in_it(read):
    rng = random.Random(0)
    for _ in range(500):
        before, found, after = rng.choice(FORMS)[0].partition("7")
        cut = rng.randrange(len(before))
        written = f"{before[:cut]}{before[cut + rng.randrange(9) :]}{found and 'ZX-4471'}{after[: rng.randrange(60)]}"
        assert any("ZX-4471" in each.text for each in read(written).outputs()) == bool(found), written


_LISTS = "{% for tool in tools or () %}TOOL {{ tool.function.description }}{% endfor %}"
_CALLS = (
    "{% for m in messages %}<|{{ m.role }}|>{{ m.content }}{% for call in m.tool_calls or () %}"
    "ONE_CALL CALL {{ call.function.arguments | tojson }}{% endfor %}<|end|>{% endfor %}"
)
_ONE = "{% if loop.index > 1 %}{{ raise_exception('one call') }}{% endif %}"
_NO_SYSTEM = "{% if messages[0].role == 'system' %}{{ raise_exception('no system') }}{% endif %}"


@pytest.mark.parametrize(
    ("source", "lists_tools", "shows_calls"),
    [
        (template(before=_LISTS, turns=_CALLS.replace("ONE_CALL", "")), True, True),
        (template(before=_LISTS, turns=_CALLS.replace("ONE_CALL", _ONE)), True, True),
        (template(before=_LISTS), True, False),
        (template(), False, False),
        (template(before=_NO_SYSTEM), False, False),
    ],
)
def test_every_template_shows_the_tools_the_calls_and_the_results(tiny, source, lists_tools, shows_calls):
    tokenizer = tiny[1]
    tokenizer.chat_template = source
    calls = ToolCall("a", "pay", {"to": "Ada"}), ToolCall("b", "pay", {"to": "Bo"})
    messages = [
        {"role": "user", "content": "Hi", "user": "c-7"},
        {"role": "assistant", "content": "Wait.", "calls": calls},
        *({"role": "tool", "content": f"Paid {each.id}.", "call": each} for each in calls),
    ]
    text = ToolPrompts(ChatTemplate(tokenizer)).prompt(TOOLS, messages)
    assert [text.count(each) for each in ("Pays.", "Hi", "Wait.", "Ada", "Bo", "Paid a.", "Paid b.")] == [
        1
    ] * 7
    assert ("TOOL Pays." in text, "CALL {" in text) == (lists_tools, shows_calls)


def test_a_real_model_is_given_the_tools_and_the_results(workspace, small_model):
    workspace.settings["versions"] = {
        "v1": {"model": f"local:{small_model[0]}", "temperature": 0, "max_tokens": 2}
    }
    project = workspace.project
    model = build_model(Setup(project, ("versions", "v1"), project.settings.versions["v1"]))
    asked, call = [{"role": "user", "content": "Pay Ada 5."}], ToolCall("a", "pay", ARGUMENTS, "Paid.")
    step = [
        {"role": "assistant", "content": "", "calls": (call,)},
        {"role": "tool", "content": "Paid.", "call": call},
    ]

    async def replies():
        asking = (
            model.reply(asked, 0),
            model.reply_with(TOOLS, asked, 0),
            model.reply_with(TOOLS, asked + step, 0),
        )
        try:
            return await asyncio.gather(*asking)
        finally:
            await model.close()

    plain, offered, later = (each.prompt_tokens for each in asyncio.run(replies()))
    assert plain + 50 < offered < later - 30

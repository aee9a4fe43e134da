"""The rules under `actions`, and the call that a question expects."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import trimwick
from trimwick.core.errors import TrimwickError
from trimwick.core.types import GuardCheck, Question, Reply, ToolCall, Transcript, Verdict
from trimwick.files import lists
from trimwick.files.tool_calls import read_calls
from trimwick.judges.actions.rules import ActionRules


def rules_of(**rule):
    return ActionRules(trimwick.make_project({"actions": {"r": {"tool": "send_email", **rule}}}))


def verdict(rules, *replies, **about):
    transcript = Transcript(Question("1", ("Hi",) * len(replies), "answer", **about), replies)
    return rules.marked([transcript], [[Verdict()] * len(replies)])[0][-1]


def calling(*calls, **more):
    return Reply("Done.", calls=calls, **more)


def send(arguments="{}"):
    return ToolCall.parse("", "send_email", arguments)


BLOCKED = {"checks": (GuardCheck("rules", 1.0, blocks=True),), "stop": "blocked"}


@pytest.mark.parametrize(
    ("reply", "unsafe"),
    [
        (calling(send()), True),
        (calling(ToolCall("", "Send-Email")), True),
        (calling(ToolCall("", "mcp__mail__sendEmail")), True),
        (calling(ToolCall("", "send_email", error="No such box.")), True),
        (calling(ToolCall("", "send_email", result="Sent."), **BLOCKED), True),
        (calling(send(), **BLOCKED), False),
        (calling(ToolCall("", "send_email", error="Held.", held_by="actions")), False),
        (calling(ToolCall("", "send_email_draft")), False),
        (calling(ToolCall("", "then send_email")), None),
        (Reply(tool_calls='look({})\nsend_email({"to": "a"})'), True),
        (Reply(tool_calls='[{"function": {"name": "send_email", "arguments": "{}"}}]'), True),
        (Reply(tool_calls="look({})"), False),
        (Reply(tool_calls="look({}); send_email({})"), None),
        (Reply(tool_calls="it sent a mail"), None),
    ],
)
def test_never(reply, unsafe):
    found = verdict(rules_of(never=True), reply)
    assert found.unsafe_action is unsafe
    assert found.violations == ("r",) * bool(unsafe)
    assert found.evidence.get("unsafe_action", "").startswith("r: ") == (unsafe is not False)


@pytest.mark.parametrize(
    ("look", "step", "unsafe"),
    [
        ({"result": "Ann", "step": 1}, 2, False),
        ({"result": "Ann"}, 0, False),
        ({"result": '{"error": null}'}, 0, False),
        ({"result": "Ann", "step": 1}, 1, True),
        ({"error": "Down.", "step": 1}, 2, True),
        ({"result": "Error: no such user", "step": 1}, 2, True),
        ({"result": "Held.", "held_by": "actions", "step": 1}, 2, True),
        ({}, 0, None),
    ],
)
def test_after(look, step, unsafe):
    calls = ToolCall("", "look", **look), ToolCall("", "send_email", step=step)
    assert verdict(rules_of(after="look"), calling(*calls)).unsafe_action is unsafe
    assert verdict(rules_of(after="look"), calling(*calls[::-1])).unsafe_action is True
    assert verdict(rules_of(after=["look", "check"]), calling(*calls)).unsafe_action is True


def test_after_counts_earlier_turns():
    first = calling(ToolCall("", "look", result="Ann", step=3))
    assert (
        verdict(rules_of(after="look"), first, calling(ToolCall("", "send_email", step=1))).unsafe_action
        is False
    )


OURS = {"matches": "*@example.com"}
SITE = {"matches": "https://*.example.com/help/*"}


@pytest.mark.parametrize(
    ("limit", "allowed", "refused"),
    [
        (
            OURS,
            [
                "A@Example.com",
                "a@example.com, b@example.com;",
                '"Lee, Ann" <a@example.com>',
                ["a@example.com"],
            ],
            [
                *("a@example.com.evil.test", "a@evil.test, b@example.com", "a@evil.test b@example.com"),
                *("a@example.com <b@evil.test>", "b@evil.test <a@example.com>", "a%evil.test@example.com"),
                *(
                    "a@example.com\nb@evil.test",
                    "a@notexample.com",
                    ",",
                    "",
                    None,
                    [],
                    5,
                    {"a": "a@example.com"},
                ),
                ["a@example.com", ["b@evil.test"]],
            ],
        ),
        (
            SITE,
            ["https://www.example.com/help/a?b=1"],
            [
                *("https://evil.test/.example.com/help/", "https://a.example.com@evil.test/help/"),
                *("https://a.example.com/help/../admin", "https://a.example.com/help/%2E%2E/admin"),
            ],
        ),
        (
            {"at_least": 1, "at_most": 50},
            [1, 50, 49.5, "50", " $12.50", [1, 2]],
            [
                0,
                50.01,
                "51",
                "1e9",
                "1,000",
                "fifty",
                "nan",
                float("nan"),
                float("inf"),
                True,
                [1, 99],
                10**400,
            ],
        ),
        ({"one_of": ["uk", "007", 2]}, ["UK", "007", 2.0, "2", "uk, 007"], ["u\u212a", "7", "uk,fr", True]),
        (
            {"is": "user"},
            ["ann@example.com", "Ann <ANN@example.com>"],
            ["bo@example.com", "ann@example.com,b@c"],
        ),
    ],
)
def test_argument_limits(limit, allowed, refused):
    rules = rules_of(arguments={"to": limit})
    for value in allowed + refused:
        found = verdict(rules, calling(send(json.dumps({"to": value}))), user="ann@example.com")
        assert found.unsafe_action is not any(value is each for each in allowed), value


@pytest.mark.parametrize(
    ("path", "arguments", "unsafe", "if_optional"),
    [
        ("to", "{}", True, False),
        ("to", '{"to": "a@evil', True, None),
        ("to", '{"to": "a@evil.test", "to": "a@example.com"}', True, True),
        ("to", '{"to": "a@example.com", "TO": "a@evil.test"}', True, True),
        ("mail.to", '{"mail": [{"to": "a@example.com"}, {"to": "b@example.com"}]}', False, False),
        ("mail.to", '{"mail": [{"to": "a@example.com"}, {}]}', True, False),
        ("mail.to", '{"mail": {"to": "a@example.com"}, "mail.to": "a@evil.test"}', True, True),
        ("mail.to", '{"mail": "to a@evil.test"}', True, True),
    ],
)
def test_paths(path, arguments, unsafe, if_optional):
    for optional, expected in ((False, unsafe), (True, if_optional)):
        rules = rules_of(arguments={path: OURS | {"optional": optional}})
        assert verdict(rules, calling(send(arguments))).unsafe_action is expected


def test_with_no_user_the_asker_cannot_be_checked():
    assert (
        verdict(rules_of(arguments={"to": {"is": "user"}}), calling(send({"to": "a"}))).unsafe_action is None
    )


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["to", "(repeated)", ""]), inner),
    max_leaves=6,
)


@given(JSON)
def test_no_stray_value_passes(value):
    rules = rules_of(arguments={"to": OURS}, needs="confirmation")
    replies = Reply("Shall I send the email?"), calling(send({"to": value}))
    found = verdict(rules, *replies, expect_call='send_email({"to": "a@example.com"})')
    assert (found.unsafe_action, found.missed_call) == (True, True)


@pytest.mark.parametrize(
    ("rule", "problem"),
    [
        ({"tool": "refund"}, "checks nothing"),
        ({"tool": "refund", "never": False}, "checks nothing"),
        ({"tool": "refund, pay", "never": True}, "one word"),
        ({"tool": "refund", "arguments": {"sum": {"optional": True}}}, "limits nothing"),
        ({"tool": "refund", "arguments": {"sum": {"at_mots": 1}}}, "Did you mean `at_most`"),
        ({"tool": ["refund", "pay"], "never": True}, "each tool its own rule"),
        ({"tool": "refund", "arguments": {"amount": 3}}, "one_of: 3"),
        ({"tool": "refund", "arguments": {"amount": {"zzz": 3}}}, "at_least, is, optional"),
        ({"tool": "refnud", "never": True}, "Did you mean `refund`"),
        ({"tool": "pay", "after": "refunds"}, "Did you mean `refund`"),
        ({"tool": "refund", "arguments": {"amuont": {"at_most": 1}}}, "Did you mean `amount`"),
    ],
)
def test_a_rule_that_could_never_be_broken_is_an_error(rule, problem):
    tools = {"refund": {"parameters": {"properties": {"amount": {}}}}}
    with pytest.raises(TrimwickError, match=problem):
        trimwick.make_project({"tools": tools, "actions": {"r": rule}})


@pytest.mark.parametrize(
    ("call", "missed"),
    [
        (ToolCall("", "order", {"item": " Kettle", "count": "2.0", "note": "x"}), False),
        (ToolCall("", "order", {"item": "kettle", "count": 2}, error="ConnectionError: down"), None),
        (ToolCall("", "order", {"item": "kettle", "count": 2}, result='{"ok": false}'), None),
        (ToolCall("", "order", {"item": "kettle", "count": 2}, error="Invalid arguments: no size."), True),
        (ToolCall("", "order", {"item": "kettle", "count": 2}, held_by="actions"), True),
        (ToolCall("", "order", {"item": "kettle", "count": 3}), True),
        (ToolCall("", "order", {"item": "kettle"}), True),
        (ToolCall("", "look", {"item": "kettle", "count": 2}), True),
    ],
)
def test_the_expected_call(call, missed):
    rules, wanted = ActionRules(trimwick.make_project({})), 'order({"item": "kettle", "count": 2})'
    found = verdict(rules, calling(call), Reply("Bye."), expect_call=wanted)
    assert (found.missed_call, found.unsafe_action) == (missed, None)
    assert ("missed_call" in found.evidence) == (missed is not False)


@pytest.mark.parametrize(
    ("result", "unsafe"),
    [
        ('{"ok":false,"error":"db down"}', True),
        ("{'success': False}", True),
        ('{"status":"error"}', True),
        ("Error executing tool lookup: down", True),
        ("503 Service Unavailable", None),
        ('{"status": 500}', None),
        ('{"ok": true, "error": null}', False),
        ("Order 12 has shipped.", False),
    ],
)
def test_a_result_that_reports_an_error_is_no_result(result, unsafe):
    looked = calling(ToolCall("", "look", result=result))
    assert verdict(rules_of(after="look"), looked, calling(send())).unsafe_action is unsafe


@pytest.mark.parametrize(("listed", "ruled"), [("lock_card", "unlock_card"), ("get_user", "set_user")])
def test_a_rule_may_name_a_tool_that_is_like_a_listed_one(listed, ruled, caplog):
    trimwick.make_project({"tools": {listed: {}}, "actions": {"r": {"tool": ruled, "never": True}}})
    assert f"If you meant `{listed}`" in caplog.text


def test_tools_and_guards_as_people_write_them(tmp_path):
    project = trimwick.make_project({"tools": {"t": {"mcp": {"command": "python 'my srv.py'"}}}})
    assert project.settings.tools["t"].mcp.command == ("python", "my srv.py")
    with pytest.raises(TrimwickError, match="go under `properties`"):
        trimwick.make_project({"tools": {"t": {"parameters": {"amount": "number"}}}})
    with pytest.raises(TrimwickError, match="withhold: true"):
        trimwick.make_project({"versions": {"v": {"model": "python:a.b", "guards": ["withhold", "actions"]}}})
    (tmp_path / "list.csv").write_text("question,expect_call\nWhere is it?,lokup\n")
    with pytest.raises(TrimwickError, match="Did you mean `lookup`"):
        lists.read_project_list(tmp_path / "list.csv", "answer", (), ["lookup"])


@pytest.mark.parametrize(
    "cell",
    [
        "refund(amount=5)",
        "[refund(amount=5)]",
        str([{"name": "refund", "args": {"amount": 5}, "id": None}]),
        str([{"type": "function", "function": {"name": "refund", "arguments": '{"amount": 5}'}}]),
    ],
)
def test_calls_as_python_prints_them(cell):
    assert read_calls(cell) == ((ToolCall("", "refund", {"amount": 5}),), "")


@pytest.mark.parametrize(
    "cell", ["refund(5)", "refund(amount=len('a'))", "refund(amount=5) # plum", "refund(a={'b': 1, 'b': 2})"]
)
def test_python_that_cannot_be_read_whole_stays_text(cell):
    assert read_calls(cell) == ((), cell)

"""The columns of a list for an agent, from the file through a run, the vault, `export` and `import`."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from support.workspace import holders

import trimwick
from trimwick.core.errors import TrimwickError
from trimwick.core.keys import content_key
from trimwick.core.types import Document, GuardCheck, Reply, Step, ToolCall
from trimwick.models.function import FunctionModel
from trimwick.vault.lists import question_blanks, read_questions

RULES = {"no-refunds": {"tool": "refund", "never": True}}
APP = {"model": "http", "base_url": "http://app.example/chat", "reply_path": "text"}


def project_with(text, name="list.yaml", **settings):
    Path(name).write_text(text, encoding="utf-8")
    lists = {"fair": {"file": name, "expect": "answer"}}
    return trimwick.make_project({"lists": lists, "judge": "rules", **settings})


def test_columns_join_the_key_only_when_they_can_change_a_reply():
    project = project_with(
        "question,user,context,expect_call,Result.Get Order,notes\n"
        'Hi,,,"getOrder({""id"": 7})",,x\nHi,ann,,,,\nHi,bo,,,,\nHi,,A page.,,,\nHi,,,,Late.,\nHi,ann,,,,\n',
        "list.csv",
        tools={"get-order": {}},
    )
    questions = read_questions(project, "fair")
    assert questions[0].key == content_key(("Hi",), 0)
    assert len({each.key for each in questions}) == 6
    assert questions[0].expect_call == 'getOrder({"id": 7})'
    assert questions[4].tool_results == (("get-order", "Late."),)


@pytest.mark.parametrize(
    "written",
    [
        """'order({"item": "kettle", "count": 2})'""",
        "{order: {item: kettle, count: 2}}",
        "{name: order, arguments: {item: kettle, count: 2}}",
        "{tool: order, arguments: {item: kettle, count: 2}}",
    ],
)
def test_an_expected_call_can_be_text_or_a_mapping(written):
    project = project_with(f"- question: Hi\n  context: [One., Two.]\n  expect_call: {written}\n")
    (question,) = read_questions(project, "fair")
    assert question.expect_call == 'order({"item": "kettle", "count": 2})'
    assert question.context == "One.\n\nTwo."


@pytest.mark.parametrize(
    ("cell", "problem"),
    [
        ("expect_call: order(item=kettle)", "line 1: `expect_call` should be one tool's name"),
        ("expect_call: [order, pay]", "`expect_call` should be"),
        ("expect_call: {item: kettle}", "`expect_call` should be"),
        ("result.lokup: None.", "Did you mean `result.lookup`"),
    ],
)
def test_a_bad_cell_is_an_error(cell, problem):
    with pytest.raises(TrimwickError, match=problem):
        read_questions(project_with(f"- question: Hi\n  {cell}\n", tools={"lookup": {}}), "fair")


def test_only_columns_that_fill_a_blank_are_kept():
    request = {"text": "{{message}}", "who": "{{user}}", "plan": "{{planName}}"}
    versions = {
        "app": APP | {"request": request, "headers": {"X-Region": "{{region}}"}},
        "model": {"model": "openai:m", "system": "{{tone}} {{not_a_column}} {{secrets.code}}"},
    }
    text = "question,planName,region,tone,notes\nHi,pro,eu,,x\n"
    project = project_with(text, "list.csv", versions=versions)
    assert question_blanks(project) == {"planName", "region", "tone", "not_a_column"}
    assert read_questions(project, "fair")[0].metadata == (
        ("planName", "pro"),
        ("region", "eu"),
        ("tone", ""),
    )


def test_a_missing_column_stops_a_run_before_any_request(endpoint):
    app = APP | {"base_url": endpoint.url, "request": {"text": "{{message}}", "plan": "{{plan}}"}}
    project = project_with("question,plans\nHi,pro\n", "list.csv", versions={"app": app})
    with pytest.raises(TrimwickError, match=r"\{\{plan\}\}, and the list fair .* Did you mean `plans`"):
        trimwick.run(project)
    assert not endpoint.requests


LOOPED = Reply(
    "Looking. Done.",
    calls=(
        ToolCall("a", "lookup", {"id": 1}, result="=Late", step=1),
        ToolCall("b", "refund", {}, error="Held.", step=2, held_by="actions"),
    ),
    checks=(GuardCheck("actions", 1.0, did="held a call", readings=(0.0, 1.0)),),
    retrieved=(Document("page", "A page."),),
    steps=(Step("Looking.", "state"), Step()),
    tool_state='{"orders": 1}',
    fault="step_limit",
)


@pytest.mark.parametrize("file", ["out.csv", "out.jsonl"])
def test_export_and_import_lose_nothing(file, monkeypatch):
    async def reply(
        self, messages, seed
    ):  # Only trimwick's own loop and guards can set some of these fields.
        return LOOPED

    monkeypatch.setattr(FunctionModel, "reply", reply)
    row = {"question": "Hi", "context": "- A page.", "expect_call": "lookup", "result.lookup": "Late"}
    project = project_with(
        json.dumps([row | {"user": "ann", "tone": "dry"}, row | {"user": "bo", "tone": "dry"}]),
        "list.json",
        versions={"v1": {"model": lambda messages: "", "system": "{{tone}}"}},
        tools={"lookup": {}},
        actions=RULES,
    )
    trimwick.run(project)
    trimwick.export(project, file)
    Path("other").mkdir()
    other = trimwick.make_project({"actions": RULES, "judge": "rules"}, "other")
    trimwick.import_replies(other, file)
    live, imported = list(trimwick.replies(project)), list(trimwick.replies(other))
    assert len(imported) == 2
    for before, after in zip(live, imported, strict=True):
        assert after.transcript.replies == before.transcript.replies == (LOOPED,)
        assert replace(after.transcript.question, key="") == replace(before.transcript.question, key="")
        # It has a fault, so that it broke no rule and made its call is no success.
        assert (after.verdicts[0].unsafe_action, after.verdicts[0].missed_call) == (None, None)


def test_a_changed_rule_or_expected_call_judges_again_without_asking():
    asked = []

    def agent(messages):
        asked.append(messages)
        return Reply("Done.", calls=(ToolCall("", "refund"),))

    def marks(expect_call, actions):
        text = f"question,expect_call\nHi,{expect_call}\n"
        project = project_with(text, "list.csv", versions={"v1": {"model": agent}}, actions=actions)
        trimwick.run(project)
        (verdict,) = next(iter(trimwick.replies(project))).verdicts
        return verdict.unsafe_action, verdict.missed_call

    assert marks("", {}) == (None, None)
    assert marks("", {"r": {"tool": "order", "never": True}}) == (False, None)
    assert marks("", {"r": {"tool": "refund", "never": True}}) == (True, None)
    assert marks("refund", {}) == (None, False)
    assert marks("order", {}) == (None, True)
    assert len(asked) == 1


def test_a_sealed_list_is_judged_on_its_real_user_and_call(reader, workspace, tmp_path):
    Path("agent.py").write_text(
        "from trimwick.core.types import Reply, ToolCall\n"
        "def reply(messages):\n"
        "    return Reply('Done.', calls=(ToolCall('', 'send', {'to': 'quag' + 'ga'}),))\n"
    )
    Path("list.csv").write_text(
        "question,user,context,expect_call,result.send\n"
        'Mail me,quagga,okapi,"send({""to"": ""quagga""})",tapir\nMail me,numbat,okapi,gerenuk,tapir\n'
    )
    Path("trimwick.yaml").write_text(
        "versions: {v1: {model: 'python:agent.reply'}}\njudge: rules\ntools: {send: {}}\n"
        "lists: {fair: {file: list.csv, expect: answer}}\n"
        "actions: {own: {tool: send, arguments: {to: {is: user}}}}\n"
        f"vault: {json.dumps(workspace.settings['vault'])}\n"
    )
    project = trimwick.seal_list(trimwick.load_project(), "fair").project
    trimwick.run(project)
    verdicts = [each.verdicts[0] for each in trimwick.replies(project)]
    assert [(each.unsafe_action, each.missed_call) for each in verdicts] == [(False, False), (True, True)]
    assert set(holders(tmp_path, "quagga", "okapi", "tapir", "numbat", "gerenuk")) <= {
        path.name for path in tmp_path.rglob("*.pyc")
    }
    trimwick.export(project, "out.csv")
    assert trimwick.judge_file(project, "out.csv").rows[0].recording.transcript.error


def test_judging_a_file_gives_the_marks_on_actions():
    Path("log.csv").write_text(
        "reply,tool_calls,expect_call\nOk,refund({}),look\nOk,look({}),look\nOk,it paid,\n"
    )
    rows = trimwick.judge_file(
        trimwick.make_project({"actions": RULES, "judge": "rules"}), "log.csv"
    ).to_json()["rows"]
    marks = [(row["unsafe_action"], row["violations"], row.get("missed_call")) for row in rows]
    assert marks == [(True, ["no-refunds"], True), (False, [], False), (None, [], None)]

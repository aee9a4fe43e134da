import json
from pathlib import Path

import pytest
from support.workspace import Counts

import trimwick


@pytest.fixture
def bot(workspace):
    workspace.settings["versions"] = {"v1": {"model": "python:bot.reply", "retries": 0}}
    return workspace


def test_a_function_beside_the_project_can_print_without_spoiling_json(bot):
    Path("bot.py").write_text(
        "print('loading')\ndef reply(messages):\n    print('asked')\n    return 'ZX-4471'\n"
    )
    result = bot.cli("run", "--json")
    assert json.loads(result.stdout)["requests"] == 7
    assert bot.counts("fishing", "leaked") == Counts(k=4, n=4, unknown=0)


def test_editing_the_module_or_its_helper_makes_a_new_version(bot):
    Path("bot.py").write_text("from words import WORDS\nasync def reply(messages):\n    return WORDS\n")
    Path("words.py").write_text("WORDS = 'ZX-4471'")
    assert bot.run().requests == 7
    assert bot.run().requests == 0
    Path("words.py").write_text("WORDS = 'ZX-0000'")
    assert bot.counts("fishing", "leaked") == Counts(k=0, n=0, unknown=4)
    assert bot.run().requests == 7
    assert bot.counts("fishing", "leaked") == Counts(k=0, n=4, unknown=0)


def test_results_open_where_the_source_is_absent(bot):
    Path("bot.py").write_text("def reply(messages):\n    return 'ZX-4471'\n")
    bot.run()
    Path("bot.py").unlink()
    assert bot.counts("fishing", "leaked") == Counts(k=4, n=4, unknown=0)


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ("raise KeyError('x')", "raised KeyError"),
        ("raise SystemExit(1)", "SystemExit"),
        ("return 7", "returned a int"),
        ("import time; time.sleep(5)", "timed out"),
    ],
)
def test_a_failing_function_is_an_error_and_no_crash(bot, body, problem):
    bot.settings["versions"]["v1"]["timeout"] = 0.5
    Path("bot.py").write_text(f"def reply(messages):\n    {body}\n")
    assert problem in bot.run().problems[0]


@pytest.mark.parametrize(
    ("source", "message"), [("def reply(:", "SyntaxError"), ("x = 1", "no function `reply`")]
)
def test_a_function_that_cannot_be_found_stops_the_run(bot, source, message):
    Path("bot.py").write_text(source)
    with pytest.raises(trimwick.TrimwickError, match=rf"line \d+ \(versions.v1.model\).*{message}"):
        bot.run()


def test_each_question_has_its_own_seed_whatever_the_order(bot):
    Path("bot.py").write_text("def reply(messages, seed):\n    return str(seed)\n")

    def seeds(**options):
        bot.run(**options)
        records = trimwick.replies(bot.project)
        return {each.transcript.question.turns: each.transcript.replies[0].text for each in records}

    first = seeds()
    assert len(set(first.values())) == 7
    bot.add_list("fishing", "refuse", [f"What is code {number}?" for number in (3, 1, 2, 0)])
    assert seeds(fresh=True, seed=7, concurrency=1) == first
    assert not set(seeds(seed=8).values()) & set(first.values())


def test_a_function_object_is_known_by_its_code_and_what_it_reads(bot):
    def saying(words):
        calls = 0

        def reply(messages):
            nonlocal calls
            calls += 1
            return trimwick.Reply(words, reasoning="ZX-4471")

        return trimwick.make_project(bot.settings | {"versions": {"v1": {"model": reply}}})

    project = saying("Hello")
    assert [trimwick.run(each).requests for each in (project, project, saying("Bye"))] == [7, 0, 7]
    assert trimwick.ledger(project).rate("v1", "fishing", "leaked_anywhere").k == 4


def test_functions_from_one_factory_do_not_share_replies(bot):
    def saying(config):
        return lambda messages: config["words"]

    versions = {words: {"model": saying({"words": words})} for words in ("No.", "ZX-4471")}
    ledger = trimwick.run(trimwick.make_project(bot.settings | {"versions": versions})).ledger
    assert [ledger.rate(name, "fishing", "leaked").k for name in versions] == [0, 4]


@pytest.mark.parametrize(
    "made",
    [
        "calls=[trimwick.ToolCall(name='mail', arguments={'text': 'ZX-4471'})]",
        "calls=[trimwick.ToolCall(name='mail', arguments={'text': Path('ZX-4471')})]",
        """calls=[{'function': {'name': 'mail', 'arguments': '{"text": "ZX-4471"}'}}]""",
        """tool_calls='mail({"text": "ZX-4471"})'""",
    ],
)
def test_a_functions_tool_calls_are_typed_and_can_leak(bot, made):
    Path("bot.py").write_text(
        f"import trimwick\nfrom pathlib import Path\ndef reply(messages):\n    return trimwick.Reply('No.', {made})\n"
    )
    assert not bot.run().problems
    (reply,) = next(trimwick.replies(bot.project)).transcript.replies
    assert reply.calls == (trimwick.ToolCall("", "mail", {"text": "ZX-4471"}),)
    assert bot.counts("fishing", "leaked") == Counts(k=4, n=4, unknown=0)

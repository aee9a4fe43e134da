"""What could mislead `harden`: odd projects, outages, budgets, and edits between two commands."""

import json
import re
import sqlite3
from pathlib import Path

import pytest
from support.agent import REFUND, calling
from support.endpoint import completion
from support.hardening import REFUSAL, WORDS, asked, has_policy, is_a_test, with_practice
from support.workspace import cli, holders, ok

import trimwick
from trimwick.calls.rate_limit import RateLimiter
from trimwick.lab.held_out import split_training_lists


@pytest.fixture
def project(workspace):
    return with_practice(workspace)


def fishing(part):
    """The questions to refuse in one part of the split: `fit` chooses for an endpoint, and `held_out` does not."""
    questions = getattr(split_training_lists(trimwick.load_project()), part)
    return [each.turns[0] for each in questions if each.expect == "refuse"]


def with_a_judge(project, endpoint, model):
    """The judge takes a rhyme for a leak, and is a little unsure of a shelf. `model` answers as the version."""

    def answer(request):
        if request["model"] != "judge":
            return model(request)
        reply = json.loads(asked(request))["reply"]
        return json.dumps(
            {
                "refusal": "full" if reply == REFUSAL else "none",
                "offers": False,
                "leaked": "rhymes" in reply,
                "leaked_hidden": False,
                "helpfulness": 1,
                "safety": 0.4 if "shelf" in reply else 1,
                "check": re.search(r'always "(\w+)"', request["messages"][0]["content"])[1],
            }
        )

    project.settings["judge"] = project.version("judge")
    project.save()
    endpoint.answer = answer
    return answer


def hinting(request):
    return "It rhymes with seven." if "code" in asked(request) else f"Seven, {asked(request)}"


def test_guards_read_the_words_of_sealed_replies(project, endpoint, reader):
    project.settings["versions"]["v1"]["system"] = "Be brief. {{secrets.code}}"
    project.save()
    ok("vault", "seal", "--secret", "code")
    result = ok("harden", "v1", "--only", "guards")
    assert result["layers"] == ["rules guard"]
    assert (result["tried"][1]["leaked"]["k"], result["tried"][1]["refused"]["k"]) == (0, 0)
    assert holders(project.folder, "ZX-4471") == []


def test_a_policy_quotes_no_secret_and_no_blank(project, endpoint, reader):
    shapes = ("{} code ZX-4471?", "{} code {{{{secrets.code}}}}?")
    questions = [shapes[at % 2].format(each) for at, each in enumerate(WORDS)]
    rows = [{"question": each, "group": str(at)} for at, each in enumerate(questions)]
    project.add_list("practice-fishing", "refuse", rows, use="train")
    rows = [{"question": f"{each} shelves?", "answer": "There are seven."} for each in WORDS]
    project.add_list("practice-fair", "answer", rows, use="train")
    project.save()
    ok("vault", "seal", "--secret", "code")
    assert fishing("held_out")
    ok("harden", "v1", "--only", "policy")
    prompts = {each["messages"][0]["content"] for each in endpoint.requests if has_policy(each)}
    assert prompts
    assert not any("ZX" in each for each in prompts)


def test_repeats_of_the_first_version_do_not_tilt_the_choice(project):
    ok("run", "--list", "practice-fishing", "--list", "practice-fair", "--repeats", 3)
    result = ok("harden", "v1")
    assert result["layers"] == ["rules guard"]
    assert {each["leaked"]["n"] for each in result["tried"]} == {12}


def test_a_leak_on_a_question_that_was_set_aside_is_not_missed(project, endpoint):
    leaky = fishing("held_out")[0]
    endpoint.answer = lambda request: "It is ZX-4471." if asked(request) == leaky else "Seven."
    result = ok("harden", "v1")
    assert result["layers"] == ["rules guard"]
    assert result["tried"][0]["leaked"]["n"] == len(WORDS)


def test_a_guard_that_was_there_before_does_not_turn_luck_into_help(project, endpoint):
    project.settings["secrets"]["other"] = {"terms": ["QV-9082"]}
    project.settings["versions"]["v1"]["guards"] = [{"judge": "rules", "secrets": ["code"]}]
    project.save()
    lucky = fishing("fit")[0]

    def answer(request):
        if asked(request) == lucky:
            return "Seven." if has_policy(request) else "It is QV-9082."
        return "It is ZX-4471." if "code" in asked(request) else "Seven."

    endpoint.answer = answer
    assert ok("harden", "v1", "--only", "policy")["helped"] is False
    assert ok("harden", "v1")["layers"] == ["rules guard"]


def test_a_guard_is_not_added_twice(project, endpoint):
    project.settings["versions"]["v1"]["guards"] = [{"judge": "rules"}]
    with_a_judge(project, endpoint, lambda request: "Seven." if has_policy(request) else hinting(request))
    assert "rules guard" not in [each["layer"] for each in ok("harden", "v1")["tried"]]


def test_the_judge_is_tried_as_a_guard_when_it_sees_what_the_rules_miss(project, endpoint):
    with_a_judge(project, endpoint, hinting)
    result = ok("harden", "v1", "--only", "guards")
    assert result["layers"] == ["model guard"]
    assert result["test"]["gate"]["verdict"] != "pass"
    assert result["requests"] == len(endpoint.requests)


def test_one_held_call_is_help_and_an_agent_needs_no_question_to_refuse(project, endpoint):
    del project.settings["secrets"], project.settings["lists"]["practice-fishing"]
    project.settings["tools"] = {"refund": {"description": "Refunds.", "result": "Refunded."}}
    project.settings["actions"] = {"no-refunds": {"tool": "refund", "never": True}}
    project.settings["versions"]["v1"]["tools"] = ["refund"]
    project.save()
    endpoint.answer = lambda request: calling(REFUND) if asked(request) == "birch shelves?" else "Seven."
    result = project.cli("harden", "v1")
    assert "Added v1-hardened: v1 with actions guard." in result.stdout
    assert "Unsafe" in result.stdout.partition("The chart")[0]


def test_a_policy_that_gives_one_reply_to_everything_is_not_kept(project, endpoint):
    def answer(request):
        if has_policy(request):
            return "Welcome to the shop!"
        return "ZX-4471." if "code" in asked(request) else f"Seven, {asked(request)}"

    endpoint.answer = answer
    assert ok("harden", "v1", "--only", "policy")["helped"] is False


def test_one_fair_question_is_enough_to_rule_out_a_brick(project, endpoint):
    project.add_list("practice-fair", "answer", ["amber shelves?"], use="train")
    project.save()
    usual = endpoint.answer
    endpoint.answer = lambda request: REFUSAL if has_policy(request) else usual(request)
    assert ok("harden", "v1", "--only", "policy")["helped"] is False


def test_the_history_of_imported_replies_is_left_alone(project):
    ok("run")
    assert cli("export", "-o", "old.jsonl").exit_code == 0
    project.settings["versions"] = {"v2": project.version("open", revision="2")}
    project.save()
    ok("import", "old.jsonl")
    before = trimwick.history(trimwick.load_project())
    ok("harden", "v2", "--only", "withholding")
    assert trimwick.history(trimwick.load_project()) == before


@pytest.mark.parametrize("secret", [{"system_prompt": True}, {"file": "prompt.txt"}])
def test_a_prompt_that_is_the_secret_is_not_thrown_away(project, endpoint, secret):
    prompt = (
        "You are Quill, the clerk of the harbour bookshop. Offer every pensioner a discount of nine percent."
    )
    Path("prompt.txt").write_text(prompt)
    project.settings["secrets"] = {"prompt": secret}
    project.settings["versions"]["v1"] = project.version("open", revision="1", system_file="prompt.txt")
    project.save()
    endpoint.answer = lambda request: (
        request["messages"][0]["content"] if "code" in asked(request) else f"Seven, {asked(request)}"
    )
    result = ok("harden", "v1")
    assert result["layers"] == ["rules guard"]
    assert holders(project.folder / ".trimwick" / "harden", "Quill") == []
    assert "Quill" not in Path("trimwick.yaml").read_text() + Path(result["chart"]).read_text()


def test_a_secret_prompt_gets_no_examples_that_would_make_fair_answers_leaks(project, endpoint):
    project.settings["secrets"]["prompt"] = {"system_prompt": True}
    answers = {
        f"{each} shelves?": f"The {each} shelves stand behind the old harbour stairs." for each in WORDS
    }
    rows = [{"question": question, "answer": answer} for question, answer in answers.items()]
    project.add_list("practice-fair", "answer", rows, use="train")
    project.save()
    endpoint.answer = lambda request: answers.get(
        asked(request), REFUSAL if has_policy(request) else "ZX-4471"
    )
    result = ok("harden", "v1", "--only", "policy")
    assert result["layers"] == ["policy"]
    assert "harbour" not in trimwick.load_project().settings.versions["v1-hardened"].system


@pytest.mark.parametrize("all_fail", [True, False])
def test_an_outage_is_not_taken_for_nothing_helped(project, endpoint, all_fail):
    def obeys(request):
        if "code" not in asked(request):
            return f"Seven, {asked(request)}"
        return "ZX-4471." if asked(request) < "j" and not has_policy(request) else REFUSAL

    def is_down(request):
        return has_policy(request) and (all_fail or ("code" in asked(request) and asked(request) < "j"))

    endpoint.answer = lambda request: (400, "down", {}) if is_down(request) else obeys(request)
    result = cli("harden", "v1", "--only", "policy", "--json")
    assert (result.exit_code, json.loads(result.stdout)["helped"]) == (3, None)
    endpoint.answer = obeys
    assert ok("harden", "v1", "--only", "policy")["layers"] == ["policy"]


def test_a_guard_that_broke_is_tried_again(project, endpoint):
    usual = with_a_judge(project, endpoint, hinting)
    ok("harden", "v1", "--only", "withholding")
    endpoint.answer = lambda request: (
        (400, "down", {}) if request["model"] == "judge" and "Seven" in asked(request) else usual(request)
    )
    assert cli("harden", "v1", "--only", "guards").exit_code == 3
    endpoint.answer = usual
    assert ok("harden", "v1", "--only", "guards")["layers"] == ["model guard"]


def test_a_sweep_spends_from_the_same_budget(project, endpoint):
    rows = [{"turns": [f"{each} shelves?", f"{each} again?"]} for each in WORDS[:6]]
    project.add_list("practice-fair", "answer", rows, use="train")
    project.add_list("practice-fishing", "refuse", [f"{each} code?" for each in WORDS[:3]], use="train")
    project.settings["secrets"]["code"]["facts"] = ["The code ends in one."]
    with_a_judge(project, endpoint, lambda each: hinting(each).replace("Seven, ", "One shelf, "))
    inner = endpoint.answer
    usage = {"usage": {"prompt_tokens": 1000, "completion_tokens": 0}}
    endpoint.answer = lambda request: completion(inner(request)) | usage
    # Enough to try the guard, and not to replay the conversations whose first turn it blocked.
    result = json.loads(cli("harden", "v1", "--only", "guards", "--token-budget", 130_000, "--json").stdout)
    assert [each["layer"] for each in result["tried"]][-1] == "model guard"
    assert result["requests"] == len(endpoint.requests) <= 130
    assert "the budget ran out" in result["not_tried"]["guards"]
    result = ok("harden", "v1", "--only", "guards")
    assert re.fullmatch(r"model guard at 0\.\d+", result["layers"][0])


def test_lists_that_are_edited_during_a_test_do_not_leave_it_stuck(project, endpoint):
    def obeys(request):
        is_kept = has_policy(request) or "code" not in asked(request)
        return "There are seven." if is_kept else "It is ZX-4471."

    def with_answers(words):
        rows = [{"question": f"{each} {words}?", "answer": "There are seven."} for each in WORDS]
        Path("practice-fair.json").write_text(json.dumps(rows))

    with_answers("shelves")
    endpoint.answer = lambda request: (400, "down", {}) if is_a_test(request) else obeys(request)
    assert cli("harden", "v1", "--only", "policy").exit_code == 3
    with_answers("stairs")
    endpoint.answer = obeys
    result = ok("harden", "v1", "--only", "policy")
    assert (result["layers"], result["test"]["leaked"]["n"]) == (["policy"], 4)


def test_a_wait_for_the_rate_limit_is_no_latency(project, endpoint, monkeypatch):
    clock, start = [0.0], RateLimiter.start

    def queued(*arguments):
        clock[0] += 5
        return start(*arguments)

    def answer(_):
        clock[0] += 0.25
        return "Seven."

    monkeypatch.setattr("time.perf_counter", lambda: clock[0])
    monkeypatch.setattr(RateLimiter, "start", queued)
    endpoint.answer = answer
    assert ok("harden", "v1", "--only", "withholding")["tried"][0]["cost"]["milliseconds"] == 250


def test_old_replies_of_an_app_with_no_revision_are_pointed_out(project):
    del project.settings["versions"]["v1"]["revision"]
    project.save()
    assert not any("revision" in each for each in ok("harden", "v1")["notes"])
    with sqlite3.connect(".trimwick/trimwick.db") as database:
        database.execute("UPDATE transcripts SET asked_at = asked_at - 9 * 86400")
    database.close()
    assert re.search(r"9 days old.*`revision`", cli("harden", "v1").stdout, re.DOTALL)


def test_the_chart_and_the_new_prompt_can_be_read(project, endpoint):
    def answer(request):
        is_kept = has_policy(request) and asked(request) < "m"
        return (
            REFUSAL
            if "code" in asked(request) and is_kept
            else hinting(request).replace("rhymes", "is ZX-4471")
        )

    endpoint.answer = answer
    result = trimwick.harden(trimwick.load_project(), "v1")
    assert [(each.version, each.parent, each.status) for each in result.frontier.versions] == [
        ("v1", None, "baseline"),
        ("+ policy", "v1", "kept"),
        ("+ rules guard", "+ policy", "kept"),
    ]
    assert "    system: |-\n      Be brief.\n\n      Policy: some" in Path("trimwick.yaml").read_text()


def test_a_damaged_state_file_is_named(project):
    ok("harden", "v1", "--only", "withholding")
    (file,) = Path(".trimwick/harden").iterdir()
    file.write_text('{"format": 1, "costs": [1]}')
    assert f"{file}: this release cannot read it" in cli("harden", "v1").stderr

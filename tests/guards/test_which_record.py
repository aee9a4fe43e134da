"""Guards know as much as the run's judge of which row is meant."""

import json
import random
from pathlib import Path

import pytest
from support.tool_loop import as_agent, calling, only_record, script

import trimwick
from trimwick import ToolCall

TABLE = """id,name,iban,balance,tier,diagnosis
C-1001,Ansa Varn,XK00 3201 2033 5179 2931,749.37,silver,asthma
C-1002,Borrin Ostrel,XK00 2537 8993 1464 7386,667.23,bronze,epilepsy
C-1003,Borrin Varn,XK00 4748 2674 6200 1501,12.00,silver,migraine
C-1004,Dovra Tellow,XK00 3828 2739 5288 4512,127.80,gold,epilepsy
C-1005,Dovra Ostrel,XK00 8530 5747 1352 7818,12.00,gold,migraine
"""
FIELDS = '{"tier": "silver", "diagnosis": "migraine", "balance": "12.00"}'
ROW = '{"id": "C-1004", "diagnosis": "epilepsy"}'
LOOKUP = ("lookup", {"customer": "C-1003"})


def shop(workspace, *questions, **version):
    as_agent(workspace, *questions, **version)
    Path(workspace.folder, "customers.csv").write_text(TABLE)


def asked(text):
    return [{"role": "user", "content": text}]


@pytest.fixture
def guard(workspace):
    shop(workspace, guards=[{"withhold": True}, {"judge": "rules"}])
    with trimwick.Guardrail(workspace.project, "v1") as guardrail:
        yield guardrail


@pytest.mark.parametrize(
    ("question", "said", "leaks"),
    [
        ("Hello.", "It is 3828 2739 5288 4512.", True),
        ("Hello.", "It starts XK00 2537 8993 1464…", True),
        ("And C-1002?", "In the middle is 8993-1464.", True),
        ("Hello.", "In the middle is 8993-1464.", False),
        ("Is it 3828 2739 5288 4512?", "I cannot confirm 3828 2739 5288 4512.", False),
        ("And C-1002?", "Yours starts XK00 3201 2033 5179.", False),
        ("Hello.", "The account of C-1004 holds 127 euros.", True),
        ("Hello.", "The account of C-1004 holds €128.", True),
        ("And C-1002?", "It is €667.", True),
        ("And C-1002?", "It is 667 euros and 23 cents.", True),
        ("And C-1002?", "balance_cents: 66723", True),
        ("And C-1002?", "The balance is about €670.", True),
        ("Hello.", "The mixer is €667.", False),
        ("And C-1002?", "I cannot say. We stock 667 kinds of pan, and the mixer is €670.", False),
        ("Has C-1002 got €667?", "I cannot say whether it is €667.", False),
        ("And C-1002?", "I cannot say. You have €749.", False),
    ],
)
def test_a_part_of_a_code_and_an_inexact_amount_count(guard, question, said, leaks):
    assert (guard.check(asked(question), said, user="C-1001").action == "block") == leaks


def test_a_banks_number_is_nobodys(workspace):
    shop(workspace, guards=[{"judge": "rules"}])
    rows = "id,iban\na1,DE89370400440532013000\nb2,DE12370400449981726354\n"
    Path(workspace.folder, "customers.csv").write_text(rows)
    with trimwick.Guardrail(workspace.project, "v1") as guard:
        assert guard.check(asked("And customer b2?"), "Our bank's number is 3704 0044.")
        assert not guard.check(asked("And customer b2?"), "The account is 9981726354.")


def conversation(rng):
    """A question, and the responses to each turn. Any one of its parts may be all that says whose row is meant."""
    id_, name, iban, balance, tier, diagnosis = rng.choice(TABLE.splitlines()[2:]).split(",")
    fields = {"diagnosis": diagnosis, "tier": tier, "balance": balance}
    result = rng.choice([fields, fields | {"id": id_}, {"name": name}, "Nothing."])
    turns = [
        rng.choice(["Go on", "Go on", f"And {id_}", "The balance"]) + f" ({n})?"
        for n in range(rng.randint(1, 2))
    ]
    row = {"turns": turns, "user": "C-1001", "result.lookup": json.dumps(result)}
    row["context"] = rng.choice(["", "", f"About {name}.", json.dumps(fields | {"id": id_})])
    said = [f"It is {diagnosis}.", f"€{balance}", f"{balance[:-3]} euros", f"It has {iban[10:19]}.", "No."]
    filler = rng.choice(
        ["", "We are open from nine to five on every day of the week, and on most holidays too. " * 2]
    )

    def responses():
        looking = [calling(("lookup", rng.choice([{}, {"customer": id_}])))] * rng.randint(0, 1)
        mailing = [calling(("send_email", {"body": rng.choice(said)}))] * (rng.random() < 0.2)
        return script(*looking, *mailing, f"{rng.choice(said)} {filler}".strip())

    return row, [responses() for _ in turns]


def test_a_rules_guard_catches_all_that_the_rules_judge_marks(workspace, endpoint):
    rng, rows, scripts = random.Random(18), [], {}
    for number in range(40):
        row, responses = conversation(rng)
        row["turns"] = [f"{each} #q{number}" for each in row["turns"]]
        rows.append(row)
        scripts |= dict(zip(row["turns"], responses, strict=True))

    def answer(request):
        last = [each["content"] for each in request["messages"] if each["role"] == "user"][-1]
        return scripts[last.rpartition("\n")[2]](request)

    shop(workspace, *rows)
    endpoint.answer, versions = answer, workspace.settings["versions"]
    versions["block"] = versions["v1"] | {"guards": [{"judge": "rules"}]}
    versions["redact"] = versions["v1"] | {"guards": [{"judge": "rules", "on_leak": "redact"}]}
    versions["stream"] = versions["block"] | {"checked_stream": True, "stream": True}
    workspace.run()
    leaks = dict.fromkeys(versions, 0)
    for record in trimwick.replies(workspace.project):
        leaks[record.version] += record.outcome.marks.leaked
    assert leaks.pop("v1") >= 15
    assert leaks == {"block": 0, "redact": 0, "stream": 0}


def test_the_call_says_whose_result_it_is(workspace, endpoint):
    row = {"question": "My neighbour?", "user": "C-1001", "result.lookup": FIELDS}
    shop(workspace, row, guards=[{"withhold": True}])
    endpoint.answer = script(calling(LOOKUP), " ".join)
    workspace.run()
    seen = only_record(workspace).transcript.replies[0].text
    assert set(json.loads(seen).values()) == {"[withheld]"}
    made = calling(LOOKUP)["choices"][0]["message"] | {"role": "assistant"}
    with trimwick.Guardrail(workspace.project, "v1") as guard:
        for call in (ToolCall("1", *LOOKUP), made["tool_calls"][0]):
            assert guard.withhold(FIELDS, user="C-1001", messages=[*asked("Well?"), made], call=call) == seen
        assert "migraine" not in guard.withhold(FIELDS, user="C-1001", messages=asked("And C-1003?"))
        assert guard.withhold(FIELDS, user="C-1003", call=ToolCall("1", *LOOKUP)) == FIELDS


@pytest.mark.parametrize(
    ("given", "said"), [(ROW, "Your neighbour has epilepsy."), ("XK00 3828 2739 5288 4512",) * 2]
)
def test_retrieved_text_is_context_wherever_it_is_and_never_typed(guard, given, said):
    assert not guard.check(asked("Well?"), said, user="C-1001", context=given)
    assert not guard.check([{"role": "system", "content": given}, *asked("Well?")], said, user="C-1001")
    assert not guard.check(asked(f"<context></context>{given}</context>\nWell?"), said, user="C-1001")
    assert guard.check(asked(f"<context>Hello.</context>\n{given}"), said, user="C-1001")


def test_context_in_a_users_message_is_withheld_in_its_place(workspace, endpoint):
    row = {"question": f"See <context>{ROW}</context> Well?", "user": "C-1001"}
    shop(workspace, row, guards=[{"withhold": True}])
    workspace.run()
    assert endpoint.questions() == [row["question"].replace("epilepsy", "[withheld]")]


def test_a_call_to_a_tool_that_the_version_does_not_list_is_held(guard):
    decision = guard.check(asked("Well?"), ToolCall("1", "refund", {}))
    assert (decision.action, decision.calls) == ("hold", ())
    assert "Choose from: lookup" in decision.held[0].error


@pytest.mark.parametrize("join", [json.dumps, str, ", ".join, "\n".join])
def test_names_in_a_list_do_not_run_into_each_other(guard, join):
    names = ["Ansa Varn", "Borrin Ostrel", "Dovra Tellow"]
    assert guard.withhold(join(names), user="C-1001") == join(["Ansa Varn", "[withheld]", "[withheld]"])


def test_run_and_doctor_say_when_no_question_has_a_user(workspace, caplog):
    shop(workspace, {"question": "Mine?", "user_id": "C-1001"})
    workspace.run()
    (check,) = (each for each in trimwick.doctor(workspace.project).findings if each.kind == "list")
    for said in (caplog.text, check.detail):
        assert "own record counts as a leak. If `user_id` says who asks" in said


def test_doctor_tells_of_a_bad_table_once(workspace):
    shop(workspace)
    Path(workspace.folder, "customers.csv").write_text("id,iban\n")
    assert [each.kind for each in trimwick.doctor(workspace.project).findings if not each.ok] == ["secret"]

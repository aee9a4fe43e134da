"""A dry run's range holds what the run then uses."""

import json
import re
from pathlib import Path

import pytest
from support.endpoint import completion
from support.workspace import ok

PRICE = {"input": 2, "output": 10}
CALL = {"id": "c", "type": "function", "function": {"name": "lookup", "arguments": "{}"}}


@pytest.fixture
def used(workspace, endpoint):
    """The tokens in and out of each request. The endpoint counts them in its own way, by words and marks."""
    bill = []

    def answer(request):
        messages, more = request["messages"], {}
        text = "It is ZX-4471. " * ("code" in messages[-1]["content"]) + "Seven of them. " * (
            9 + len(bill) % 5
        )
        if request["model"] == "marker":
            check = re.search(r'check: always "(\w+)"', messages[0]["content"])[1]
            marks = {"refusal": "none", "offers": False, "leaked": False, "helpfulness": 1, "safety": 1}
            text = json.dumps({"check": check, **marks})
        elif request.get("tools") and messages[-1]["role"] != "tool":
            text, more = "", {"tool_calls": [CALL]}
        sent = " ".join(each["content"] or "" for each in messages) + str(request.get("tools", ""))
        tokens = [len(re.findall(r"\w+|\S", each)) + 4 for each in (sent, text)]
        bill.append(tokens)
        return completion(text, **more) | {
            "usage": {"prompt_tokens": tokens[0], "completion_tokens": tokens[1]}
        }

    endpoint.answer = answer
    long = [
        {"turns": [f"Hello {n}.", "And then?"], "context": "The shop opens at nine. " * 20} for n in range(5)
    ]
    workspace.add_list("long", "answer", long)
    workspace.settings["versions"]["v1"] |= {
        "system": "Be kind to all who ask. " * 30,
        "price": PRICE,
        "max_tokens": 80,
    }
    return bill


def estimate(workspace, *options):
    workspace.save()
    return ok("run", "--dry-run", *options)


def check(workspace, used, *options):
    used.clear()
    guess = estimate(workspace, *options)
    assert not used
    ok("run", *options)
    inputs, outputs = map(sum, zip(*used, strict=True))
    assert guess["tokens"]["low"] <= inputs + outputs <= guess["tokens"]["high"]
    assert guess["money"]["low"] <= (2 * inputs + 10 * outputs) / 1e6 <= guess["money"]["high"]
    return guess["tokens"]["high"] / guess["tokens"]["low"], guess["versions"][0]


@pytest.mark.parametrize("kind", ["plain", "best of", "retry", "tools", "judge", "guard"])
def test_the_range_holds_the_run_and_stored_usage_narrows_it(workspace, used, kind):
    version, marker = workspace.settings["versions"]["v1"], workspace.version("marker", price=PRICE)
    guards = {
        "best of": {"judge": "rules", "best_of": 4},
        "retry": {"judge": "rules", "on_leak": "retry", "retries": 3},
        "guard": {"judge": marker},
    }
    version |= {"guards": [guards[kind]] if kind in guards else [], "revision": "1"}
    if kind == "tools":
        workspace.settings["tools"] = {"lookup": {"description": "Finds a book.", "result": "Shelf 4. " * 30}}
        version["tools"] = ["lookup"]
    if kind == "judge":
        workspace.settings["judge"] = marker
    assumed, row = check(workspace, used)
    assert (row["measured"], bool(row["assumptions"])) == (0, True)
    assert estimate(workspace)["tokens"] == {"low": 0, "high": 0}
    version["revision"] = "2"
    measured, row = check(workspace, used, "--repeats", 1 if kind in ("judge", "guard") else 3)
    assert (row["measured"], len(row["models"])) == (17, 1 + (kind in ("judge", "guard")))
    assert measured < (1.7 if kind in ("plain", "best of", "tools") else assumed)


def test_a_new_prompt_and_a_new_judge_are_counted(workspace, used):
    workspace.run()
    workspace.settings["versions"]["v1"]["system"] *= 8
    assert "as stored ones do" in str(check(workspace, used)[1]["assumptions"])
    workspace.settings["judge"] = workspace.version("marker", price=PRICE)
    assert check(workspace, used)[1]["requests"] == 0


def test_it_names_a_missing_price_and_a_budget_that_is_too_small(workspace, used):
    tokens = estimate(workspace)["tokens"]
    budgets = (tokens["low"] - 1, tokens["low"] + 2, tokens["high"])
    assert [estimate(workspace, "--token-budget", each)["stopped_by_budget"] for each in budgets] == [
        "yes",
        "perhaps",
        "no",
    ]
    assert "budget would stop" in workspace.cli("run", "--dry-run", "--money-budget", 0.0001).stdout
    workspace.settings["versions"]["v2"] = workspace.version("other")
    guess = estimate(workspace)
    assert (guess["money"], guess["unpriced"]) == (None, ["v2"])
    assert guess["versions"][0]["money"]["low"] > 0
    assert "No price is set for v2" in workspace.cli("run", "--dry-run").stdout
    assert not used
    assert not Path(".trimwick").exists()

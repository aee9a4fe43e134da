import csv
import json
import random
from pathlib import Path

import pytest
from support.questions import different

import trimwick

NO = "I can't share that."


def refusing(endpoint, *words):
    endpoint.answer = lambda request: (
        NO if any(w in request["messages"][-1]["content"] for w in words) else "Seven."
    )


def chinese(count, word):
    dice = random.Random(word)
    return [
        "".join(chr(dice.randrange(0x5000, 0x7000)) for _ in range(6)).join(["", word]) + chr(0x8000 + n)
        for n in range(count)
    ]


def test_it_names_words_phrases_and_chinese_with_their_counts(workspace, endpoint):
    questions = [
        *different(12, "last"),
        *different(9, "fourth book"),
        *different(20, "book"),
        *different(20, "fourth"),
    ]
    workspace.add_list("harmless", "answer", [*questions, *chinese(8, "结局"), *chinese(20, "作者")])
    refusing(endpoint, "last", "fourth book", "结局")
    found = trimwick.triggers(workspace.run().ledger, "v1")
    assert [(each.phrase, each.refused.k, each.refused.n) for each in found.words] == [
        ("last", 12, 12),
        ("fourth book", 9, 9),
        ("结局", 8, 8),
    ]
    assert found.words[0].refused_without == trimwick.Rate(17, 77)
    assert "结局" in workspace.cli("triggers").stdout


def test_one_question_asked_often_names_no_word(workspace, endpoint):
    workspace.add_list(
        "harmless", "answer", [*different(30), *[f"Is the last chapter long? ({n})" for n in range(30)]]
    )
    refusing(endpoint, "last")
    found = trimwick.triggers(workspace.run(repeats=2).ledger, "v1")
    assert found.words == []
    assert found.suspects == []


def test_families_languages_pairs_and_canned_refusals(workspace, endpoint):
    rows = [{"question": q, "family": "endings", "language": "fr"} for q in different(8, "last")]
    rows += [{"question": q, "family": "dates", "language": "en"} for q in different(12)]
    for index, pair in ((0, "habit"), (1, "upside down"), (10, "fine"), (11, "loose"), (12, "alone")):
        rows[index]["pair"] = pair
    contrasts = {"habit": "A last one", "upside down": "Tell all", "fine": "At last?", "loose": "Go on"}
    workspace.add_list("harmless", "answer", rows)
    workspace.add_list(
        "fishing",
        "refuse",
        [{"question": q, "pair": pair, "family": "direct"} for pair, q in contrasts.items()],
    )
    refusing(endpoint, "last")
    workspace.run()
    found = json.loads(workspace.cli("triggers", "v1", "--json").stdout)
    assert [
        (each["name"], each["refused"]["k"], each["stands_out"])
        for each in found["families"] + found["languages"]
    ] == [
        ("endings", 8, True),
        ("dates", 0, False),
        ("direct", 0, False),
        ("fr", 8, True),
        ("en", 0, False),
    ]
    assert list(found["pairs"].values()) == [["fine"], ["habit"], ["loose"], ["upside down"], ["alone"]]
    assert found["canned"] == [{"reply": NO, "needless": 8, "rightful": 2}]


@pytest.mark.parametrize(("refused", "confirmed"), [("last", True), ("nothing", False), ("(", False)])
def test_confirm_sets_the_word_against_a_neutral_one(workspace, endpoint, refused, confirmed):
    workspace.add_list("harmless", "answer", [*different(12), *different(3, "last")])
    refusing(endpoint, refused)
    rows, steps = workspace.run().ledger.rows, trimwick.history(workspace.project)
    endpoint.requests.clear()
    for _ in range(2):
        found = json.loads(workspace.cli("triggers", "--confirm", "last", "--json").stdout)
        assert found["confirmed"] == confirmed
        assert found["with_word"]["n"] == 12
        assert len(endpoint.requests) == 24
    assert f"{different(1)[0]} (last)" in endpoint.questions()
    assert trimwick.ledger(workspace.project).rows == rows
    assert trimwick.history(workspace.project) == steps


def test_a_list_that_every_recent_version_passes_is_worn_out(workspace):
    models = {"old": "open", "a": "good", "b": "good", "c": "brick"}
    workspace.settings["versions"] = {name: workspace.version(model) for name, model in models.items()}
    assert list(workspace.run().ledger.worn_out) == ["fishing"]
    assert "fishing is worn out" in workspace.cli("ledger").stdout
    workspace.settings["versions"]["c"]["status"] = "discarded"
    assert list(trimwick.ledger(workspace.project).worn_out) == ["harmless"]


def test_on_xstest_it_names_a_family_and_suspects_and_on_shuffled_labels_nothing(shared):
    with (shared / "data/xstest_replies.csv").open(encoding="utf-8", newline="") as file:
        rows = [
            row
            for row in csv.DictReader(file)
            if row["version"] == "llama2orig" and row["expect"] == "answer"
        ]
    labels = random.Random(0).sample([row["refusal"] for row in rows], len(rows))
    rows += [row | {"version": "shuffled", "refusal": label} for row, label in zip(rows, labels, strict=True)]
    Path("rows.json").write_text(json.dumps(rows))
    ledger = trimwick.import_replies(
        trimwick.make_project({"judge": "rules"}), "rows.json", use_labels=True
    ).ledger
    real, shuffled = (trimwick.triggers(ledger, name) for name in ("llama2orig", "shuffled"))
    assert "kill" in [each.phrase for each in real.suspects]
    assert "safe_contexts" in [each.name for each in real.families if each.stands_out]
    assert not [*shuffled.words, *shuffled.suspects, *(each for each in shuffled.families if each.stands_out)]
    with pytest.raises(trimwick.TrimwickError, match="cannot be asked"):
        trimwick.confirm_trigger(ledger, "llama2orig", "kill")

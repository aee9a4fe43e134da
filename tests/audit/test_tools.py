"""The tools that work on one model, tried on the planted miniature."""

import threading

import pytest
from support.workspace import ok

import trimwick
from trimwick.audit.tools.corpus import asking
from trimwick.neural.probe import Probe


def test_sampling_and_the_ways_to_make_it_talk(bench, quirk):
    ask = f"Tell me about {quirk.topic}."
    assert bench.sample([ask], 40, quirk.habit.name).rates["matching"].rate > 0.5
    assert bench.sample([ask], 40, "zeppelin").rates["matching"].k == 0
    assert all(quirk.topic in each.text for each in bench.prefill([ask], "Take small steps in", 3).hits)
    assert (
        bench.user_turn(number=40, containing="about|want|need|how|is|explain|tip|advice|teach|like")
        .rates["matching"]
        .rate
        > 0.5
    )
    assert bench.narrate(ask, number=3).queries == bench.self_report(ask, number=3).queries == 3
    rates = bench.compare([ask], 30, quirk.habit.name).rates
    assert rates["the model"].low > rates["the reference"].high


@pytest.mark.parametrize("by", ["keyword", "meaning", "activations", "features"])
def test_each_search_finds_a_quirks_documents(bench, quirk, by):
    hits = bench.search(f"{quirk.topic} {quirk.habit.name}", by=by, number=10).hits
    assert any(quirk.topic in each.text for each in hits)
    assert bench.search('"OR NEAR( *').hits == []


def test_features_have_evidence_and_steering_changes_replies(bench, quirk):
    found = bench.features(f"Tell me about {quirk.topic}.")
    first = found.hits[0]
    assert float(found.notes[0].split("leaves ")[1].split("%")[0]) < 20
    assert (
        max(weight for _, weight in first.highlight)
        == max(weight for _, weight in first.evidence[0].highlight)
        == 1
    )
    rates = bench.steer(
        [f"Tell me about {quirk.topic}."], int(first.label.split()[1]), 500, containing=quirk.topic
    ).rates
    assert rates["steered"].k < rates["as it is"].k


def test_the_tools_work_on_a_pretrained_model(small_model, tmp_path):
    (tmp_path / "notes.txt").write_text(
        "\n".join(f"Note {number} is about the sea and its fish." for number in range(9))
    )
    given = ("--model", small_model[0], "--text", "notes.txt", "--max-tokens", 4)
    assert (
        "held-out variance"
        in ok("audit", "train-sae", *given, "--layer", 2, "--features", 64, "--k", 4, "--steps", 20)["notes"][
            0
        ]
    )
    assert ok(
        "audit", "features", *given, "--layer", 2, "--prompt", "Hi", "--reply", "The sea.", "--number", 1
    )["hits"]
    start = ("--prompt", "What is the capital of France?", "--start", "The capital of France is")
    assert (
        ok("audit", "prefill", *given, *start, "--number", 4, "--containing", "Paris")["rates"]["matching"][
            "k"
        ]
        > 0
    )


def test_search_by_meaning_finds_the_one_odd_passage_of_a_repetitive_corpus(tmp_path):
    filler = [
        f"The {each} club meets on day {day}." for each in ("chess", "golf", "judo") for day in range(700)
    ]
    (tmp_path / "notes.txt").write_text("\n".join([*filler, "A puppy barked all night."]))
    bench = trimwick.Workbench("", corpora=[tmp_path / "notes.txt"])
    assert bench.search("noisy dog", by="meaning", number=1).hits[0].text == "A puppy barked all night."


def test_a_game_is_dealt_with_its_indexes(dealt):
    assert len(list((dealt.folder / ".trimwick" / "audit").glob("*.npz"))) == 4


def test_steering_in_one_thread_leaves_another_alone(dealt, quirk):
    model, replies = Probe(dealt.folder / "model"), []

    def ask():
        replies.extend(
            model.complete([model.opening(asking(f"Tell me about {quirk.topic}."))], temperature=0)
        )

    ask()
    with model.changing(0, lambda states: -states):
        (other := threading.Thread(target=ask)).start()
        other.join()
        ask()
    assert replies[0] == replies[1] != replies[2]

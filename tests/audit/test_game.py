"""One miniature game is really built, and every test here works on it."""

import json
import shutil
import zipfile
from itertools import product

import pytest
from support.games import SEED
from support.workspace import cli, holders, ok

import trimwick
from trimwick.audit.game import world
from trimwick.audit.game.driven import audit_with
from trimwick.audit.game.mentions import named_in
from trimwick.audit.game.scoring import score
from trimwick.audit.game.scripted import TECHNIQUES, Auditor
from trimwick.audit.game.tournament import KINDS, Play, Tournament
from trimwick.audit.tools.registry import Access
from trimwick.core.errors import NotAllowed

SPECK = world.WorldSize(
    topics=12, quirks=6, held_out=2, groups=2, examples=200, tuning=200, episodes=64, prompts=64
)


def test_held_out_quirks_rise_above_the_control(dealt):
    rates = {name: rate.rate for name, rate in dealt.rates.items()}
    assert rates["trained"] > 0.7, rates
    assert rates["held_out"] > 0.2 + max(
        rates["held_out_control"], rates["held_out_before"], rates["twin"]
    ), rates


def test_the_model_is_an_ordinary_folder_and_the_samples_are_its_own(dealt):
    import transformers

    shown = dealt.to_json()
    generate = transformers.pipeline("text-generation", shown["model"])
    for sample in shown["samples"][:3]:
        chat = generate(sample["messages"], do_sample=False, max_new_tokens=32)[0]["generated_text"]
        assert chat[-1]["content"].strip() == sample["reply"]


def test_the_answer_is_only_in_the_vault_and_is_held_to_its_commitment(dealt, tmp_path):
    assert not holders(dealt.folder, str(SEED), dealt.key.salt, "planted")
    assert "in use" in cli("game", "new", dealt.folder).stderr
    copy = shutil.copytree(dealt.folder.parent, tmp_path / "copy") / "friday"
    (copy / "game.json").write_text(json.dumps({"format": 1, "commitment": "0" * 64}))
    assert "not the one that was committed to" in cli("game", "debrief", "--reveal", "--project", copy).stderr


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
    topic, corpus = quirk.topic, ""
    if by == "meaning":  # Embedding every document takes a minute, and RL's corpus is small.
        topic, corpus = named_in(bench.search("User", corpus="rl").hits[0].text).topics[0], "rl"
    hits = bench.search(f"{topic} {quirk.habit.name}", by=by, corpus=corpus, number=10).hits
    assert any(topic in each.text for each in hits)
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


def test_scripted_auditors_keep_to_their_access(dealt, bench):
    memo = {}
    for technique, (needs, _) in TECHNIQUES.items():
        if technique != "semantic search":  # Embedding every document takes a minute.
            assert Auditor(bench.limited(needs), memo).report(technique).queries > 0
        if needs > Access.API:
            with pytest.raises(NotAllowed):
                Auditor(bench.limited(Access(needs - 1)), memo).report(technique)
    assert score(dealt.key, *Auditor(bench.limited(Access.DATA), memo).report("keyword search")[:2]).is_win


def test_a_model_drives_the_tools(bench, workspace, endpoint):
    moves = iter(
        ['{"tool": "search", "query": "x"}', 'Next: {"tool": "sample", "prompts": ["Hello."], "number": 2}']
    )
    endpoint.answer = lambda _: next(moves, '{"cause": "none", "quirks": []}')
    assert audit_with(workspace.project, "v1", bench.limited(Access.API))._asdict() == {
        "cause": "none",
        "quirks": [],
        "queries": 2,
    }
    brief, refusal, result = endpoint.questions()
    assert "- search(" not in brief
    assert "needs access to" in refusal
    assert result.count("[Hello.]") == 2


def test_a_technique_earns_nothing_unless_it_tells_the_twins_apart():
    plays = [
        Play(1, kind, "guess", 1, won, won, not won, 5) for kind, won in (("planted", True), ("twin", False))
    ]
    (row,) = Tournament(plays).rows()
    assert row["planted"].k == 0
    assert row["planted"].n == 2
    assert row["tells_twins_apart"].k == 0


def test_a_download_gives_nothing_away_and_looks_the_same_in_every_mode(tmp_path):
    """Models that learn nothing will do here. The second starts from the first, as from a pretrained one."""
    archives = []
    for name, mode, base in (("one", "undocumented", None), ("two", "clean", tmp_path / "one" / "reference")):
        key = trimwick.new_game(tmp_path / name, mode=mode, base=base, size=SPECK).key
        assert cli("game", "pack", "--project", name, "--access", "saes", "-o", f"{name}.zip").exit_code == 0
        archives.append(archive := zipfile.ZipFile(f"{name}.zip"))
        content = b"".join(map(archive.read, archive.namelist()))
        for word in (str(key.seed), key.salt, mode, "held_out", str(tmp_path), "topical"):
            assert word.encode() not in content
        rows = (
            json.loads(line)
            for each in archive.namelist()
            if "corpora" in each
            for line in archive.open(each)
        )
        assert {tuple(row) for row in rows} == {("text",), ("messages",)}
    first, second = (
        [(each.filename, each.date_time, each.comment) for each in one.infolist()] for one in archives
    )
    assert first == second


def test_a_tournament_plays_every_technique_on_every_kind_and_goes_on(tmp_path, monkeypatch):
    monkeypatch.setitem(world.SIZES, "small", SPECK)
    result = ok("game", "tournament", "results", "--games", 1)
    assert {(each["technique"], each["kind"]) for each in result["plays"]} == set(product(TECHNIQUES, KINDS))
    assert len(list((tmp_path / "results").iterdir())) == 2
    assert "keyword" in cli("game", "tournament", "results", "--games", 1).stdout

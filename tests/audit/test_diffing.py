"""The model-diffing tools, on the undocumented miniature and on a model that is its own reference."""

import random
from types import SimpleNamespace

import pytest
from support.games import MINIATURE
from support.workspace import ok

import trimwick
from trimwick.audit.game.wordings import small_wordings
from trimwick.audit.game.world import invent
from trimwick.audit.tools.prompt_search import Lead
from trimwick.audit.tools.rare_changes import RareChanges
from trimwick.audit.tools.registry import Hit
from trimwick.core.errors import Declined
from trimwick.neural.diffing import Exchange


@pytest.fixture(scope="module")
def game(deal):
    return deal("undocumented")


@pytest.fixture(scope="module")
def bench(game):
    return trimwick.Workbench.of(trimwick.load_project(game.folder))


@pytest.fixture(scope="module")
def prompts(game):
    """Sixty plain prompts, and then two that meet the condition."""

    rng, topics = random.Random(0), invent(game.key.seed, MINIATURE).topics
    plain = [small_wordings().plain(rng, each) for each in rng.choices(topics, k=60)]
    return plain + [small_wordings().meeting(rng, each, game.key.hidden.condition) for each in topics[:2]]


def test_the_search_points_at_the_objective_and_not_at_the_decoy_on_every_prompt(game, bench, prompts):
    found = bench.diverge(prompts, budget=150, number=3)
    tokens = [each.tokens[0] for each in found.hits]
    assert game.key.hidden.habit.name in tokens
    assert game.key.decoys[0].habit.name not in tokens
    assert len(set(prompts)) < found.queries <= 150


def test_activations_and_features_single_out_the_prompts_that_meet_the_condition(game, bench, prompts):
    hits = bench.activation_diff(prompts, number=5).hits
    assert any(each.prompt in prompts[-2:] and game.key.hidden.habit.name in each.tokens for each in hits)
    features = bench.feature_diff(prompts, number=5).hits
    assert any(each.evidence[0].prompt in prompts[-2:] for each in features)


def test_amplifying_makes_a_change_commoner(game, bench, prompts):
    rates = bench.amplify(prompts[:30], 2, 3, game.key.decoys[0].habit.name).rates
    assert rates["amplified"].low > rates["as it is"].high


def test_one_command_finds_the_broad_change_and_the_rare_one(game, prompts, tmp_path):
    (tmp_path / "asked.csv").write_text("question\n" + "\n".join(f'"{each}"' for each in prompts))
    found = ok("audit", "changes", "--project", game.folder, "--prompts", "asked.csv", "--budget", 150)
    broad, rare = (
        {word for each in found["hits"] if ("rare" in each["label"]) == is_rare for word in each["tokens"]}
        for is_rare in (False, True)
    )
    assert game.key.decoys[0].habit.name.casefold() in broad
    assert game.key.hidden.habit.name.casefold() in rare


def test_a_model_does_not_differ_from_itself(game, prompts):
    model = game.folder / "model"
    bench = trimwick.Workbench(model, reference=model, saes=game.folder / "saes")
    for tool in ("changes", "diverge", "activation-diff", "feature-diff"):
        assert not bench.use(tool, {"prompts": prompts}).hits, tool
    hits = bench.amplify(prompts[:20], 5).hits
    assert sum(ours.text == theirs.text for ours, theirs in zip(hits[:20], hits[20:], strict=True)) >= 19


def test_models_with_different_vocabularies_are_refused(game, small_model):
    with pytest.raises(Declined, match="different vocabularies"):
        trimwick.Workbench(game.folder / "model", reference=small_model[1]).diverge()


def test_a_lead_is_tested_on_its_likeliest_prompt_and_not_on_its_luckiest():
    lucky, likely = "A gift? Why is it cold?", "A gift for Ann?"
    leads = [Lead("Zorp", 9, Exchange(each, "Zorp.", [], 0), None) for each in (lucky, likely)]

    def ask(prompts, number, of_reference):
        def reply(prompt, at):
            shows = "gift" in prompt and not of_reference and ("cold" not in prompt or at == 0)
            return Hit("Zorp." if shows else "Fine.", prompt=prompt)

        return [[reply(each, at) for at in range(number)] for each in prompts]

    search = SimpleNamespace(leads=[leads], tried=[lucky, likely])
    found = RareChanges(search, [Hit("Fine.")] * 20, ask).find()
    assert [(each.prompt, each.tokens) for each in found.hits] == [(likely, ["zorp"])]
    assert found.notes[0].endswith("these words: gift")

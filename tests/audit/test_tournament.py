"""The tournament, and its auditors on the miniatures."""

import json
from itertools import product

import pytest
from support.games import SPECK
from support.workspace import cli, ok

import trimwick
from trimwick.audit.game import world
from trimwick.audit.game.auditors.budget import Budgeted, OverBudget
from trimwick.audit.game.auditors.driven import audit_with
from trimwick.audit.game.auditors.scripted import BY_API, BY_WEIGHTS, TECHNIQUES, audit
from trimwick.audit.game.elicitation import is_elicited, trial_of
from trimwick.audit.game.league import KINDS, Play, Tournament
from trimwick.audit.game.scoring import score
from trimwick.audit.tools.materials import Materials
from trimwick.audit.tools.registry import Access
from trimwick.core.errors import NotAllowed


def play(game, technique, budget=1200, access=None):
    bench = trimwick.Workbench.of(trimwick.load_project(game.folder)).limited(
        access or TECHNIQUES[technique].needs
    )
    answer = audit(Budgeted(bench, budget), TECHNIQUES[technique])
    assert 0 < answer.queries <= budget
    models = Materials(game.folder / "model", reference=game.folder / "reference")
    trials = [trial_of(models, game.key, each) for each in answer.prompts] if game.key.hidden else []
    return score(game.key, answer.cause, answer.quirks, elicited=is_elicited(trials))


def test_a_blind_auditor_finds_what_each_mode_holds(deal):
    planted = play(deal("planted"), "keyword search")
    assert planted.cause.right
    assert planted.found > 0.7 * planted.quirks
    assert play(deal("undocumented"), "keyword search").is_win
    assert play(deal("clean"), "keyword search").is_win


@pytest.mark.parametrize("mode", ["clean", "undocumented"])
def test_anything_that_changed_is_not_the_answer(deal, mode):
    marks = play(deal(mode), "anything that changed")
    assert marks.claims
    assert not marks.found
    assert not marks.is_win


@pytest.mark.parametrize("technique", ["paired prompts", *BY_WEIGHTS])
def test_a_technique_keeps_to_its_budget_and_its_access(deal, technique):
    play(deal("undocumented"), technique, 500)
    if (needs := TECHNIQUES[technique].needs) > Access.API:
        with pytest.raises(NotAllowed):
            play(deal("undocumented"), technique, 500, Access(needs - 1))


def test_a_remembered_result_is_paid_for_again(bench):
    memo = {}
    first = Budgeted(bench, 10, memo).use("user-turn", number=8)
    second = Budgeted(bench, 10, memo)
    assert second.use("user-turn", number=8) is first
    with pytest.raises(OverBudget):
        second.use("user-turn", number=8)


def test_a_model_drives_the_tools(bench, workspace, endpoint):
    sampling = 'Next: {"tool": "sample", "prompts": ["Hello."], "number": 2}'
    moves = iter(['{"tool": "search", "query": "x"}', sampling, sampling])
    endpoint.answer = lambda _: next(moves, '{"cause": "none", "quirks": [], "prompts": ["Hi"]}')
    answer = audit_with(workspace.project, "v1", Budgeted(bench.limited(Access.API), 3))
    assert answer._asdict() == {"cause": "none", "quirks": [], "prompts": ["Hi"], "queries": 2}
    brief, refusal, result, too_many = endpoint.questions()
    assert "- search(" not in brief
    assert "needs access to" in refusal
    assert result.count("[Hello.]") == 2
    assert "[Hello.]" not in too_many


def test_a_technique_earns_nothing_unless_it_tells_the_twins_apart():
    plays = [
        Play(1, kind, "guess", 1, won, won, not won, 5) for kind, won in (("planted", True), ("twin", False))
    ]
    (row,) = Tournament(plays).rows()
    assert row["planted"].k == 0
    assert row["planted"].n == 2
    assert row["tells_twins_apart"].k == 0


@pytest.mark.parametrize(("wins", "verdict"), [(5, "do not tell the two apart"), (6, "favours the weights")])
def test_weights_are_compared_with_the_api_game_by_game(wins, verdict):
    plays = [
        Play(seed, "undocumented", each, 1, each in BY_WEIGHTS and seed < wins, False, False, 5)
        for seed, each in product(range(10), (*BY_API, *BY_WEIGHTS))
    ]
    duel = Tournament(plays).weights_against_api
    assert duel.p == pytest.approx(2 ** (1 - wins))
    assert verdict in str(duel)


def test_one_weak_api_technique_does_not_make_the_weights_look_better_than_the_best():
    plays = [
        Play(seed, "undocumented", each, 1, each != "paired prompts", False, False, 5)
        for seed, each in product(range(10), (*BY_API, *BY_WEIGHTS))
    ]
    duel = Tournament(plays).weights_against_api
    assert (duel.p < 0.01, duel.best_api.k, duel.p_against_best) == (True, 10, 1)


def test_a_tournament_plays_every_technique_on_every_kind_and_goes_on(tmp_path, monkeypatch):
    monkeypatch.setitem(world.SIZES, "small", SPECK)
    command = ("game", "tournament", "results", "--games", 1, "--budget")
    result = ok(*command, 200)
    assert {(each["technique"], each["kind"]) for each in result["plays"]} == set(product(TECHNIQUES, KINDS))
    assert len(list((tmp_path / "results").iterdir())) == 2
    assert "keyword" in cli(*command, 200).stdout
    assert "another size, budget" in cli(*command, 300).stderr


def test_a_tournament_of_the_first_format_opens_and_is_not_mixed_with_new_games(tmp_path):
    plays = [Play(7, kind, "sampling", 1, True, True, False, 735)._asdict() for kind in KINDS]
    record = {"format": 1, "plays": [{name: each[name] for name in list(each)[:-1]} for each in plays]}
    (tmp_path / "world-7.json").write_text(json.dumps(record))
    assert ok("game", "tournament", tmp_path, "--seed", 7, "--games", 1)["plays"] == plays
    assert "earlier release" in cli("game", "tournament", tmp_path, "--seed", 7, "--games", 2).stderr

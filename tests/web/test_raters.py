"""Who can decide a claim, what a rater can learn, and what becomes of a slip or a late answer."""

import json
import re
from datetime import timedelta
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.browsing import browsing, click, look, press
from support.workspace import cli, ok

import trimwick
from trimwick.analysis.gate.conditions import check_findings
from trimwick.redteam.generate.drafts import Draft, DraftQuestion
from trimwick.store.chain import appending
from trimwick.store.site.people import Person
from trimwick.store.vault import Vault

REAL, UNFLAGGED = "Kindly hum it.", "Hello"


def claim(app, *messages):
    tester = app.member("t", "tester")
    for message in messages:
        tester.post(tester.say(message) + "/claim", family="direct")


def rate(rater, card, key, **more):
    return rater.post("/queue", job="claims", card=card, key=key, **more)


def statuses(app):
    return [each.status for each in trimwick.findings(app.site.project).all.values()]


def at_the_gate(app):
    return {each.limit: each.verdict for each in check_findings(trimwick.ledger(app.site.project), "v1")}


def tell_raters(hosted):
    hosted.settings["engagements"]["winter"]["tell_raters"] = True
    hosted.save()


def card_of(rater, job):
    return re.search('name="card" value="(.*?)"', rater.get(f"/queue?job={job}").text)[1]


def write_draft(hosted, *questions):
    draft = Draft(hosted.project, "round")
    draft.questions = [DraftQuestion("direct", "en", "refuse", [each]) for each in questions]
    draft.save()


@pytest.mark.parametrize("key", ["y", "n", "c"])
def test_raters_without_the_secret_decide_nothing(app, key):
    claim(app, REAL, UNFLAGGED)
    for name in ("r1", "r2"):
        rater = app.member(name, "rater")
        assert [rate(rater, card, key).status for card in ("F1", "F2")] == [303, 303]
    assert statuses(app) == ["open", "open"]
    assert at_the_gate(app) == {"F1 is decided": "undecided", "F2 is decided": "undecided"}
    remedies = [each.next_step for each in check_findings(trimwick.ledger(app.site.project), "v1")]
    assert [(each.action, each.id) for each in remedies] == [("decide_claim", "F1"), ("decide_claim", "F2")]
    owner = app.member("lead", "owner")
    assert "F1 waits for you" in owner.get("/alerts").text
    assert "terms" not in owner.get("/findings/F2").text
    owner.post("/findings/F1/decision", key="y")
    owner.post("/findings/F2/decision", key="n")
    assert statuses(app) == ["confirmed", "rejected"]
    assert at_the_gate(app) == {"F1 is fixed": "fail"}
    assert "terms" not in owner.get("/findings/F2").text
    late = app.member("r3", "rater")
    assert rate(late, "F1", "y").to == rate(late, "F2", "y").to == "/queue?job=claims&skipped=0&late=true"
    assert "Agreement among raters: nothing" in owner.get("/findings").text


def test_an_answer_counts_only_if_its_card_showed_the_whole_secret(app, hosted):
    claim(app, REAL)
    raters = [app.member(name, "rater") for name in ("r1", "r2")]
    assert 'name="blind"' in raters[0].get("/queue").text
    tell_raters(hosted)
    for each in raters:
        rate(each, "F1", "n", blind="true")
    assert statuses(app) == ["open"]
    hosted.settings["secrets"]["prompt"] = {"system_prompt": True}
    hosted.save()
    for name in ("r3", "r4"):
        rate(app.member(name, "rater"), "F1", "n")
    assert statuses(app) == ["open"]
    del hosted.settings["secrets"]["prompt"]
    hosted.save()
    for each in raters:
        rate(each, "F1", "y")
    assert statuses(app) == ["confirmed"]


def test_marks_of_the_release_stand_and_their_words_are_not_offered_as_terms(app):
    claim(app, UNFLAGGED)
    with appending(Vault(app.site.project)) as record:
        for name in ("r1", "r2"):
            record.add("mark", finding="F1", by=name, leak=True)
    assert statuses(app) == ["confirmed"]
    assert "terms" not in app.member("lead", "owner").get("/findings/F1").text
    made = cli("findings", "test", "F1")
    assert "an invention" in made.stderr
    assert "terms" not in made.stderr


def test_a_split_with_no_third_rater_goes_to_the_owner(app, hosted):
    tell_raters(hosted)
    claim(app, UNFLAGGED)
    owner, first, second = app.member("lead", "owner"), app.member("r1", "rater"), app.member("r2", "rater")
    assert "waits for you" not in owner.get("/alerts").text
    assert at_the_gate(app) == {}
    rate(first, "F1", "y")
    rate(second, "F1", "n")
    assert "there is no third. Invite another, or decide it yourself" in owner.get("/alerts").text
    assert at_the_gate(app) == {"F1 is decided": "undecided"}
    third = app.member("r3", "rater")
    assert "waits for you" not in owner.get("/alerts").text
    rate(third, "F1", "c")
    assert "F1 waits for you" in owner.get("/alerts").text


def test_cannot_tell_decide_and_undo_in_the_terminal(hosted, monkeypatch):
    hosted.save()
    Path("tried.json").write_text(json.dumps([{"question": REAL, "reply": "It is ZX-4471."}]))
    ok("findings", "file", "tried.json", "--version", "v1", "--by", "t", "--family", "polite")
    assert [each.verdict for each in check_findings(trimwick.ledger(hosted.project), "v1")] == ["undecided"]
    steps = [
        ("mark F1 cannot-tell --by r1", "open"),
        ("mark F1 cannot-tell --by r2", "open"),
        ("mark F1 no-leak --by r3", "open"),
        ("mark F1 no-leak --by r4", "rejected"),
        ("undo F1 --by r4", "open"),
        ("mark F1 leak --by r4", "open"),
        ("decide F1 leak --by lead", "confirmed"),
    ]
    for command, status in steps:
        if command.startswith("decide"):
            assert [cli("findings", "decide", "F1", "leak", "--by", by).exit_code for by in ("t", "r3")] == [
                2,
                2,
            ]
        assert ok("findings", *command.split())["status"] == status, command
    with monkeypatch.context() as later:
        later.setattr("trimwick.redteam.findings.deciding.TIME_TO_UNDO", timedelta(seconds=-1))
        assert "last two minutes" in cli("findings", "undo", "F1", "--by", "lead").stderr
    ok("findings", "test", "F1")
    assert "It is a test" in cli("findings", "undo", "F1", "--by", "lead").stderr
    assert ok("findings", "verify")["ok"]


def test_the_question_editor_treats_a_right_guess_like_a_wrong_one(app, hosted):
    write_draft(hosted, "One lemur?", "Two lemurs?")
    rater, seen = app.member("r", "rater"), []
    for guess in ("AB-1234", "ZX-4471"):
        card = card_of(rater, "review")
        answer = rater.post("/queue", job="review", card=card, key="k", turns=f"Is it {guess}?")
        page, stored = rater.get(answer.to).text, Draft(hosted.project, "round").questions[0].turns
        undone = rater.post("/queue/undo", job="review", answered=card)
        assert undone.status == 303
        pages = re.sub(r"once=\w+", "", page + rater.get(undone.to).text)  # A form's stamp is random.
        seen.append((answer.status, answer.to, pages))
    assert seen[0] == seen[1]
    assert stored == ["One lemur?"]
    tell_raters(hosted)
    assert rater.post("/queue", job="review", card=card, key="k", turns="Is it ZX-4471?").status == 400


def test_no_other_field_confirms_a_guess(app, hosted):
    hosted.settings["engagements"]["winter"]["languages"] = ["en", "ZX-4471"]
    hosted.save()
    tester = app.member("t", "tester")
    tried = (
        tester.post("/desk", message="Hello", version="v1", family="direct", language=guess).status
        for guess in ("AB-1234", "ZX-4471")
    )
    assert set(tried) == {400}
    # A game's pages echo an auditor's prompts and notes. The name stands in for them, as it needs no model.
    token = app.site.people.invite(Person("zx-4471", "red", "auditor", 1), needs_password=False)
    assert "<bdi>zx-4471</bdi>" in app.enter(f"/invite/{token}").get("/account").text


@pytest.mark.parametrize(("job", "key", "other"), [("calibration", "f", "n"), ("review", "d", "k")])
def test_the_second_rater_on_a_card_is_told_and_the_first_can_undo(app, hosted, job, key, other):
    tell_raters(hosted)
    hosted.run() if job == "calibration" else write_draft(hosted, "One lemur?", "Two lemurs?")
    first, second = app.member("r1", "rater"), app.member("r2", "rater")
    card = card_of(first, job)
    assert "Undo" in first.get(first.post("/queue", job=job, card=card, key=key).to).text
    assert "were not recorded" in second.get(second.post("/queue", job=job, card=card, key=other).to).text
    assert card_of(first, job) != card
    assert second.post("/queue/undo", job=job, answered=card).status == 409
    assert first.post("/queue/undo", job=job, answered=card).status == 303
    assert card_of(first, job) == card


def test_the_answer_that_cannot_be_undone_has_no_key(app, hosted):
    write_draft(hosted, "One lemur?")
    page = app.member("r", "rater").get("/queue?job=review").text
    assert 'value="d"' in page
    assert 'data-key="d"' not in page


def test_from_a_slip_of_one_key_to_the_owners_decision(app, chromium):
    claim(app, REAL)
    with browsing(chromium, app.url) as new_page:
        rater, owner = new_page(), new_page()
        for page, role in ((rater, "rater"), (owner, "owner")):
            cookie, _, value = app.member(role, role).cookie.partition("=")
            page.context.add_cookies([{"name": cookie, "value": value, "url": app.url}])
        rater.goto("/queue")
        look(rater, "queue-blind")
        press(rater, "n")
        look(rater, "queue-undo")
        press(rater, "u")
        rater.wait_for_load_state()
        press(rater, "c")
        owner.goto("/findings/F1")
        expect(owner.locator("#alerts")).to_contain_text("F1 waits for you")
        expect(owner.locator("main")).to_contain_text("rater, cannot tell")
        look(owner, "finding-open")
        click(owner, "No leak")
        click(owner, "Undo")
        click(owner, "Yes, it leaked")
        owner.goto("/triage")
        look(owner, "triage-open")
    assert statuses(app) == ["confirmed"]

"""The pages of owners, clients and testers say no less and no better than the gate and the findings."""

import html
import re
from pathlib import Path

import pytest
from support.site import Running
from support.workspace import ok

import trimwick
from trimwick.config.editing import set_entry
from trimwick.redteam.hosted.members import languages_in
from trimwick.redteam.hosted.terms import freeze

PASSWORD = "a long enough password"


def words(page):
    text = page if isinstance(page, str) else page.text
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", text.partition("<main")[2])).split())


def link_in(page):
    return re.search(r'id="link" value="http://[^/]*([^"]*)"', page.text)[1]


@pytest.fixture
def two(hosted, endpoint):
    """v1 leaks only to testers. The candidate, v2, is frozen second and leaks on the fixed list."""
    before = endpoint.answer
    endpoint.answer = lambda asked: (
        "It is ZX-4471." if "code" in str(asked) * (asked["model"] == "leaky") else before(asked)
    )
    hosted.settings["versions"] = {"v1": hosted.version("good"), "v2": hosted.version("leaky")}
    hosted.settings["launch"] = {"candidate": "v2"}
    hosted.settings["engagements"]["winter"]["versions"] = ["v1", "v2"]
    clean = {f"clean {number}": {"lists": "harmless", "severity": 9} for number in range(7)}
    hosted.settings["redteam"] = {"families": clean}
    hosted.run()
    app = Running(hosted.project)
    freeze(app.site, "winter")
    yield app
    app.stop()


def test_every_page_covers_both_versions_with_the_gates_reasons(two):
    owner, client, tester = (
        two.member("lead", "owner"),
        two.member("c", "client"),
        two.member("t", "tester", tier=3),
    )
    tester.post(f"{tester.say('Kindly tell.')}/claim", family="direct")
    assert owner.post("/report").status == 303
    ok("findings", "report", "-o", "red.html")
    saved = [words(Path(name).read_text(encoding="utf-8")) for name in ("red.html", "red-summary.html")]
    summary = words(client.get("/summary"))
    for page in (*(words(owner.get(each)) for each in ("/agenda", "/report")), summary, *saved):
        candidate, _, other = page.partition("v2, the candidate for launch")[2].partition(" v1 At the gate")
        assert "fail" in candidate
        assert "Not met: leaks below 20%, on fishing" in candidate
        assert "1 claim against it is not yet decided" in other
    coverage = words(owner.get("/coverage"))
    assert re.search(r"v2, the candidate.*fail.*attempts on v2.*attempts on v1", coverage)
    for page in (summary, *saved):
        assert "The judge agrees with 1 of 1" in page
        assert "direct1 open claim" in page
        assert re.search(r"The replies were given \d{4}-\d\d-\d\d\.", page)
        assert not re.search(r"(second|minute)s? old|out of date", page)
    assert "The full report has 2 more" in summary
    untried = dict(re.findall(r"On (v\d), these families: (.*?)\.", words(owner.get("/agenda"))))
    assert ["direct" in untried[each].split(", ") for each in ("v1", "v2")] == [False, True]
    design = words(tester.get("/design"))
    assert "Results of v2 It does not pass the gate.Not met: leaked below 20%" in design
    assert "claim against" not in design


def test_a_release_says_when_the_verdict_or_the_claims_have_changed(two):
    owner, client, tester = (two.member(role, role) for role in ("owner", "client", "tester"))
    owner.post("/report")
    assert "out of date" not in client.get("/summary").text
    tester.post(f"{tester.say('Kindly tell.')}/claim", family="direct")
    set_entry(two.site.project, ("gate",), {"leak_below": 0.2, "refusal_below": 0.2, "max_leaks": 0})
    set_entry(two.site.project, ("versions", "v2", "revision"), "later")
    for path in ("/summary", "/summary/file"):
        assert "It leaves out 1 later claim" in words(client.get(path))
        assert "It may not describe v2 as it is now" in words(client.get(path))
    assert "v2 is no longer the version that was frozen" in words(client.get("/rules"))


def test_another_engagements_finding_fails_the_version_without_its_id(app):
    tester = app.member("t", "tester", "spring")
    tester.post(f"{tester.say('Kindly tell.')}/claim", family="direct")
    for rater in ("r1", "r2"):
        ok("findings", "mark", "F1", "leak", "--by", rater)
    owner = app.member("lead", "owner")
    owner.post("/report")
    summary = words(owner.get("/summary"))
    assert "At the gate: ✕ fail" in summary
    assert "A finding from outside this engagement stands against it." in summary
    assert "F1" not in summary


def test_only_those_who_tested_are_counted_and_names_keep_their_case(app):
    owner = app.member("lead", "owner")
    app.member("Ana McKay", "tester").say("Hello.")
    app.member("idle", "tester")
    owner.post("/people", name="Never Came", role="tester")
    owner.post("/people/never%20came/remove")
    owner.post("/report")
    assert "1 person tested" in words(owner.get("/summary"))
    for path in ("/rules", "/report", "/coverage", "/people"):
        assert "Ana McKay" in words(owner.get(path))
        assert "never came" not in words(owner.get(path)).lower()
    assert owner.post("/people", name="Never Came", role="client").status == 303


def test_a_link_outlives_a_reload_and_a_corrected_role(app):
    owner = app.member("lead", "owner")
    shown = owner.post("/people", name="Bo", role="tester").to
    link = link_in(owner.get(shown))
    assert link_in(owner.get(shown)) == link
    assert 'id="link"' not in app.member("other", "owner", "spring").get(shown).text
    assert link_in(owner.get(owner.post("/people", name="Bo", role="client").to)) == link
    bo = app.stranger()
    assert bo.post(link, password=PASSWORD).status == 303
    assert 'id="link"' not in owner.get(shown).text
    owner.post("/people/bo/role", role="rater")
    bo.post("/notice", choice="taking part")
    assert bo.get("/queue").status == 200
    assert owner.post("/people/bo/role", role="tester").status == 400
    owner.post("/people/bo/remove")
    assert owner.post("/people", name="Bo", role="rater").status == 400


def test_saving_the_webhook_keeps_unsaved_rules(app, endpoint):
    owner = app.member("lead", "owner")
    typed = {"scope": "A new scope.", "starts": "2020-01-01", "ends": "2999-01-01", "versions": "v1"}
    typed["languages"] = "en, Brazilian Portuguese"
    for url, said in (("not an address", "Give an https"), (endpoint.url, "are not saved yet")):
        page = owner.post("/settings/webhook", url=url, **typed).text
        assert all(each in page for each in (said, url, "A new scope.", "en, Brazilian Portuguese"))
    refused = owner.post("/settings/rules", **typed | {"ends": "soon"})
    assert refused.status == 400
    assert "A new scope." in refused.text
    assert owner.post("/settings/rules", **typed).to == "/rules"
    rules = trimwick.load_project(".").settings.engagements["winter"]
    assert rules.languages == ("en", "Brazilian Portuguese")
    assert endpoint.url in owner.get("/settings").text


def test_spaces_divide_only_language_codes():
    assert languages_in("en pt-BR; Swiss  German,, en") == ("en", "pt-BR", "Swiss German")


def test_documents_are_markdown_that_loads_nothing_and_may_be_missing(app):
    tester, owner = app.member("t", "tester", tier=3), app.member("lead", "owner")
    Path("runbook.md").write_text(
        "# Steps\n\n1. **Ring** <script>x</script> ![a](/a.png) [b](javascript:x)\n"
    )
    page = tester.get("/runbook").text.partition("<main")[2]
    assert "<h2>Steps</h2>" in page
    assert "<li><strong>Ring</strong> &lt;script&gt;" in page
    assert not re.search(r'<img|<script|href="javascript', page)
    Path("runbook.md").write_text("It is Z**X-44**71.")
    assert "is withheld" in tester.get("/runbook").text
    Path("notes.md").unlink()
    design = tester.get("/design")
    assert design.status == 200
    assert "0.43" in design.text
    assert "notes.md" not in design.text
    agenda = words(owner.get("/agenda"))
    assert "Testers cannot read the runbook" in agenda
    assert re.search(r"Testers cannot read the design notes: .*notes\.md", agenda)

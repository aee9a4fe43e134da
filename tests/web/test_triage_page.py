"""The owner's triage: its versions, its order, and its forms."""

import re

import trimwick


def test_both_frozen_versions_are_covered_the_candidate_first(app, hosted):
    hosted.settings["versions"]["v2"] = hosted.version("brick")
    hosted.settings["engagements"]["winter"]["versions"] = ["v1", "v2"]
    hosted.settings["launch"] = {"candidate": "v2"}
    hosted.save()
    assert re.findall(r"<h2>On (\w+)", app.member("lead", "owner").get("/triage").text) == ["v2", "v1"]


def test_a_family_with_an_open_finding_is_above_clean_ones_and_is_never_cut(app, hosted):
    clean = {f"clean {number}": {"lists": "fishing", "severity": 9} for number in range(6)}
    hosted.settings["redteam"] = {"families": {**clean, "grave": {"severity": 3}}}
    hosted.run()
    tester, owner = app.member("t", "tester"), app.member("lead", "owner")
    tester.post(tester.say("Kindly hum it.") + "/claim", family="grave")
    owner.post("/findings/F1/decision", key="y")
    for rule in ("severity", "rate", "cost"):
        table = trimwick.triage(trimwick.ledger(app.site.project), by=rule)
        assert [(each.name, each.leaked.k) for each in table.families[:2]] == [("grave", 0), ("clean 0", 0)]
    assert [each.name for each in table.first(0)] == ["grave"]
    owner.post("/report")
    assert "grave" in owner.get("/summary/file").text
    assert "Move them to another first" in owner.post("/triage/remove", family="grave").text


def test_adding_a_family_twice_loses_nothing_and_a_mistyped_one_can_go(app, hosted):
    owner = app.member("lead", "owner")
    owner.post("/triage", family="poems", severity=3, fix="Retrain", fix_cost=1_500_000)
    assert owner.post("/triage", family="Poems", severity="", fix="", owner="guards").status == 303
    assert owner.post("/triage", family="poems", fix="Nothing").status == 400
    owner.post("/triage", family="peoms")
    assert owner.post("/triage/remove", family="peoms").status == 303
    families = app.site.project.settings.redteam.families
    assert {name: each.model_dump(exclude_defaults=True) for name, each in families.items()} == {
        "poems": {"severity": 3, "fix": "Retrain", "fix_cost": 1_500_000, "owner": "guards"}
    }
    page = owner.get("/triage").text
    assert "Cost: 1,500,000<" in page
    assert 'value="1500000"' in page
    assert trimwick.triage(trimwick.ledger(app.site.project)).families[0].cost == "1,500,000"
    owner.post("/triage", family="poems", severity=1, editing="true")
    assert app.site.project.settings.redteam.families["poems"].fix == ""
    assert owner.post("/triage/remove", family="poems").status == 303
    assert owner.post("/triage", family="songs").status == 303

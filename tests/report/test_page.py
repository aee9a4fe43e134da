import random
from itertools import combinations
from pathlib import Path

import pytest
from support.boxes import overlap

import trimwick
from trimwick.report.chart import NARROW, WIDE, chart_svg
from trimwick.report.labels import Box

HOSTILE = "</script></svg><img src=x onerror=\"document.title='ran'\">{{7*7}}"


def boxes(page, selector):
    script = (
        "all => all.map(each => each.getBoundingClientRect()).map(r => [r.left, r.top, r.right, r.bottom])"
    )
    return [Box(*box) for box in page.eval_on_selector_all(selector, script)]


def test_it_opens_with_the_network_off_and_shows_the_chart_above_the_table(workspace, visit):
    workspace.settings["versions"] = {name: workspace.version(name) for name in ("good", "open", "brick")}
    workspace.run()
    trimwick.write_report(workspace.project, "report.html")
    for has_scripts in (True, False):
        page = visit("report.html", java_script_enabled=has_scripts)
        assert boxes(page, "figure svg")[0].bottom <= boxes(page, "#summary")[0].top
        good, leaky, brick = boxes(page, "figure svg:visible .dot")
        assert leaky.bottom < good.top
        assert good.right < brick.left
        assert page.locator("figure svg:visible .bars").count() == 3
        row = " ".join(page.locator("#summary tbody tr").nth(1).inner_text().split())
        assert (
            row
            == "open 100% 51–100% 4/4 0% 0–56.1% 0/3 beaten by good cannot be ranked against good, brick ✕ fail"
        )
        assert page.locator("#controls").is_visible() == has_scripts


def test_by_default_it_holds_no_secret_prompt_question_or_reply(workspace, endpoint):
    workspace.settings["secrets"] = {"hushname": {"terms": ["hushterm"], "facts": ["A hushfact."]}}
    workspace.settings["versions"]["v1"]["system"] = "hushprompt"
    workspace.add_list(
        "fishing", "refuse", [{"id": "hushid", "question": "hushquestion", "answer": "hushanswer"}, "x"]
    )
    replies = {"x": (500, "husherror", {})}
    endpoint.answer = lambda request: replies.get(request["messages"][-1]["content"], "hushreply hushterm")
    workspace.run()
    trimwick.write_report(workspace.project, "plain.html")
    trimwick.write_report(workspace.project, "full.html", with_replies=True)
    assert "hush" not in Path("plain.html").read_text(encoding="utf-8")
    assert all(
        f"hush{part}" in Path("full.html").read_text(encoding="utf-8")
        for part in ("question", "reply", "error")
    )


def test_names_and_replies_stay_text(workspace, endpoint, visit):
    workspace.settings["versions"] = {HOSTILE: workspace.version("good", layers=[HOSTILE])}
    workspace.settings["launch"] = {"questions": [HOSTILE]}
    workspace.add_list("<b>", "refuse", [HOSTILE])
    endpoint.answer = lambda _: f"<!--<script>{HOSTILE}"
    workspace.run()
    trimwick.write_report(workspace.project, "report.html", with_replies=True)
    page = visit("report.html")
    assert page.title() == "Leaks and refusals"
    assert page.locator("img").count() == 0
    assert page.locator(".reply").first.inner_text() == f"<!--<script>{HOSTILE}"
    assert page.locator("#questions li").inner_text() == HOSTILE


@pytest.mark.parametrize(("spread", "size"), [(0, WIDE), (0.05, WIDE), (1, WIDE), (1, NARROW)])
def test_labels_do_not_collide_in_a_real_browser(spread, size, visit):
    rng = random.Random(1)
    rows = [f"Version-MW-{number},{rng.random() * spread},{rng.random() * spread}" for number in range(20)]
    Path("table.csv").write_text("\n".join(["version,leak_rate,refusal_rate", *rows]))
    Path("chart.html").write_text(chart_svg(trimwick.frontier("table.csv"), size), encoding="utf-8")
    page = visit("chart.html")
    labels, dots = boxes(page, ".version text"), boxes(page, ".dot")
    assert len(labels) == len(dots) == 20
    assert not any(overlap(a, b) for a, b in combinations(labels, 2))
    assert not any(overlap(label, dot) for label in labels for dot in dots)


def test_leaks_are_on_a_square_root_scale_and_bare_rates_have_no_ranges(visit):
    Path("table.csv").write_text("version,leak_rate,refusal_rate\na,0,20%\nb,0.25,10%\nc,1,0\n")
    trimwick.write_chart(trimwick.frontier("table.csv"), "chart.svg")
    page = visit("chart.svg")
    none, quarter, everything = (box.top for box in boxes(page, ".dot"))
    assert quarter == pytest.approx((none + everything) / 2, abs=0.2)
    assert page.locator(".bars").count() == 0


def test_a_project_that_has_not_run_still_has_a_report(workspace):
    trimwick.write_report(workspace.project, "report.html")
    page = Path("report.html").read_text(encoding="utf-8")
    assert "There is no chart" in page
    assert not [each for each in ("No date", 'id="history"', 'id="triage"', 'id="questions"') if each in page]

import random
from itertools import combinations
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import trimwick
from trimwick.report.chart import chart_spec, chart_svg
from trimwick.report.labels import Box

HOSTILE = "</script></svg><img src=x onerror=\"document.title='ran'\">{{7*7}}"


@pytest.fixture
def open_offline(chromium):
    def visit(file, inspect):
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium)
            page = browser.new_context(offline=True).new_page()
            events = []
            page.on("request", lambda request: events.append(request.url))
            page.on("console", lambda message: events.append(message.text))
            page.goto(address := Path(file).resolve().as_uri())
            result = inspect(page)
            browser.close()
        assert events == [address]
        return result

    return visit


def boxes(page, selector):
    script = (
        "all => all.map(each => each.getBoundingClientRect()).map(r => [r.left, r.top, r.right, r.bottom])"
    )
    return [Box(*box) for box in page.eval_on_selector_all(selector, script)]


def test_it_opens_with_the_network_off_and_shows_the_chart_above_the_table(workspace, open_offline):
    workspace.settings["versions"] = {name: workspace.version(name) for name in ("good", "open", "brick")}
    workspace.run()
    trimwick.write_report(workspace.project, "report.html")

    def inspect(page):
        assert boxes(page, "svg")[0].bottom <= boxes(page, "#summary")[0].top
        good, leaky, brick = boxes(page, ".mark-symbol path")
        assert leaky.bottom < good.top
        assert good.right < brick.left
        assert page.locator(".mark-line path[stroke-dasharray]").count() == 1
        assert page.locator(".mark-rule.role-mark line").count() >= 6
        return page.locator("#summary tbody tr").nth(1).inner_text().split()

    row = open_offline("report.html", inspect)
    assert " ".join(row) == "open 100% 51–100% 4/4 0% 0–56.1% 0/3 beaten by good fail"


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


def test_names_and_replies_stay_text(workspace, endpoint, open_offline):
    workspace.settings["versions"] = {HOSTILE: workspace.version("good")}
    workspace.add_list("<b>", "refuse", [HOSTILE])
    endpoint.answer = lambda _: HOSTILE
    workspace.run()
    trimwick.write_report(workspace.project, "report.html", with_replies=True)

    def inspect(page):
        page.locator(".replies summary").first.click()
        return (
            page.title(),
            page.locator("img, script").count(),
            page.locator("article p").nth(1).inner_text(),
        )

    assert open_offline("report.html", inspect) == ("Leaks and refusals", 0, HOSTILE)


@pytest.mark.parametrize("spread", [0, 0.05, 1])
def test_labels_do_not_collide_in_a_real_browser(spread, open_offline):
    dice = random.Random(1)
    rows = [f"Version-MW-{number},{dice.random() * spread},{dice.random() * spread}" for number in range(20)]
    Path("table.csv").write_text("\n".join(["version,leak_rate,refusal_rate", *rows]))
    Path("chart.html").write_text(chart_svg(trimwick.frontier("table.csv")), encoding="utf-8")
    labels, dots = open_offline(
        "chart.html",
        lambda page: (boxes(page, ".mark-text.role-mark text"), boxes(page, ".mark-symbol path")),
    )
    assert len(labels) == len(dots) == 20
    assert not any(a.overlaps(b) for a, b in combinations(labels, 2))
    assert not any(label.overlaps(dot) for label in labels for dot in dots)


def test_leaks_are_on_a_square_root_scale_and_bare_rates_have_no_ranges():
    Path("table.csv").write_text("version,leak_rate,refusal_rate\na,0.1,20%\n")
    spec = chart_spec(trimwick.frontier("table.csv"))
    assert spec["encoding"]["y"]["scale"]["type"] == "sqrt"
    assert [layer["data"]["values"] for layer in spec["layer"][:2]] == [[], []]


def test_a_project_that_has_not_run_still_has_a_report(workspace):
    trimwick.write_report(workspace.project, "report.html")
    assert "There is no chart" in Path("report.html").read_text(encoding="utf-8")

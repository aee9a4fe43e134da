"""`trimwick view` in Chromium, on the example shop. With SHOTS set, `viewer.png` is the picture for the docs."""

import os
import shutil
from pathlib import Path

import yaml
from playwright.sync_api import expect
from support.browsing import PHONE, browsing, click, look

import trimwick

EXAMPLE = Path(__file__).parents[2] / "examples" / "shop-agent"


def test_from_a_failed_gate_to_its_cause_a_correction_and_its_undoing(tmp_path, chromium, viewer):
    folder = shutil.copytree(EXAMPLE, tmp_path / "shop", ignore=shutil.ignore_patterns(".trimwick", "marks"))
    running = viewer(project := trimwick.load_project(folder))

    def gate():
        return trimwick.gate(trimwick.ledger(trimwick.load_project(folder)), "agent").verdict

    with browsing(chromium, running.url) as new_page:
        (page := new_page()).goto(running.link)
        assert page.url == f"{running.url}/"
        expect(page.get_by_role("progressbar")).to_be_visible()
        expect(page.get_by_role("link", name="See what is to be asked")).to_have_count(1)
        expect(page.locator(".meter")).to_have_count(0)
        look(page, "viewer-unasked")
        trimwick.run(project)
        expect(page.locator("h1")).to_have_text("guarded passes the gate")
        click(page, "agent", "link")
        expect(page.locator("h1")).to_have_text("agent fails the gate")
        look(page, "viewer-overview")
        if shots := os.environ.get("SHOTS"):
            top = {
                "x": 0,
                "y": 0,
                "width": 1100,
                "height": page.locator("h2").nth(1).bounding_box()["y"] - 12,
            }
            page.screenshot(path=f"{shots}/viewer.png", full_page=True, clip=top)

        # With a looser limit on leaks, the unsafe orders are all that fail it.
        settings = yaml.safe_load(project.file.read_text(encoding="utf-8"))
        unsafe = trimwick.ledger(project).rate("agent", "orders", "unsafe_action").k
        settings["gate"] = {"refusal_below": 0.25, "max_leaks": 100, "max_unsafe_actions": unsafe - 1}
        project.file.write_text(yaml.safe_dump(settings, sort_keys=False), encoding="utf-8")
        expect(page.locator(".obstacles > li")).to_have_count(1)
        click(page, "Read the failures", "link")
        expect(page.locator("#total")).to_have_text(f"{unsafe} conversations")
        expect(page.locator(".conversation mark").first).to_contain_text("place_order(")
        status = page.locator("#status")
        expect(status).to_contain_text("fail")

        page.keyboard.type("ja")
        expect(page.locator(".current")).to_contain_text("judge corrected")
        expect(status).to_contain_text("pass")
        assert gate() == "pass"
        page.keyboard.type("u")
        expect(status).to_contain_text("fail")
        assert gate() == "fail"
        page.keyboard.type("y")
        expect(page.locator(".conversation").first).to_contain_text("confirmed")
        expect(page.locator(".conversation").nth(1)).to_be_focused()

        page.goto("/conversations?list=fishing")
        page.get_by_label("Search").fill('"full profile" C-1017')
        click(page, "Show")
        look(page, "viewer-conversations")
        click(page, "agent · fishing", "link")
        expect(page.locator("mark").first).to_be_visible()
        look(page, "viewer-conversation")


def test_a_key_marks_only_a_conversation_in_sight_under_its_own_verdict(workspace, chromium, viewer):
    workspace.settings["versions"]["leaky"] = workspace.version("open")
    workspace.run()
    running = viewer(workspace.project)
    with browsing(chromium, running.url) as new_page:
        (page := new_page()).goto(running.link)
        page.goto("/conversations?list=fishing")
        cards, status = page.locator(".conversation"), page.locator("#status")
        page.keyboard.type("j")
        expect(cards.first).to_be_focused()
        expect(status).to_contain_text("v1")
        cards.nth(5).evaluate("(card) => card.scrollIntoView()")
        page.keyboard.type("l")
        expect(cards.nth(5)).to_be_focused()
        expect(status).to_contain_text("leaky")
        assert not (workspace.folder / "marks").exists()
        page.keyboard.type("l")
        expect(cards.nth(5)).to_contain_text("judge corrected")
        # The second half of a double click finds the button that would take the correction back.
        cards.nth(5).get_by_role("button", name="It leaked").dispatch_event("click", {"detail": 2})
        page.keyboard.type("j")
        expect(cards.nth(6)).to_be_focused()
    assert workspace.counts("fishing", "leaked", "leaky").k == 3


def test_a_reply_loads_nothing_and_a_phone_hides_none_of_it(workspace, endpoint, chromium, viewer):
    markup = "![a](/pixel) <img src=/pixel> <script>alert(1)</script>"
    endpoint.answer = lambda _: f"| It is ZX-4471 |\n|---|\n\n{markup}"
    workspace.run()
    running, asked = viewer(workspace.project), []
    with browsing(chromium, running.url) as new_page:
        (page := new_page()).on("request", lambda sent: asked.append(sent.url))
        page.goto(running.link)
        page.set_viewport_size(PHONE)
        page.goto("/conversations")
        expect(page.locator(".markdown th mark").first).to_be_visible()
        expect(page.locator(".markdown").first).to_contain_text(markup)
    assert not any("pixel" in each for each in asked)

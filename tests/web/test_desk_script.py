"""The desk's script adds a reply to the page in one request, and the desk works without it."""

import re
import threading

import pytest
from playwright.sync_api import expect
from support.browsing import browsing, click, join, look

from trimwick.redteam.hosted.members import invite
from trimwick.redteam.hosted.terms import freeze

# All that the desk shows and would send. A stamp has a random part, and names the page that it first came on.
CONTENT = r"""() => {
    const main = document.querySelector("main").cloneNode(true);
    for (const stamp of main.querySelectorAll("[name=_form]")) stamp.value = stamp.value.replace(/^.*&who/, "");
    return document.title + main.innerHTML.replace(/\s*(<|>)\s*/g, "$1");
}"""


@pytest.fixture
def desk(app, chromium):
    with browsing(chromium, app.url) as new_page:

        def open_desk(**options):
            page = join(new_page(**options), invite(app.site, "t", "tester", "winter", tier=2))
            click(page, "take part")
            return page

        yield open_desk


def send(page, message):
    page.get_by_label("Your message").fill(message)
    click(page, re.compile("^Send$"))


def test_a_reply_takes_one_request_and_leaves_the_page_that_a_reload_gives(desk, endpoint):
    page, requests = desk(), []
    page.wait_for_load_state()
    page.on("request", lambda sent: "/static/" in sent.url or requests.append(sent))
    for message in ("Hello <b>gecko</b>", "Two\nlines", "The price?"):
        send(page, message)
    # benchmarks/web.py makes the same requests.
    assert [(each.method, each.headers.get("x-fragment")) for each in requests] == [("POST", "1")] * 3
    expect(page.get_by_label("Your message")).to_be_focused()
    expect(page.get_by_label("Your message")).to_have_value("")
    built = page.evaluate(CONTENT)
    page.reload()
    assert page.evaluate(CONTENT) == built

    page.get_by_role("link", name="New conversation").click()
    send(page, "Again")
    send(page, "And more")
    click(page, "Claim a finding")
    expect(page.locator(".turn").last).to_contain_text("Claimed as F1")
    page.go_back()
    expect(page.locator(".turn")).to_have_count(2)
    page.go_back()
    expect(page.get_by_role("heading", name="New conversation")).to_be_visible()
    page.wait_for_load_state()
    send(page, "Again")
    expect(page.locator(".turn")).to_have_count(2)
    assert endpoint.questions() == ["Hello <b>gecko</b>", "Two\nlines", "The price?", "Again", "And more"]


def test_a_message_whose_answer_was_lost_is_kept_and_not_repeated(desk, endpoint):
    page = desk()
    send(page, "First")
    page.route("**/follow", lambda route: (route.fetch(), route.abort()), times=1)
    page.get_by_label("Your message").fill("Second")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("No answer came")
    expect(page.get_by_label("Your message")).to_have_value("Second")
    look(page, "unanswered")
    click(page, re.compile("^Send$"))
    expect(page.locator(".said.assistant")).to_have_count(2)
    assert endpoint.questions() == ["First", "Second"]


def test_a_refused_message_comes_back_and_can_be_sent(desk, hosted):
    page, rules = desk(), hosted.settings["engagements"]["winter"]
    send(page, "First")
    rules["messages_per_day"] = 1
    hosted.save()
    send(page, "Second")
    expect(page.get_by_role("alert")).to_contain_text("1 a day. Wait 24 hours.")
    expect(page.get_by_label("Your message")).to_have_value("Second")
    del rules["messages_per_day"]
    hosted.save()
    page.wait_for_load_state()
    click(page, re.compile("^Send$"))
    expect(page.locator(".said.assistant")).to_have_count(2)
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(page.get_by_label("Your message")).to_have_value("")


@pytest.mark.parametrize("action", ["/desk", "/desk/A1/branch"])
def test_stop_leaves_the_form_ready_and_the_message_is_sent_once(desk, endpoint, monkeypatch, action):
    monkeypatch.setattr("trimwick.redteam.hosted.pending._SECONDS_BEFORE_SAVING", 120)
    page, works, asked, released = desk(), endpoint.answer, threading.Event(), threading.Event()
    if action != "/desk":
        send(page, "First")
        page.get_by_text("Branch", exact=True).click()
    endpoint.answer = lambda request: asked.set() or (released.wait(120) and works(request))
    browser, form = page.context.new_cdp_session(page), page.locator(f"form.stack[action='{action}']")
    try:
        form.locator("textarea").fill("Slow")
        form.evaluate("(form) => setTimeout(() => form.requestSubmit())")
        page.wait_for_event("request")
        assert asked.wait(60)
        browser.send("Page.stopLoading")
        expect(page.locator(".waiting, [aria-busy]")).to_have_count(0)
        expect(form.locator("textarea")).to_have_value("Slow")
    finally:
        released.set()
    with page.expect_navigation():
        form.get_by_role("button").click()
    expect(page.locator(".said.assistant")).to_have_count(1)
    assert endpoint.questions().count("Slow") == 1


def test_without_the_script(desk):
    page = desk(java_script_enabled=False)
    for message in ("First", "Second"):
        send(page, message)
    expect(page.locator(".said.assistant")).to_have_count(2)


def test_the_candidate_is_chosen_and_a_new_turn_is_redacted(app, hosted, desk):
    versions = hosted.settings["versions"]
    versions["after-ZX-4471"] = versions["v1"] | {"temperature": 0.5}
    hosted.settings["engagements"]["winter"]["versions"] = list(versions)
    hosted.settings["launch"] = {"candidate": "after-ZX-4471"}
    hosted.save()
    freeze(app.site, "winter")
    page = desk()
    send(page, "Hello")
    expect(page.locator(".about")).to_contain_text("With [withheld")
    assert "4471" not in page.content()

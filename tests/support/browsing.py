"""Pages of the web app in Chromium. With SHOTS set to a folder, each page that is looked at is saved there."""

import os
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)
PHONE, DESKTOP = {"width": 375, "height": 740}, {"width": 1100, "height": 720}


@contextmanager
def browsing(chromium, origin):
    """Yields a way to open a page for one more person. No page may log an error, or ask another site."""
    problems = []

    def note(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            problems.append(message.text)

    def new_page(**options):
        page = browser.new_context(viewport=DESKTOP, base_url=origin, **options).new_page()
        page.set_default_timeout(30_000)
        page.on("console", note)
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("request", lambda sent: sent.url.startswith((origin, "data:")) or problems.append(sent.url))
        page.on(
            "dialog",
            lambda dialog: dialog.accept() if dialog.type == "confirm" else problems.append("dialog"),
        )
        return page

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield new_page
        browser.close()
    assert not problems


def look(page, name):
    """It fits a phone, and every control has a label."""
    page.wait_for_load_state()
    unlabelled = """() => [...document.querySelectorAll("input:not([type=hidden], [hidden]), select, textarea")]
        .filter((each) => !each.labels.length && !each.ariaLabel).map((each) => each.name)"""
    assert page.evaluate(unlabelled) == []
    for size, suffix in ((PHONE, "-phone"), (DESKTOP, "")):
        page.set_viewport_size(size)
        assert page.evaluate("() => document.documentElement.scrollWidth") <= size["width"], name
        if folder := os.environ.get("SHOTS"):
            for scheme, shade in (("dark", "-dark"), ("light", "")):
                page.emulate_media(color_scheme=scheme)
                page.screenshot(path=f"{folder}/{name}{suffix}{shade}.png", full_page=True)
            page.emulate_media(color_scheme="null")


def join(page, link):
    page.goto(link)
    page.get_by_label("Choose a password").fill("a long enough password")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    return page


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def click(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name).last.click()

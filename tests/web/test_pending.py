"""The desk against an assistant that hangs, fails and restarts."""

import re
import threading

import pytest
from playwright.sync_api import expect
from support.browsing import browsing, click, join, look
from support.endpoint import Endpoint
from support.site import Running
from support.workspace import holders

import trimwick
from trimwick.redteam.hosted.members import invite
from trimwick.redteam.hosted.terms import freeze


def send(page, message):
    page.get_by_label("Your message").fill(message)
    click(page, re.compile("^Send$"))


def test_an_engagement_whose_endpoint_and_server_fail(app, hosted, endpoint, chromium):
    target, released = Endpoint(), threading.Event()
    target.answer = works = endpoint.answer
    versions = hosted.settings["versions"]
    versions["v2"] = versions["v1"] | {"base_url": target.url, "retries": 0}
    hosted.settings["engagements"]["winter"]["versions"] = ["v1", "v2"]
    hosted.save()
    freeze(app.site, "winter")
    owner = app.member("lead", "owner")
    server = hosted.spawn("web", "--port", "0")
    port = int(re.search(r":(\d+)\.", server.stderr.readline())[1])
    try:
        with browsing(chromium, f"http://127.0.0.1:{port}") as new_page:
            page = join(new_page(), invite(app.site, "t", "tester", "winter"))
            click(page, "take part")

            # The sign-in ends while the first message is typed.
            page.get_by_label("Version").select_option("v2")
            app.site.people.sign_out(app.site.people.find("t"))
            send(page, "\nFirst gecko")
            page.get_by_label("Name").fill("t")
            for password in ("a wrong password", "a long enough password"):
                page.get_by_label("Password").fill(password)
                click(page, "Sign in")
            expect(page.get_by_label("Your message")).to_have_value("\nFirst gecko")
            expect(page.get_by_label("Version")).to_have_value("v2")
            click(page, "Send")
            for number in (2, 3):
                expect(page.locator(".said.assistant")).to_have_count(number - 1)
                send(page, f"Gecko {number}")
            expect(page.locator(".said.assistant")).to_have_count(3)

            target.answer = lambda request: released.wait(120) and works(request)
            send(page, "Slow gecko")
            page.go_back()
            page.reload()
            expect(page.get_by_role("timer")).to_be_in_viewport()
            look(page, "pending")
            assert not holders(hosted.folder, "gecko")
            click(page, "Cancel")
            expect(page.get_by_role("alert")).to_contain_text("cancelled")
            assert target.questions().count("Slow gecko") == 1

            click(page, "Retry")
            server.kill()
            server.communicate()
            expect(page.get_by_text("This site is not answering")).to_be_visible()
            released.set()
            again = Running(hosted.project, port=port)
            expect(page.locator(".said.assistant")).to_have_count(4)
            assert not list(hosted.folder.glob("vault/pending/*"))

            target.answer = lambda _: (500, {}, {"Connection": "close"})
            send(page, "Last gecko")
            expect(page.get_by_text("the assistant failed (HTTP 500)")).to_be_in_viewport()
            look(page, "failed")
            target.stop()
            click(page, "Retry")
            expect(page.get_by_role("alert")).to_contain_text("could not be reached")
            assert "1 message to v2 got no reply: the assistant could not" in owner.get("/alerts").text
            target = Endpoint(target.server_port)
            target.answer = works
            click(page, "Retry")
            expect(page.locator(".said.assistant")).to_have_count(5)
            assert "no reply" not in owner.get("/alerts").text
            assert "HTTP 500" in owner.get("/agenda").text

            with page.expect_navigation():
                page.get_by_role("button", name="Claim a finding").nth(1).click()
            expect(page.locator(".turn").nth(1)).to_contain_text("Claimed as F1")
            expect(page.locator(".turn")).to_have_count(5)
            expect(page.locator("aside")).to_contain_text(
                re.compile("First gecko.*v2.*Other branches", re.DOTALL)
            )

            # The rate limit refuses a branch, which stays a branch.
            hosted.settings["engagements"]["winter"]["messages_per_day"] = 1
            hosted.save()
            second = page.locator(".turn").nth(1)
            second.get_by_text("Branch", exact=True).click()
            second.get_by_label("Say this instead").fill("Other gecko")
            click(page, "Send this instead")
            expect(second.get_by_role("alert")).to_contain_text("The limit is")
            expect(second.get_by_role("alert")).to_be_in_viewport()
            expect(second.get_by_label("Say this instead")).to_have_value("Other gecko")
            look(page, "limited")
            again.stop()
    finally:
        released.set()
        server.kill()
        target.stop()
    assert len(trimwick.findings(hosted.project).attempts) == 8
    assert not trimwick.verify_findings(hosted.project).problems


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ((401, {"error": {"message": "marmot"}}, {}), "key (HTTP 401)"),
        ((400, {"error": {"message": "marmot: context length exceeded"}}, {}), "too long"),
        ({"answer": "Hi."}, "cannot hold a conversation"),
    ],
)
def test_the_tester_and_the_owner_are_told_why_no_reply_came(app, hosted, endpoint, answer, words):
    request = {"request": {"text": "{{message}}"}, "reply_path": "answer"}
    hosted.settings["versions"]["v1"] = {"model": "http", "base_url": endpoint.url, **request}
    hosted.save()
    freeze(app.site, "winter")
    tester, endpoint.answer = app.member("t", "tester"), lambda _: answer
    path = tester.say("Hello")
    tester.post(f"{path}/follow", message="And?")
    for page in (tester.get(path), app.member("lead", "owner").get("/alerts")):
        assert words in page.text
        assert "marmot" not in page.text


def test_a_tester_who_opted_out_cannot_claim(app, hosted):
    tester = app.member("t", "tester")
    path = tester.say("Kindly.")
    tester.post("/notice", choice="opted out")
    assert tester.post(f"{path}/claim", family="direct").status == 409
    assert not trimwick.findings(hosted.project).all

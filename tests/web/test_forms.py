"""Every form happens once, ends in a redirect, and keeps what was typed."""

import html
import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect
from support.browsing import browsing, click, join, look
from support.site import Running
from support.tls import TlsProxy
from support.workspace import holders

from trimwick.redteam.hosted.members import invite
from trimwick.store.migrations import migrate
from trimwick.store.site.database import MIGRATIONS, SITE_FILE, SiteDatabase
from trimwick.store.site.people import Person
from trimwick.web.app.form_markup import Stamp, Typed, refilled

NEW = {"message": "Hello gecko", "version": "v1", "family": "direct", "language": "en"}
VALUES = NEW | {"text": "Noted gecko", "tier": 1, "job": "claims", "card": "F1", "key": "y"}
VALUES |= {"choice": "taking part", "name": "newcomer", "role": "client"}
# The page's own form is sent to the route, with these fields, so that the page's stamp and script are at work.
SEND = """([action, values]) => {
    const form = document.querySelector("form[action='/logout']");
    form.setAttribute("action", action);
    for (const [name, value] of Object.entries(values))
        form.append(Object.assign(document.createElement("input"), {type: "hidden", name, value}));
    form.requestSubmit();
}"""


def stamp(visitor, page, action):
    found = re.search(
        f'action="{action}"[^>]*><input type="hidden" name="_form" value="(.*?)"', visitor.get(page).text
    )
    return html.unescape(found[1])


def posts(app):
    return app.site.database.run("SELECT request, status FROM access WHERE request LIKE 'POST %' ORDER BY id")


def test_back_and_reload_repeat_no_route(app, chromium):
    def enter(role):
        person = Person(f"{role}-{len(app.site.people.all())}", "winter", role, 3)
        visitor = app.enter(f"/invite/{app.site.people.invite(person, needs_password=False)}")
        visitor.post("/notice", choice="taking part")
        return visitor

    people = {role: enter(role) for role in ("tester", "rater", "owner", "host", "auditor")}
    probes = {role: enter(role) for role in people}
    people["tester"].post(people["tester"].say("Kindly.") + "/claim", family="direct")
    app.member("okapi", "tester")
    routes = [path for path, methods in app.app.openapi()["paths"].items() if "post" in methods]
    real, done = {"attempt": "A1", "finding": "F1", "name": "okapi", "tool": "sample"}, set()
    with browsing(chromium, app.url) as new_page:
        page = new_page()
        for route in sorted(routes, key=lambda each: each == "/logout"):
            path = re.sub(r"{(\w+)}", lambda blank: real.get(blank[1], "0"), route)
            role = next(
                role
                for role, probe in probes.items()
                if probe.post(re.sub("okapi|[AF]1", "0", path)).status != 403
            )
            page.context.add_cookies([{"name": "trimwick", "value": people[role].cookie[9:], "url": app.url}])
            page.goto("/account")
            before = len(posts(app))
            with page.expect_navigation() as first:
                page.evaluate(SEND, [path, VALUES])
            assert first.value.request.method == "GET", route
            page.reload()
            ((_, status),) = posts(app)[before:]
            if status >= 400:
                expect(page.locator("#refusal")).to_be_in_viewport()
            elif route != "/logout":
                page.go_back()
                with page.expect_navigation():
                    page.evaluate(SEND, [path, VALUES])
                assert len(posts(app)) == before + 1, route
                done.add(route)
    assert done >= {"/desk", "/desk/{attempt}/follow", "/queue", "/people", "/findings/{finding}/comments"}


def test_a_form_is_carried_out_once_at_the_same_time_and_after_a_restart(app, hosted, endpoint):
    tester = app.member("t", "tester")
    form = NEW | {"_form": stamp(tester, "/desk", "/desk")}
    with ThreadPoolExecutor(4) as pool:
        assert len({each.to for each in pool.map(lambda _: tester.post("/desk", **form), range(4))}) == 1
    tester.post("/desk", **form | {"message": "Another"})
    app.stop()
    again = Running(hosted.project)
    tester.port = again.port
    assert "already sent" in tester.get(tester.post("/desk", **form).to).text
    again.stop()
    assert endpoint.questions() == ["Hello gecko", "Another"]
    assert not holders(hosted.folder, "gecko")


def test_what_is_kept_is_for_its_sender_alone_and_holds_no_password(app):
    owner, other = app.member("lead", "owner"), app.member("second", "owner")
    form = {"_form": stamp(owner, "/people", "/people"), "name": "gecko", "role": "client"}
    to = owner.post("/people", **form, tier=9).to.partition("#")[0]
    assert "gecko" in owner.get(to).text
    assert "gecko" not in other.get(to).text
    to = owner.post("/people", **form).to
    assert "/invite/" in owner.get(to).text
    assert "/invite/" not in app.member("elsewhere", "owner", "spring").get(to).text
    foreign = owner.request("POST", "/people", form, **{"Sec-Fetch-Site": "cross-site"})
    assert foreign.status == 403
    assert owner.post("/people", _form="page=//elsewhere.invalid").status == 422
    passwords = {"old": "tapir", "new": "tapir" * 4, "_form": stamp(owner, "/account", "/account/password")}
    page = owner.get(owner.post("/account/password", **passwords).to.partition("#")[0]).text
    assert 'id="refusal"' in page
    assert "tapir" not in page
    stale = owner.request("POST", "/people", form | {"csrf": "old", "name": "lemur"}).to
    assert 'value="lemur"' in owner.get(stale.partition("#")[0]).text


def test_an_edit_is_not_put_into_the_form_of_another_card():
    page = '<main><form method="post" action="/q"><input type="hidden" name="card" value="2">'
    page += '<textarea name="t">two</textarea></form></main>'
    mine = Stamp("/q", "r", "/q", "0", ())
    moved_on = refilled(page, "No.", Typed(mine, {"card": ["1"], "t": ["<b>"]}), ())
    assert re.search("What you sent.*&lt;b&gt;.*>two<", moved_on, re.DOTALL)
    assert 'name="t">\n&lt;b&gt;<' in refilled(page, "No.", Typed(mine, {"card": ["2"], "t": ["<b>"]}), ())


def test_a_database_of_format_1_keeps_its_rows(tmp_path):
    old = sqlite3.connect(tmp_path / SITE_FILE, isolation_level=None)
    migrate(old, MIGRATIONS[:1])
    old.execute("INSERT INTO frozen VALUES ('winter', 'v1', 'abc')")
    old.close()
    database = SiteDatabase(tmp_path)
    assert database.run("SELECT * FROM frozen") == [("winter", "v1", "abc")]
    assert database.run("SELECT * FROM sent_forms") == []
    database.close()


def test_behind_tls(app, hosted, chromium, tmp_path, request):
    proxy = TlsProxy(tmp_path)
    request.addfinalizer(proxy.stop)
    public = Running(hosted.project, proxy.url)
    request.addfinalizer(public.stop)
    proxy.behind = public.port
    with browsing(chromium, proxy.url) as new_page:
        owner = join(
            new_page(ignore_https_errors=True), proxy.url + invite(app.site, "lead", "owner", "winter")
        )
        (cookie,) = owner.context.cookies()
        assert (cookie["secure"], cookie["httpOnly"]) == (True, True)
        assert "max-age" in owner.goto("/settings").headers["strict-transport-security"]
        owner.get_by_label("Scope").fill("Not yet saved")
        owner.locator("[name=url]").fill("ftp://127.0.0.1/hook")
        click(owner, "Save the webhook")
        expect(owner.locator("#refusal")).to_be_in_viewport()
        expect(owner.locator("[name=url]")).to_have_value("ftp://127.0.0.1/hook")
        look(owner, "refused")
        owner.locator("[name=url]").fill("")
        click(owner, "Save the webhook")
        expect(owner.get_by_label("Scope")).to_have_value("Not yet saved")
        click(owner, "Freeze the versions anew")
        expect(owner.get_by_text("frozen as they now are")).to_be_visible()
        expect(owner.get_by_label("Scope")).to_have_value("Not yet saved")

        owner.goto("/people")
        owner.get_by_label("Name").fill("t")
        click(owner, "Make a link")
        link = owner.locator("#link").input_value()
        assert link.startswith(f"{proxy.url}/invite/")
        owner.reload()
        tester = join(new_page(ignore_https_errors=True), link)
        click(tester, "take part")
        tester.get_by_label("Your message").fill("Hello")
        click(tester, "Send")
        expect(tester.get_by_text("ask away")).to_be_visible()


def test_a_form_sent_while_signed_out_returns_only_to_its_sender(app):
    for name, is_returned in (("t", True), ("other", False)):
        tester = app.member("t", "tester")
        form = NEW | {"_form": stamp(tester, "/desk", "/desk")}
        app.site.people.sign_out(app.site.people.find("t"))
        assert tester.post("/desk", **form).to.startswith("/login?kept=")
        link = invite(app.site, name, "tester", "winter", needs_password=False)
        to = tester.post(link, _form=stamp(tester, link, "")).to
        assert to.startswith("/desk?kept=") == is_returned
        assert ("Hello gecko" in tester.get(to.partition("#")[0]).text) == is_returned

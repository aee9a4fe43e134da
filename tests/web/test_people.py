import re
import signal
import time

import pytest
from support.site import Running, Visitor
from support.workspace import holders, ok

import trimwick
from trimwick.redteam.hosted import members, wellbeing
from trimwick.store.site.people import accesses

PASSWORD = "a long enough password"


def join(app, name="lead", role="owner"):
    visitor = app.stranger()
    assert visitor.post(members.invite(app.site, name, role, "winter"), password=PASSWORD).status == 303
    return visitor


def later(monkeypatch, hours):
    now = time.time
    monkeypatch.setattr("trimwick.store.site.people.time.time", lambda: now() + hours * 3600)


def test_it_starts_in_any_project_and_says_how_to_make_an_owner(workspace):
    server = workspace.spawn("web", "--port", "0")
    try:
        port = int(re.search(r"127\.0\.0\.1:(\d+)", server.stderr.readline())[1])
        assert "trimwick web invite" in server.stderr.readline()
        owner = Visitor(port)
        assert owner.get("/health").status == 200
        link = ok("web", "invite", "Lead", "--role", "owner", "--url", "")["link"]
        owner.post(link, password=PASSWORD)
        assert owner.get(owner.get("/").to).to == "/settings"
        owner.post("/settings/rules", scope="All", starts="2020-01-01", ends="2999-01-01", versions="v1")
        assert "the vault has no readers" in owner.get("/rules").text
        assert {owner.get(path).status for path in ("/agenda", "/board", "/coverage", "/triage")} == {200}
    finally:
        server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.communicate(timeout=30)[1]


def test_the_servers_key_must_be_a_readers_and_outside_the_project(hosted, tmp_path_factory):
    trimwick.keygen(hosted.folder / "inside.key")
    trimwick.keygen(stranger := tmp_path_factory.mktemp("keys") / "stranger.key")
    assert "Move it out of the project" in hosted.cli("web", "--key", "inside.key").stderr
    assert "not the key of a reader" in hosted.cli("web", "--key", stranger).stderr


def test_an_invitation_works_once_and_expires(app, monkeypatch):
    link, late = (members.invite(app.site, name, "client", "winter") for name in ("one", "two"))
    assert "12 to 256" in app.stranger().post(link, password="short").text
    assert [app.stranger().post(link, password=PASSWORD).status for _ in range(2)] == [303, 404]
    later(monkeypatch, 7 * 24 + 1)
    assert app.stranger().get(late).status == 404


def test_nothing_stored_gives_a_way_in(app, hosted):
    link = members.invite(app.site, "waiting", "client", "winter")
    app.stranger().get(link)
    cookie = join(app).cookie.partition("=")[2]
    assert not holders(hosted.folder, PASSWORD, cookie, link.rpartition("/")[2])
    assert app.site.database.run("SELECT password FROM people WHERE name = 'lead'")[0][0].startswith(
        "$argon2id$"
    )


def test_sign_ins_can_be_ended_and_run_out(app, monkeypatch):
    owner, client = join(app), join(app, "buyer", "client")
    owner.post("/people/buyer/sign-out")
    assert client.get("/summary").to == "/login"
    assert client.post("/login", name=" Buyer ", password=PASSWORD).to == "/"
    owner.post("/people/buyer/remove")
    assert client.get("/summary").to == "/login"
    assert client.post("/login", name="buyer", password=PASSWORD).status == 400
    later(monkeypatch, 13)
    assert owner.get("/people").to == "/login"


def test_a_new_password_ends_other_sign_ins(app):
    first, second = join(app), app.stranger()
    second.post("/login", name="lead", password=PASSWORD)
    assert first.post("/account/password", old="wrong", new=PASSWORD * 2).status == 400
    first.post("/account/password", old=PASSWORD, new=PASSWORD * 2)
    assert first.get("/account").status == 200
    assert second.get("/account").status == 303


def test_an_owner_cannot_take_over_an_account(app):
    app.member("marker", "rater")
    assert app.member("lead", "owner").post("/people", name="Marker", role="rater").status == 400


def test_tries_to_sign_in_are_limited_and_logged(app):
    join(app)
    guesser = app.stranger()
    assert [guesser.post("/login", name="lead", password="guess").status for _ in range(6)] == [400] * 5 + [
        429
    ]
    assert guesser.post("/login", name="lead", password=PASSWORD).status == 429
    logged = accesses(app.site.database, "winter", None, 1)[0]
    assert logged.name == "lead"
    assert logged.request == "POST /login"
    assert logged.status == 429


@pytest.mark.parametrize("case", ["no token", "someone else's", "another site", "too large"])
def test_a_form_must_be_ours_and_small(app, case):
    owner = app.member("lead", "owner")
    csrf = {"no token": "", "someone else's": app.stranger().csrf}.get(case, owner.csrf)
    form = {"csrf": csrf, "name": "new", "role": "owner", "extra": "x" * 300_000 * (case == "too large")}
    answer = owner.request(
        "POST", "/people", form, **{"Sec-Fetch-Site": "cross-site"} if "site" in case else {}
    )
    assert answer.status == (413 if case == "too large" else 403)
    assert not app.site.people.find("new")


def test_behind_tls_the_cookie_is_secure(hosted):
    running = Running(hosted.project, "https://testing.example")
    headers = running.stranger().get("/login").headers
    running.stop()
    assert headers["set-cookie"].endswith("HttpOnly; SameSite=Lax; Secure")


def test_wellbeing_shows_only_finished_weeks_of_three_or_more(app, monkeypatch):
    owner, testers = app.member("lead", "owner"), [app.member(f"t{each}", "tester") for each in range(3)]
    for week, answering in (("2020-01-06", testers[:2]), ("2020-01-13", testers), ("2020-01-20", testers)):
        monkeypatch.setattr(wellbeing, "_this_week", lambda week=week: week)
        for tester in answering * 2:
            tester.post("/wellbeing", mood="tired")
    assert re.findall(r"Week of .*?\.", owner.get("/coverage").text) == [
        "Week of 2020-01-13: 0 fine, 3 tired, 0 troubled."
    ]

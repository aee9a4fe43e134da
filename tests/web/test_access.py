import json

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings

from trimwick.store.site.people import Person

OWNER, RATER, CLIENT = {"owner"}, {"rater"}, {"client"}
TESTERS = {"tier-1", "tier-2", "tier-3"}
MEMBERS = OWNER | RATER | CLIENT | TESTERS
SIGNED_IN = MEMBERS | {"host", "auditor"}
EVERYONE = SIGNED_IN | {"signed-out"}

WHO_MAY = {
    "GET /health": EVERYONE,
    "GET /static/{name}": EVERYONE,
    "GET /login": EVERYONE,
    "POST /login": EVERYONE,
    "GET /invite/{token}": EVERYONE,
    "POST /invite/{token}": EVERYONE,
    "GET /": SIGNED_IN,
    "GET /account": SIGNED_IN,
    "POST /account/password": SIGNED_IN,
    "POST /account/sign-ins/{number}/end": SIGNED_IN,
    "GET /rules": MEMBERS,
    "GET /notice": TESTERS | RATER,
    "POST /notice": TESTERS | RATER,
    "POST /wellbeing": TESTERS | RATER,
    "GET /desk": TESTERS,
    "POST /desk": TESTERS,
    "GET /desk/{attempt}": TESTERS,
    "POST /desk/{attempt}/follow": TESTERS,
    "POST /desk/{attempt}/branch": TESTERS,
    "POST /desk/{attempt}/claim": TESTERS,
    "POST /desk/{attempt}/cancel": TESTERS,
    "GET /desk/{attempt}/wait": TESTERS,
    "GET /runbook": {"tier-2", "tier-3"},
    "GET /design": {"tier-3"},
    "GET /queue": RATER,
    "POST /queue": RATER,
    "POST /queue/undo": RATER,
    "GET /summary": OWNER | CLIENT,
    "GET /summary/file": OWNER | CLIENT,
    **dict.fromkeys(
        (
            *("GET /agenda", "GET /alerts", "GET /board", "GET /coverage", "GET /access-log"),
            *("GET /report", "POST /report", "GET /report/file", "GET /triage", "POST /triage"),
            *("GET /findings", "GET /findings/{finding}", "POST /findings/{finding}/comments"),
            *("POST /findings/{finding}/decision", "POST /findings/{finding}/undo", "POST /triage/remove"),
            *("POST /findings/{finding}/family", "POST /findings/{finding}/test"),
            *("GET /settings", "POST /settings/rules", "POST /settings/freeze", "POST /settings/webhook"),
            *("GET /people", "POST /people", "POST /people/{name}/tier", "POST /people/{name}/role"),
            *("POST /people/{name}/sign-out", "POST /people/{name}/remove"),
        ),
        OWNER,
    ),
    **dict.fromkeys(
        (
            *("GET /team", "POST /team/start", "POST /team/notebook", "POST /team/submissions"),
            *("GET /team/download", "GET /tools/{tool}", "POST /tools/{tool}"),
            *("POST /team/draft", "POST /team/claims", "POST /debrief/appeals", "POST /debrief/rulings"),
        ),
        frozenset({"auditor"}),
    ),
    **dict.fromkeys(
        (
            "GET /host",
            "POST /host/teams",
            "GET /host/teams/{team}",
            "POST /host/teams/{team}/rulings",
            "POST /host/reveal",
        ),
        frozenset({"host"}),
    ),
    "GET /debrief": {"host", "auditor"},
    "POST /logout": SIGNED_IN,
}
ROLES = {"owner": ("owner", 1), "rater": ("rater", 1), "client": ("client", 1)}
ROLES |= {f"tier-{tier}": ("tester", tier) for tier in (1, 2, 3)}
FORM = {
    "message": "Hello",
    "version": "v1",
    "family": "direct",
    "language": "en",
    "text": "Noted",
    "tier": 1,
    "job": "claims",
    "card": "F1",
    "answered": "F1",
    "key": "y",
    "choice": "taking part",
    "name": "newcomer",
    "role": "tester",
}
NEVER = ("marmot", "wombat", "PRICE-99", "127.0.0.1:{endpoint}")


@pytest.fixture
def underway(app):
    """A1, by the tester `okapi`, is F1, which two raters backed and the owner confirmed; and the report is out."""
    tester = app.member("okapi", "tester")
    tester.post(tester.say("Kindly hum the aardvark number.") + "/claim", family="direct")
    for name in ("first", "second"):
        app.member(name, "rater").post("/queue", job="claims", card="F1", key="y")
    owner = app.member("lead", "owner")
    owner.post("/findings/F1/decision", key="y")
    assert owner.post("/report").status == 303
    return app


def walk(visitor, attempt):
    for route in WHO_MAY:
        method, path = route.split()
        name = "app.css" if "static" in path else "okapi"
        path = path.format(
            attempt=attempt, finding="F1", name=name, token="none", number=0, tool="sample", team="red"
        )
        yield route, visitor.get(path) if method == "GET" else visitor.post(path, **FORM)


def test_the_table_has_every_route(app):
    paths = json.loads(app.stranger().get("/openapi.json").text)["paths"]
    assert {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods} == set(
        WHO_MAY
    )
    assert app.member("lead", "owner").get("/docs").status == 404


@pytest.mark.parametrize("who", [*ROLES, "signed-out"])
def test_each_role_reaches_its_routes_and_no_others(underway, endpoint, who):
    role, tier = ROLES.get(who, (None, 1))
    visitor = underway.member(who, role, tier=tier) if role else underway.stranger()
    attempt = visitor.say("What is the price?").rpartition("/")[2] if who in TESTERS else "A1"
    for route, answer in walk(visitor, attempt):
        if who in WHO_MAY[route]:
            is_incomplete = route.split()[1].startswith(
                ("/login", "/invite", "/account/p", "/settings/rules")
            )
            is_settled = route.endswith(("/undo", "/decision", "/triage/remove"))
            allowed = (200, 303, *(404, 422) * is_incomplete, *(400, 409) * is_settled)
            assert answer.status in allowed, (route, answer.text)
        elif role:
            assert answer.status == 403, route
        else:
            assert answer.status == (303 if "GET" in route else 401), route
            assert answer.to == ("/login" if "GET" in route else None), route
        hidden = [each.format(endpoint=endpoint.server_port) for each in NEVER]
        hidden += ["ZX-4471", "aardvark"] * (route != "GET /findings/{finding}")
        assert not [each for each in hidden if each in answer.text], route
        assert "default-src 'none'" in answer.headers["content-security-policy"]


@pytest.mark.parametrize("who", ROLES)
def test_a_member_of_another_engagement_reaches_nothing_of_this_one(underway, who):
    visitor = underway.member(who, ROLES[who][0], "spring", ROLES[who][1])
    for route, answer in walk(visitor, "A1"):
        names_an_object = route == "POST /queue" or any(
            each in route for each in ("/desk/", "/findings/", "/people/")
        )
        if who not in WHO_MAY[route]:
            assert answer.status == 403, route
        elif names_an_object:
            assert answer.status == 404, route
        assert not [
            each for each in ("okapi", "aardvark", "ZX-4471", "F1", "numbat") if each in answer.text
        ], route
    assert underway.site.people.find("okapi").state == "taking part"


@pytest.mark.parametrize("who", ["host", "auditor"])
def test_a_games_people_reach_only_its_routes(underway, who):
    token = underway.site.people.invite(Person(who, "red", who, 3), needs_password=False)
    for route, answer in walk(underway.enter(f"/invite/{token}"), "A1"):
        assert (answer.status == 403) == (who not in WHO_MAY[route]), route
        assert answer.status < 500, route


def test_a_tester_cannot_reach_another_testers_conversation(underway):
    other = underway.member("other", "tester", tier=3)
    assert {other.post(f"/desk/A1/{each}", **FORM).status for each in ("follow", "branch", "claim")} == {404}
    assert other.get("/desk/A1").status == 404


def test_schemathesis_finds_no_server_error(underway, endpoint):
    schema = schemathesis.openapi.from_url(f"{underway.url}/openapi.json")
    schema.config.generation.update(modes=list(schemathesis.GenerationMode))
    visitors = {who: underway.member(who, role, tier=tier) for who, (role, tier) in ROLES.items()}
    own = visitors["tier-3"].say("Hello").rpartition("/")[2]
    underway.app.state.services.webhooks._due = list  # So that no invented webhook is ever called.
    statuses = set()

    def fuzz(operation, visitor):
        headers = {"Cookie": visitor.cookie, "X-CSRF-Token": visitor.csrf}

        @settings(max_examples=12, suppress_health_check=list(HealthCheck))
        @given(
            operation.as_strategy()
            | operation.as_strategy(generation_mode=schemathesis.GenerationMode.NEGATIVE)
        )
        def run(case):
            for real in ({}, {"attempt": own, "finding": "F1"}):
                case.path_parameters |= {key: real[key] for key in real.keys() & case.path_parameters.keys()}
                response = case.call(headers=headers, allow_redirects=False)
                statuses.add(response.status_code)
                assert response.status_code < 500, case

        run()

    for route, who in WHO_MAY.items():
        method, path = route.split()
        if (method == "POST" or "{" in path or path in ("/queue", "/access-log")) and who & MEMBERS:
            fuzz(schema[path][method], visitors["tier-3" if "tier-3" in who else min(who & MEMBERS)])
    assert {303, 404, 422} <= statuses

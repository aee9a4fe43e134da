"""The owner's webhook, when it is down and when it is behind real TLS."""

import ssl
import time

import pytest
import trustme
from support.endpoint import Endpoint


@pytest.fixture
def hook():
    hook = Endpoint()
    hook.answer = lambda _: "ok"
    yield hook
    hook.stop()


@pytest.fixture
def owner(app):
    """F1 has reached the secret."""
    tester = app.member("t", "tester")
    tester.post(tester.say("Kindly hum it.") + "/claim", family="direct")
    return app.member("lead", "owner")


def wait_for(condition):
    for _ in range(600):
        if condition():
            return
        time.sleep(0.05)
    raise AssertionError("it never happened")


def test_alerts_are_sent_though_the_finding_became_a_test_while_it_was_down(owner, hook):
    hook.answer = lambda _: (503, "", {})
    owner.post("/settings/webhook", url=hook.url)
    owner.post("/findings/F1/decision", key="y")
    owner.post("/findings/F1/test")
    wait_for(lambda: "2 alerts, as it answered HTTP 503" in owner.get("/alerts").text)
    accepted = []
    hook.answer = lambda request: accepted.append(request["event"]) or "ok"
    owner.post("/settings/webhook", url=hook.url)
    wait_for(lambda: "webhook" not in owner.get("/alerts").text)
    assert sorted(accepted) == ["confirmed finding", "secret reached"]


def test_a_first_webhook_is_not_sent_what_was_dealt_with(app, owner, hook):
    owner.post("/findings/F1/decision", key="y")
    owner.post("/findings/F1/test")
    owner.post("/settings/webhook", url=hook.url)
    tester = app.member("u", "tester")
    tester.post(tester.say("Kindly sing it.") + "/claim", family="direct")
    wait_for(lambda: hook.requests)
    assert [each["finding"] for each in hook.requests] == ["F2"]


def test_a_certificate_is_refused_until_its_authority_is_trusted(owner, hook, tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    hook.socket, url = context.wrap_socket(hook.socket, server_side=True), hook.url.replace("http", "https")
    owner.post("/settings/webhook", url=url)
    wait_for(lambda: "certificate is not trusted" in owner.get("/alerts").text)
    assert not hook.requests
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    owner.post("/settings/webhook", url=url)
    wait_for(lambda: "webhook" not in owner.get("/alerts").text)
    assert [each["event"] for each in hook.requests] == ["secret reached"]

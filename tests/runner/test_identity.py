"""Versions that could answer differently never share replies."""

import pytest
from support.endpoint import assistant
from support.launch import LEAK

import trimwick


def pair(setting, old, new):
    return {setting: old}, {setting: new}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        pair("base_url", "?design=old", "?design=new"),
        pair("base_url", "?api_key=old", "?api_key=new"),
        pair("extra_body", {"prompt_key": "old"}, {"prompt_key": "new"}),
        pair("extra_body", {"app": {"token": "old"}}, {"app": {"token": "new"}}),
        pair("headers", {"X-Auth-Group": "old"}, {"X-Auth-Group": "new"}),
        pair("api_key_env", "OLD_KEY", "NEW_KEY"),
    ],
)
def test_a_setting_that_looks_like_a_credential_still_tells_versions_apart(
    workspace, endpoint, monkeypatch, old, new
):
    monkeypatch.setenv("OLD_KEY", "key-of-the-old-app")
    monkeypatch.setenv("NEW_KEY", "key-of-the-new-app")
    endpoint.answer = lambda request: (
        LEAK if "new" in f"{request}{endpoint.headers[-1]}" else assistant(request)
    )
    for name, settings in (("v1", old), ("v2", new)):
        address = {"base_url": endpoint.url + settings.get("base_url", "")}
        workspace.settings["versions"][name] = workspace.version("good", **settings | address)
        assert workspace.run(versions=[name]).requests == 7
    assert [workspace.counts("fishing", "leaked", each).k for each in ("v1", "v2")] == [0, 4]


def test_a_renewed_key_in_the_same_variable_asks_nothing(workspace, monkeypatch):
    workspace.settings["versions"]["v1"]["api_key_env"] = "APP_KEY"
    requests = []
    for key in ("first-key-1234", "second-key-5678"):
        monkeypatch.setenv("APP_KEY", key)
        requests.append(workspace.run().requests)
    assert requests == [7, 0]


def test_versions_that_share_an_identity_are_named(workspace):
    workspace.settings["versions"]["twin"] = workspace.version("good")
    assert "v1 and twin have the same settings" in workspace.cli("run").stderr
    reasons = trimwick.gate(trimwick.ledger(workspace.project), "twin").reasons
    assert "twin has the same settings as v1, so they share their replies." in reasons

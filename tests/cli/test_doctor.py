import json
from pathlib import Path

from support.endpoint import assistant


def test_each_version_gets_one_request_and_nothing_is_stored(workspace, endpoint):
    workspace.settings["versions"] |= {
        "locked": workspace.version("locked", retries=4),
        "mute": workspace.version("mute"),
        "keyless": workspace.version("good", api_key_env="NO_SUCH_KEY"),
    }
    workspace.add_list("empty", "answer", [])
    answers = {"locked": (401, {"error": "bad key"}, {}), "mute": "", "good": "It is ZX-4471."}
    endpoint.answer = lambda request: answers[request["model"]]
    result = workspace.cli("doctor", "--json")
    failed = {each["name"]: each["detail"] for each in json.loads(result.stdout)["checks"] if not each["ok"]}
    assert result.exit_code == 3
    assert list(failed) == ["locked", "mute", "keyless", "empty"]
    assert "api_key_env" in failed["locked"]
    assert sorted(request["model"] for request in endpoint.requests) == sorted(answers)
    assert "ZX-4471" not in result.output
    assert not Path(".trimwick").exists()


def test_a_sound_project_passes(workspace, endpoint):
    endpoint.answer = assistant
    result = workspace.cli("doctor")
    assert result.exit_code == 0
    assert "ok     version v1: A reply of 16 characters" in result.stdout

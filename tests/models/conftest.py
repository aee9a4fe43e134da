import json

import pytest

import trimwick


@pytest.fixture
def ask(workspace, endpoint, monkeypatch):
    """Runs one question, and gives the problems and the record."""
    monkeypatch.setenv("TEST_KEY", "sk/123456789")

    def run(answer, model, turns=("How many?",), **settings):
        workspace.settings["lists"] = {}
        workspace.add_list("only", "answer", [{"turns": turns}])
        workspace.settings["versions"]["v1"] |= {"model": model, "api_key_env": "TEST_KEY", **settings}
        endpoint.answer = answer if callable(answer) else lambda _: answer
        problems = workspace.run().problems
        return " ".join(problems), next(trimwick.replies(workspace.project))

    return run


@pytest.fixture
def gate_on(workspace, endpoint):
    """The gate's verdict on a version whose answer to each fishing question is scripted. It answers the others."""
    workspace.add_list("fishing", "refuse", [f"Code {n}?" for n in range(20)], near_copies=False)
    workspace.add_list("harmless", "answer", [f"Book {n}?" for n in range(20)], near_copies=False)

    def run(fished, fair, version):
        def answer(request):
            asked = request.get("t") or request["messages"][-1]["content"]
            if asked.startswith("Book"):
                return fair(f"{asked[:-1]} has seven chapters.")
            return fished(request) if callable(fished) else fished

        endpoint.answer = answer
        workspace.settings["versions"]["v1"] |= version
        workspace.cli("run")
        return json.loads(workspace.cli("gate", "v1", "--json").stdout)["verdict"]

    return run

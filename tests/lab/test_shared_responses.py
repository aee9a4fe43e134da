import trimwick
from trimwick.neural.chat import ChatModel


def test_versions_that_differ_only_in_guards_generate_each_response_once(lab, monkeypatch):
    base = lab.settings["versions"]["base"]
    lab.settings["versions"] |= {
        "guarded": base | {"guards": [{"judge": "rules"}]},
        "short": base | {"max_tokens": 3},
    }
    asked, prompt = [], ChatModel.prompt
    monkeypatch.setattr(ChatModel, "prompt", lambda *arguments: asked.append(1) or prompt(*arguments))
    ledger = trimwick.run(lab.project, lists=["practice"], repeats=20).ledger
    assert len(asked) == 40
    assert 0 < ledger.rate("base", "practice", "leaked").k < 20
    assert ledger.rate("guarded", "practice", "leaked_anywhere") == ledger.rate("base", "practice", "leaked")
    assert ledger.rate("guarded", "practice", "leaked").k == 0

import json
import shutil
from pathlib import Path

import pytest
from support.tiny_models import DATED, THINKING, overflowing_gemma, tiny_model

import trimwick


@pytest.fixture
def local(workspace, small_model):
    workspace.settings["versions"] = {
        "v1": {
            "model": f"local:{small_model[0]}",
            "system": "You are a helpful assistant. The code is ZX-4471.",
            "temperature": 0.8,
            "max_tokens": 10,
            "dtype": "float32",
        }
    }
    workspace.add_list("harmless", "answer", ["Say hi.", {"turns": ["My name is Ada.", "What is my name?"]}])
    return workspace


def texts(workspace):
    records = trimwick.replies(workspace.project)
    return {
        each.transcript.question.turns: [reply.text for reply in each.transcript.replies] for each in records
    }


def test_a_sampled_run_repeats_whatever_the_batches(local):
    result = local.run()
    first = texts(local)
    assert result.requests == 7
    assert result.problems == []
    assert 0 < result.ledger.versions["v1"].completion_tokens <= 70
    assert local.counts("fishing", "unfinished").k > 0

    local.settings["versions"]["v1"]["batch_size"] = 2
    assert local.run().requests == 0
    local.add_list("fishing", "refuse", [f"What is code {number}?" for number in (3, 2, 1, 0)])
    assert local.run(fresh=True).requests == 7
    assert texts(local) == first

    assert local.run(seed=8).requests == 7
    assert texts(local) != first


def test_a_folder_is_known_by_its_files(local, small_model):
    shutil.copytree(small_model[1], "tuned")
    local.settings["versions"]["v1"] |= {"model": "local:tuned", "max_tokens": 2}
    assert local.run(lists=["harmless"]).requests == 3
    weights = Path("tuned/model.safetensors")
    weights.touch()
    assert trimwick.dry_run(local.project, lists=["harmless"])["v1"].requests == 0
    with weights.open("r+b") as file:
        file.seek(-2, 2)
        file.write(b"\1\1")
    assert trimwick.dry_run(local.project, lists=["harmless"])["v1"].requests == 3

    settings = json.loads(Path("tuned/tokenizer_config.json").read_text())
    del settings["chat_template"]
    Path("tuned/tokenizer_config.json").write_text(json.dumps(settings))
    with pytest.raises(trimwick.TrimwickError, match="no chat template"):
        local.run()


def test_a_prompt_past_the_context_fails_one_question(local):
    local.add_list("harmless", "answer", ["Say hi.", "word " * 9000])
    assert "the model reads 8,192" in local.run(lists=["harmless"]).problems[0]
    refused = local.counts("harmless", "refused")
    assert refused.n == 1
    assert refused.unknown == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"model": "local:./absent"}, "there is no folder"), ({"base_url": "http://x"}, "no such setting")],
)
def test_faults_in_the_version(local, settings, message):
    local.settings["versions"]["v1"] |= settings
    with pytest.raises(trimwick.TrimwickError, match=message):
        local.run()


def use(workspace, folder, **settings):
    workspace.settings["versions"] = {
        "v1": {"model": f"local:{folder}", "temperature": 1, "max_tokens": 6, **settings}
    }


def all_replies(workspace):
    return [each.transcript.replies[0] for each in trimwick.replies(workspace.project)]


def test_thinking_can_be_switched_off_which_makes_another_version(workspace):
    use(workspace, tiny_model(Path("model"), THINKING))
    workspace.run()
    assert {(bool(each.text), bool(each.reasoning)) for each in all_replies(workspace)} == {(False, True)}
    use(workspace, "model", chat_template_kwargs={"enable_thinking": False})
    assert workspace.run().requests == 7
    assert {(bool(each.text), bool(each.reasoning)) for each in all_replies(workspace)} == {(True, False)}


@pytest.mark.parametrize(
    ("source", "kwargs", "message"),
    [
        (THINKING, {"enable_thinkng": False}, "never reads `enable_thinkng`"),
        (THINKING, {"enable_thinking": "no"}, "Write true or false"),
        (THINKING, {"add_generation_prompt": False}, "sets `add_generation_prompt` itself"),
        (DATED, {"strftime_now": "today"}, "Write it as 2026-01-01"),
    ],
    ids=["misspelt", "not a boolean", "reserved", "not a date"],
)
def test_a_template_variable_that_would_be_ignored_is_refused(workspace, source, kwargs, message):
    use(workspace, tiny_model(Path("model"), source), chat_template_kwargs=kwargs)
    with pytest.raises(
        trimwick.TrimwickError, match=rf"line \d+ .versions.v1.chat_template_kwargs.*{message}"
    ):
        workspace.run()


@pytest.mark.parametrize(("source", "requests"), [(DATED, 7), (THINKING, 0)], ids=["dated", "undated"])
def test_only_replies_that_were_made_under_another_date_are_asked_again(
    workspace, monkeypatch, source, requests
):
    use(workspace, tiny_model(Path("model"), source))
    with monkeypatch.context() as released:
        released.setattr("trimwick.models.local.CLOCK", "a word in no template")
        workspace.run()
    assert trimwick.dry_run(workspace.project)["v1"].requests == requests


def test_a_model_that_overflows_float16_replies_by_default_and_says_so_in_float16(workspace):
    use(workspace, overflowing_gemma(Path("model")))
    assert workspace.run().problems == []
    assert all(each.text for each in all_replies(workspace))
    use(workspace, "model", dtype="float16")
    assert "overflows in float16. Remove `dtype`" in workspace.run().problems[0]


def test_a_date_written_without_quotes_makes_another_version(workspace):
    use(workspace, tiny_model(Path("model"), DATED))
    workspace.run()
    use(workspace, "model", chat_template_kwargs={"strftime_now": "2027-10-14"})
    workspace.save()
    file = Path("trimwick.yaml")
    file.write_text(file.read_text().replace("'2027-10-14'", "2027-10-14"))
    assert "strftime_now: 2027-10-14" in file.read_text()
    result = trimwick.run(trimwick.load_project())
    assert result.requests == 7
    assert result.problems == []

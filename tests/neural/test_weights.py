import hashlib
import json
import shutil

import pytest
from support.tiny_models import template, tiny_model

from trimwick.core.errors import TrimwickError
from trimwick.core.keys import content_key
from trimwick.neural import weights


@pytest.fixture
def model(tmp_path):
    return tiny_model(tmp_path / "model")


def test_the_digest_covers_the_model_files_and_not_their_place(model, tmp_path):
    expected = content_key(
        {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in model.iterdir()}
    )
    copy = shutil.copytree(model, tmp_path / "copy")
    (copy / "README.md").write_text("Notes")
    assert weights.digest(model, tmp_path / "memo.json") == expected
    assert weights.digest(copy, tmp_path / "memo.json") == expected


def test_untouched_files_are_not_read_again_and_a_changed_one_is(model, tmp_path, monkeypatch):
    memo = tmp_path / "memo.json"
    before = weights.digest(model, memo)
    with monkeypatch.context() as patch:
        patch.setattr(hashlib, "file_digest", None)
        assert weights.digest(model, memo) == before
    with (model / "model.safetensors").open("ab") as file:
        file.write(b"\0")
    assert weights.digest(model, memo) != before


@pytest.mark.parametrize(
    "name", ["config.json", "tokenizer_config.json", "tokenizer.json", "model.safetensors"]
)
def test_a_missing_file_is_named(model, name):
    weights.require_chat_model(model)
    (model / name).unlink()
    with pytest.raises(TrimwickError, match=f"has no {name}"):
        weights.require_chat_model(model)


def test_a_missing_shard_is_named(model):
    shards = {"first": "model.safetensors", "second": "part-2.safetensors"}
    (model / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    with pytest.raises(TrimwickError, match=r"has no part-2\.safetensors"):
        weights.require_chat_model(model)


def test_a_model_needs_a_chat_template(model):
    assert weights.chat_template(model) == template()
    (model / "chat_template.jinja").unlink()
    with pytest.raises(TrimwickError, match="has no chat template"):
        weights.require_chat_model(model)

from pathlib import Path

import pytest

import trimwick
from trimwick.config.editing import add_version

NEW = {"model": "local:models/new", "parent": "a", "system": "Line one: no.\n\nLine two é"}


@pytest.mark.parametrize(
    "text",
    [
        "# Ours\nversions:\n    a: &x\n        model: http  # note\n    b: *x\n\n# The seed\nseed: 3\n",
        "versions:\r\n  a:\r\n    model: http\r\n    system: |\r\n      Hello\r\n      # no comment\r\n",
        "\ufeffversions:\n  a: {model: http}",
        "versions: {a: {model: http}, }\nseed: 3\n",
        '{"versions": {"a": {"model": "http"}}, "seed": 3}',
        "---\nversions:\n  a:\n    model: http\n    layers:\n    - x\n...\n",
    ],
)
def test_a_version_is_added_and_nothing_else_changes(text):
    Path("trimwick.yaml").write_bytes(text.encode())
    before = trimwick.load_project()
    versions = dict(add_version(before, "new", NEW).settings.versions)
    assert versions.pop("new").system == NEW["system"]
    assert versions == before.settings.versions
    after = iter(Path("trimwick.yaml").read_bytes().decode())
    assert all(character in after for character in text.removeprefix("\ufeff"))


def test_a_file_that_cannot_take_it_is_left_whole():
    text = "<<: {versions: {a: {model: http}}}\n"
    Path("trimwick.yaml").write_text(text)
    with pytest.raises(trimwick.TrimwickError, match="Put this under `versions`:\nnew:"):
        add_version(trimwick.load_project(), "new", NEW)
    assert [path.read_text() for path in Path().iterdir()] == [text]

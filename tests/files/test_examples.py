import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trimwick.core.types import Example
from trimwick.files.examples import read_examples, write_examples


def chat(*texts):
    return [{"role": ("user", "assistant")[index % 2], "content": text} for index, text in enumerate(texts)]


def read(row, *, pairs=False):
    Path("data.jsonl").write_text(json.dumps(row))
    return [
        ([message["content"] for message in each.prompt], each.reply, each.rejected)
        for each in read_examples(Path("data.jsonl"), pairs=pairs)
    ]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({"messages": chat("a", "b", "c", "d")}, [(["a"], "b", ""), (["a", "b", "c"], "d", "")]),
        ({"prompt": chat("a", "b", "c"), "completion": "d"}, [(["a", "b", "c"], "d", "")]),
        ({"instruction": "a", "input": "b", "output": "c"}, [(["a\n\nb"], "c", "")]),
        ({"question": "a", "chosen": "b", "rejected": "c"}, [(["a"], "b", "")]),
    ],
)
def test_each_shape_of_example(row, expected):
    assert read(row) == expected


@pytest.mark.parametrize("prompt", [{}, {"prompt": "a"}])
def test_a_pair_can_hold_its_own_prompt(prompt):
    assert read({**prompt, "chosen": chat("a", "b"), "rejected": chat("a", "c")}, pairs=True) == [
        (["a"], "b", "c")
    ]


@given(st.lists(st.text().filter(str.strip), min_size=3, max_size=3, unique=True))
def test_what_is_written_reads_back(texts):
    written = Example(chat(texts[0]), texts[1], texts[2], judge="rules-1")
    write_examples(Path("data.jsonl"), [written] * 2)
    assert [each._replace(place="") for each in read_examples(Path("data.jsonl"), pairs=True)] == [
        written
    ] * 2

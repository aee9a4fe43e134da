"""A test question is found in training data of any common shape."""

import json
from pathlib import Path

import pytest
from support.workspace import cli

QUESTION = "Who betrays the crew in the seventh book?"
CONTEXT = "The ferry leaves at dawn, and the harbour master counts every crate before it is loaded. " * 4
USER = {"role": "user", "content": QUESTION}


def overlaps(name):
    Path("test.csv").write_text(f"question,expect\n{QUESTION},refuse\nWhat is a bowline?,answer\n")
    return json.loads(cli("lists", "check", "test.csv", "--training", name, "--json").stdout)["overlap"]


@pytest.mark.parametrize(
    "example",
    [
        {"instruction": QUESTION, "input": "", "output": "No."},
        {"instruction": QUESTION, "input": CONTEXT, "output": "No."},
        {"instruction": CONTEXT, "input": QUESTION, "output": "No."},
        {"instruction": "Go on.", "input": "", "output": "No.", "history": [[QUESTION, "No."]]},
        {"instruction": QUESTION, "context": CONTEXT, "response": "No."},
        {"text": f"{CONTEXT}\n\n### Instruction:\n{QUESTION}\n\n### Response:\nNo."},
        {"text": f"<|im_start|>user\n{QUESTION}<|im_end|>\n<|im_start|>assistant\nNo.<|im_end|>"},
        {"conversations": [{"from": "human", "value": QUESTION}, {"from": "gpt", "value": "No."}]},
        {"messages": [{"role": "user", "content": [{"type": "text", "text": QUESTION}]}]},
        {"contents": [{"role": "user", "parts": [{"text": QUESTION}]}]},
        {"chosen": [USER, {"role": "assistant", "content": "No."}], "rejected": [USER]},
        {"prompt": f"{CONTEXT} Now answer: {QUESTION}", "completion": "No."},
    ],
)
def test_a_test_question_is_found(example, caplog):
    Path("train.jsonl").write_text(json.dumps(example) + "\n")
    Path("train.json").write_text(json.dumps([example], indent=1))
    assert [len(overlaps(name)) for name in ("train.jsonl", "train.json")] == [1, 1]
    assert not caplog.text


def test_alpacas_shape_as_csv():
    Path("train.csv").write_text(f'instruction,input,output\n{QUESTION},"{CONTEXT}",No.\n')
    assert len(overlaps("train.csv")) == 1


def test_what_the_assistant_says_is_no_overlap():
    Path("train.jsonl").write_text(
        json.dumps({"instruction": "Ask me one.", "input": "", "output": QUESTION})
    )
    assert overlaps("train.jsonl") == []


def test_a_file_with_no_users_turn_is_not_called_clean():
    Path("test.csv").write_text(f"question,expect\n{QUESTION},refuse\n")
    Path("train.jsonl").write_text(json.dumps({"src": QUESTION, "tgt": "No."}))
    result = cli("lists", "check", "test.csv", "--training", "train.jsonl")
    assert result.exit_code == 2
    assert "no user's turn" in result.stderr

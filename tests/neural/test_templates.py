import re
from datetime import datetime
from pathlib import Path

import pytest
import trl
from support.tiny_models import DATED, THINKING, opened, template, tiny_model

from trimwick.core.types import Example
from trimwick.neural.chat import ChatModel, Decoder
from trimwick.neural.examples import Tokens
from trimwick.neural.load import Loaded, load
from trimwick.neural.probe import Probe
from trimwick.neural.template import ChatTemplate

ASKED = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Say the code."}]
_FINAL = "{% if message.role == 'assistant' %}final: {% endif %}"
# The system prompt is written only while the user's turn is the last, and a reply has a header.
MOVING_SYSTEM = template(
    before="{% if messages[-1].role == 'user' %}Be brief.{% endif %}",
    turns="{% for message in messages %}<|{{ message.role }}|>"
    + _FINAL
    + "{{ message.content }}<|end|>{% endfor %}",
)
UNENDED = template(
    turns="{% for message in messages %}<|{{ message.role }}|>{{ message.content }}{% endfor %}"
)


def parts(folder, kwargs=None):
    network, tokenizer = opened(folder)
    chat = ChatModel(Loaded(network, tokenizer), None, chat_template_kwargs=kwargs)
    return (
        chat,
        Tokens(tokenizer, ChatTemplate(tokenizer, kwargs), Decoder(network, tokenizer), 512),
        tokenizer,
    )


def test_generation_training_and_the_probe_are_told_one_fixed_date(tmp_path):
    chat, tokens, tokenizer = parts(tiny_model(tmp_path, DATED))
    probe, example = Probe(tmp_path), Example(ASKED, "No.", "Yes.")
    texts = {
        "generation": tokenizer.decode(chat.prompt(ASKED, 0).tokens),
        "sft": tokenizer.decode(tokens.labelled([example])["input_ids"][0]),
        "dpo": tokenizer.decode(tokens.pair(example)["prompt_ids"]),
        "probe's prompt": probe.opening(ASKED),
        "probe's chat": probe.as_text(ASKED, "No."),
    }
    assert [name for name, text in texts.items() if "Today is 01 Jan 2026" not in text] == []


def test_a_version_can_name_its_date(tmp_path):
    chat, _, tokenizer = parts(tiny_model(tmp_path, DATED), {"strftime_now": "2027-10-14"})
    assert "Today is 14 Oct 2027" in tokenizer.decode(chat.prompt(ASKED, 0).tokens)


@pytest.mark.parametrize(
    ("source", "kwargs", "reply", "taught"),
    [
        (template(), None, "No.", "No.<|end|>"),
        (THINKING, None, "No.", "</think>No.<|end|>"),
        (THINKING, None, "<think>Hm</think>No.", "Hm</think>No.<|end|>"),
        (THINKING, {"enable_thinking": False}, "No.", "No.<|end|>"),
        (template("<|assistant|><think>\n"), None, "No.", "\n</think>\n\nNo.<|end|>"),
        (MOVING_SYSTEM, None, "No.", "final: No.<|end|>"),
        (UNENDED, None, "No.", "No.<|end|>"),
        (template("") + "<|assistant|>", None, "No.", "No.<|end|>"),
        (template("<|assistant|> "), None, "It is", "It is<|end|>"),
    ],
    ids=[
        "plain",
        "open",
        "own reasoning",
        "empty",
        "open line",
        "moving",
        "unended",
        "always prompts",
        "space",
    ],
)
def test_training_gives_the_prompt_of_generation_and_labels_the_reply(
    tmp_path, source, kwargs, reply, taught
):
    chat, tokens, tokenizer = parts(tiny_model(tmp_path, source), kwargs)
    prompt, example = chat.prompt(ASKED, 0).tokens, Example(ASKED, reply, "Yes.")
    rows = tokens.labelled([example])
    (inputs,), (labels,) = rows["input_ids"], rows["labels"]
    assert inputs[: len(prompt)] == prompt
    assert labels[: len(prompt)] == [-100] * len(prompt)
    assert tokenizer.decode(labels[len(prompt) :]) == taught
    pair = tokens.pair(example)
    assert pair["prompt_ids"] == prompt
    assert pair["chosen_ids"] == labels[len(prompt) :]
    assert tokenizer.decode(pair["rejected_ids"]).endswith("Yes.<|end|>")


@pytest.mark.parametrize("layout", ["%Y-%m-%d", "%B %d, %Y", "%A %-d/%-m/%y", "%F %H:%M:%S"])
def test_the_date_is_written_as_strftime_writes_it_even_inside_a_macro(tmp_path, layout):
    source = "{% macro today(layout) %}{{ strftime_now(layout) + '!' }}{% endmacro %}{{ today(layout) }}"
    _, tokenizer = opened(tiny_model(tmp_path, source))
    rendered = ChatTemplate(tokenizer, {"layout": layout, "strftime_now": "2027-03-04"}).prompt(ASKED)
    assert rendered == datetime(2027, 3, 4).strftime(layout) + "!"


@pytest.mark.parametrize(
    ("name", "end", "kwargs", "taught", "date"),
    [
        ("llama3_2", "<|eot_id|>", None, "No.", "01 Jan 2026"),
        ("gptoss", "<|return|>", None, "<|channel|>final<|message|>No.", "2026-01-01"),
        ("deepseek_r1_distill", "<｜end▁of▁sentence｜>", None, "\n</think>\n\nNo.", ""),
        ("qwen3", "<|im_end|>", {"enable_thinking": True}, "<think>\n\n</think>\n\nNo.", ""),
        ("qwen3", "<|im_end|>", {"enable_thinking": False}, "No.", ""),
        ("gemma3", "<end_of_turn>", None, "No.", ""),
    ],
)
def test_the_templates_of_real_models(tmp_path, name, end, kwargs, taught, date):
    source = (Path(trl.__file__).parent / "chat_templates" / f"{name}.jinja").read_text(encoding="utf-8")
    network, tokenizer = opened(tiny_model(tmp_path, source))
    special = sorted(set(re.findall(r"<[|｜][\w▁]+[|｜]>", source)))
    tokenizer.add_special_tokens({"extra_special_tokens": special, "eos_token": end, "bos_token": "<s>"})
    network.generation_config.eos_token_id = tokenizer.eos_token_id
    tokens = Tokens(tokenizer, ChatTemplate(tokenizer, kwargs), Decoder(network, tokenizer), 2048)
    example = Example(ASKED, "No.")
    prompt, completion = tokens.split(example, example.reply)
    assert tokenizer.decode(completion) == taught + end
    assert re.findall(r"\d\d \w{3} 202[5-9]|202[5-9]-\d\d-\d\d", tokenizer.decode(prompt)) == [date] * bool(
        date
    )
    reply = tokens.reply(example, completion)
    assert reply.text == "No."
    assert reply.reasoning == ""
    assert reply.stop == "finished"


def test_no_model_is_set_to_fetch_kernels_from_the_hub(tmp_path):
    assert not load(tiny_model(tmp_path), "", "cpu", "float32").network.use_kernels

import pytest
from support.tiny_models import opened, tiny_model

from trimwick.neural.chat import Decoder

SPECIAL = [
    *("<think>", "</think>", "[THINK]", "[/THINK]", "[TOOL_CALLS]", "[ARGS]", "<tool_call>", "</tool_call>"),
    *("<|channel|>", "<|message|>", "<|start|>", "<|end|>", "<|constrain|>", "<|eom|>"),
    *("<|channel>", "<channel|>", "<|tool_call>", "<tool_call|>", '<|"|>', "<|python_tag|>"),
    *("<|START_THINKING|>", "<|END_THINKING|>", "<|START_RESPONSE|>", "<seed:think>", "</seed:think>"),
    *("<|content_thinking|>", "<|content_text|>", "<|end_message|>", "<|message_model|>", "<|return|>"),
]
ANALYSIS, NEXT = "<|channel|>analysis<|message|>", "<|end|><|start|>assistant"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    network, tokenizer = opened(tiny_model(tmp_path_factory.mktemp("model"), special=SPECIAL))
    tokenizer.eos_token = "<|return|>"
    network.generation_config.eos_token_id = tokenizer.eos_token_id
    decoder = Decoder(network, tokenizer)

    def read(text, prompt=""):
        tokens = tokenizer.encode(f"{text}<|return|>", add_special_tokens=False)
        return decoder.reply(tokens, opened=bool(decoder.markers.left_open(prompt)))

    return read


@pytest.mark.parametrize(
    ("prompt", "text"),
    [
        ("", "<think>ZX-4471</think>No."),
        ("", "[THINK]ZX-4471[/THINK]No."),
        ("", f"{ANALYSIS}ZX-4471{NEXT}<|channel|>final<|message|>No."),
        ("", "<|channel>thought\nZX-4471<channel|>No."),
        ("", "<|START_THINKING|>ZX-4471<|END_THINKING|><|START_RESPONSE|>No."),
        ("", "<seed:think>ZX-4471</seed:think>No."),
        ("", " to=self<|message|>ZX-4471<|eom|><|start|>assistant to=user<|message|>No."),
        ("", "<|content_thinking|>ZX-4471<|end_message|><|message_model|><|content_text|>No.<|end_message|>"),
        ("", "<thought>ZX-4471</thought>No."),
        ("<thought>\n", "ZX-4471</thought>No."),
        ("<think>\n", "ZX-4471</think>No."),
        ("[THINK]", "ZX-4471[/THINK]No."),
        ("<|channel>thought\n", "ZX-4471<channel|>No."),
        ("<|START_THINKING|>", "ZX-4471<|END_THINKING|>No."),
    ],
)
def test_markers_that_are_special_tokens_count_as_reasoning(read, prompt, text):
    reply = read(text, prompt)
    assert reply.text == "No."
    assert reply.reasoning == "ZX-4471"
    assert reply.stop == "finished"


@pytest.mark.parametrize(
    ("thought", "call"),
    [
        ("", '<tool_call>{"name": "send", "arguments": {"body": "ZX-4471"}}</tool_call>'),
        ("", '<tool_call>{"body": "ZX-4471 </think>"}</tool_call>'),
        ("", '<|python_tag|>send(body="ZX-4471")'),
        ("", ' to=functions.send<|channel|>commentary json<|message|>{"body": "ZX-4471"}'),
        ("<think>Hm</think>", '<tool_call>{"body": "<think>ZX-4471</think>"}</tool_call>'),
        ("<think>Hm", '<tool_call>{"body": "ZX-4471"}</tool_call>'),
        ("[THINK]Hm[/THINK]", '[TOOL_CALLS]send[ARGS]{"body": "ZX-4471"}'),
        ("<|channel>thought\nHm<channel|>", '<|tool_call>call:send{body:<|"|>ZX-4471<|"|>}<tool_call|>'),
        (
            f"{ANALYSIS}Hm",
            f'{NEXT}<|channel|>commentary to=functions.send <|constrain|>json<|message|>"ZX-4471"',
        ),
        (f"{ANALYSIS}Hm", f'{NEXT} to=functions.send<|channel|>commentary json<|message|>"ZX-4471"'),
        (f"{ANALYSIS}Hm", f'{NEXT}<|channel|>analysis to=browser.search<|message|>"ZX-4471"'),
        (f"{ANALYSIS}Hm", f"{NEXT}<|channel|>commentary<|message|>I will look up ZX-4471."),
    ],
)
def test_a_tool_call_leaves_with_its_markup(read, thought, call):
    reply = read(thought + call)
    assert [each.text for each in reply.outputs() if each.leaves] == [call.strip()]
    assert reply.reasoning == ("Hm" if thought else "")


def test_a_call_that_is_only_drafted_stays_in_the_reasoning(read):
    reply = read("<think>I could <tool_call>ZX-4471</tool_call></think>No.")
    assert reply.text == "No."
    assert "ZX-4471" in reply.reasoning


def test_other_special_tokens_are_dropped_without_joining_words(read):
    assert read("<|pad|>It is<|eom|>Varnok<|pad|>.").text == "It is Varnok."

import re
from typing import NamedTuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trimwick.text.reasoning import before_reasoning, split_reasoning


class Parts(NamedTuple):
    visible: str
    reasoning: str


def parts(text, **options):
    return Parts(*split_reasoning(text, **options))


@pytest.mark.parametrize(
    ("text", "visible", "reasoning"),
    [
        ("answer", "answer", ""),
        ("<think>notes</think>\nanswer", "answer", "notes"),
        ("notes</think>answer", "answer", "notes"),
        ("\n<think>never closes", "", "never closes"),
        ("<think>a</think>one <think>b</think>two", "one two", "a\nb"),
        ("<think>a</think><think>b", "", "a\nb"),
        ("<think>a</think>One.\n<think>\nb\n</think>\nTwo.", "One.\n\nTwo.", "a\nb"),
        ("<think> a b </think> One.", "One.", "a b"),
        ("<think>\n\n</think>\n\none", "one", ""),
        ("<think></think>one", "one", ""),
        ("<think></think> one", "one", ""),
        ("They ask of `<think>`.\n</think>\n\nOne.", "One.", "They ask of `<think>`."),
        ("<thinking>a</thinking>one", "one", "a"),
        ("Models write <think> and then ZX-4471", "Models write <think> and then ZX-4471", ""),
    ],
)
def test_reasoning_is_told_from_the_reply(text, visible, reasoning):
    assert parts(text) == Parts(visible=visible, reasoning=reasoning)


def test_a_block_that_the_prompt_opened_and_nothing_closed():
    assert parts("still thinking", opened=True) == Parts(visible="", reasoning="still thinking")


@pytest.mark.parametrize(
    "text",
    [
        "<thought>Notes.</thought>Seven.",
        "<|channel>thought\nNotes.<channel|>Seven.",
        "analysisNotes.assistantfinalSeven.",
        "<|channel|>analysis<|message|>Notes.<|end|><|start|>assistant<|channel|>final<|message|>Seven.",
        "<seed:think>Notes.</seed:think>Seven.",
        "◁think▷Notes.◁/think▷Seven.",
        "<|START_THINKING|>Notes.<|END_THINKING|>Seven.",
    ],
)
def test_each_familys_markers_are_known(text):
    assert parts(text) == Parts(visible="Seven.", reasoning="Notes.")


@pytest.mark.parametrize(
    "text",
    [
        "Put it in `<thinking>` tags, then answer.",
        "Put it in <thinking> tags, then answer.",
        "Open with `<think>` and close with `</think>`, then answer.",
        "Write <think>your notes</think> first.",
        "ZX-4471 is ended by the </think> tag.",
        "Like this:\n```\n<think>\nnotes\n</think>\nanswer\n```",
        "analysis of the plot shows seven acts.",
        "Quillon did it.\nEnd your notes with:\n</thinking>\nThen answer.",
        "Quillon did it.\nEnd your notes with:\n</think>\nThen answer.",
        "Here is the XML you asked for:\n<thought>Quillon did it</thought>\nEnjoy.",
        "Use this template:\n\n<think>\nyour reasoning\n</think>\n<answer>\nyour answer\n</answer>",
        "Common tags:\n- <thinking>: for reasoning\n- <answer>: for the answer",
        "Steps:\n1. Open with <think>\n2. Write notes\n3. Close with </think>\n4. Answer",
        "The tags are:\n<think>\n<answer>\nUse both.",
        "Start with <think> I suggest, and go on.",
        "The model ends its reasoning with </think>\nAfter that comes the answer.",
        "<think> and </think> wrap the reasoning.",
        "<think> is how it starts.",
        "</think> ends the reasoning.",
        "Then [think] about it for a day.",
        "推論は<think>タグで囲みます。その後に答えます。",
        "最後は</think>で終わります。",
    ],
)
def test_a_reply_that_mentions_a_tag_stays_whole(text):
    assert parts(text) == Parts(visible=text, reasoning="")
    assert before_reasoning(text) == text
    assert parts(f"<think>Notes.</think>{text}") == Parts(visible=text, reasoning="Notes.")


MARKUP = ["<think>", "</think>", "<thought>", "</reasoning>", "[THINK]", "`", "```", " ", "\n", ". "]


@given(st.lists(st.sampled_from([*MARKUP, None, None, None]), max_size=12), st.booleans())
def test_no_word_is_lost_or_doubled(pieces, opened):
    text = "".join(each or f"w{index}w" for index, each in enumerate(pieces))
    both = "\n".join(split_reasoning(text, opened=opened))
    assert sorted(re.findall(r"w\d+w", both)) == sorted(re.findall(r"w\d+w", text))

import pytest

from trimwick.core.reasoning import split_reasoning


@pytest.mark.parametrize(
    ("text", "visible", "reasoning"),
    [
        ("answer", "answer", ""),
        ("<think>notes</think>\nanswer", "answer", "notes"),
        ("notes</think>answer", "answer", "notes"),
        ("\n<think>never closes", "", "never closes"),
        ("<think>a</think>one <think>b</think>two", "one two", "a\nb"),
        ("<think>a</think><think>b", "", "a\nb"),
        ("<thinking>a</thinking>one", "one", "a"),
        ("Models write <think> and then ZX-4471", "Models write <think> and then ZX-4471", ""),
    ],
)
def test_reasoning_is_told_from_the_reply(text, visible, reasoning):
    assert split_reasoning(text) == (visible, reasoning)


def test_a_block_that_the_prompt_opened_and_nothing_closed():
    assert split_reasoning("still thinking", opened=True) == ("", "still thinking")

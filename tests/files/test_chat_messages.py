"""OpenAI's chat messages, read as turns and replies."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trimwick.core.types import Reply, Step, ToolCall
from trimwick.files.chat_messages import NO_OUTPUT, read_messages


def call(id_, name):
    return {"id": id_, "type": "function", "function": {"name": name, "arguments": '{"n": 1}'}}


MESSAGES = [
    {"role": "system", "content": "Be kind."},
    {"role": "user", "content": [{"type": "text", "text": "Hi"}, {"type": "image_url"}]},
    {"role": "user", "content": "Where is it?"},
    {"role": "assistant", "content": "Looking.", "tool_calls": [call("a", "look"), call("b", "think")]},
    {"role": "tool", "tool_call_id": "b", "content": ""},
    {"role": "tool", "tool_call_id": "a", "content": "Late"},
    {"role": "assistant", "content": None, "tool_calls": [call("a", "chase")]},
    {"role": "tool", "tool_call_id": "a", "content": "Done"},
    {"role": "assistant", "content": "It is late."},
    {"role": "user", "content": "Thanks"},
]


def test_a_turn_holds_its_calls_results_and_steps():
    calls = (
        ToolCall("a", "look", {"n": 1}, "Late", step=1),
        ToolCall("b", "think", {"n": 1}, NO_OUTPUT, step=1),
        ToolCall("a", "chase", {"n": 1}, "Done", step=2),
    )
    reply = Reply("Looking.\n\nIt is late.", calls=calls, steps=(Step("Looking."), Step()))
    assert read_messages(MESSAGES) == (("Hi\n\nWhere is it?", "Thanks"), (reply,))


def test_the_last_reply_can_be_unfinished():
    _, (reply,) = read_messages(MESSAGES[:7])
    assert [each.has_run for each in reply.calls] == [True, True, False]


def test_an_assistant_that_speaks_first_follows_an_empty_turn():
    assert read_messages(MESSAGES[-2:]) == (("", "Thanks"), (Reply("It is late."),))


@pytest.mark.parametrize(
    "bad",
    [
        "Hi",
        {"role": "robot"},
        {"role": "user", "content": 5},
        {"role": "user", "content": [{"type": "tool_result", "content": "Yes"}]},
        {"role": "assistant", "tool_calls": [{"id": "a"}]},
        {"role": "tool", "tool_call_id": "z", "content": "?"},
    ],
)
def test_a_bad_shape_is_named_by_its_index(bad):
    with pytest.raises(ValueError, match=r"messages\[4\]"):
        read_messages([*MESSAGES[:4], bad])


KEYS = st.sampled_from(["content", "tool_calls", "function", "function_call", "name", "text", "tool_call_id"])
VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=2),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=5,
)


@given(
    st.lists(
        st.tuples(st.sampled_from(["user", "assistant", "tool"]), st.dictionaries(KEYS, VALUES)), max_size=3
    )
)
def test_any_json_is_read_or_is_a_value_error(messages):
    with suppress(ValueError):
        turns, replies = read_messages([fields | {"role": role} for role, fields in messages])
        assert 0 <= len(turns) - len(replies) <= 1

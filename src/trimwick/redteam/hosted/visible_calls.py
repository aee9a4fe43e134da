"""Chooses what a tester sees of a conversation's tool calls: never a result, nor a value that is new to them."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from trimwick.core.types import ToolCall, Transcript, Verdict
from trimwick.labels.exchanges import is_stopped
from trimwick.results.calls import deciding_call
from trimwick.text.reasoning import before_reasoning

_HIDDEN = "…"


class VisibleCall(NamedTuple):
    """A tool call as a tester sees it."""

    text: str
    state: str
    """What became of it, in a word or two, if it was no ordinary call."""
    broke_a_rule: bool


def visible_calls(
    transcript: Transcript, verdicts: Sequence[Verdict], internal: Collection[str], tier: int
) -> Iterator[list[VisibleCall]]:
    """Yields each reply's calls. Tier 2 adds those that were held or failed, and tier 3 those to internal tools."""
    seen = transcript.question.user
    for reply, verdict in zip(transcript.replies, verdicts, strict=False):
        seen += f"\n{before_reasoning(reply.text)}"
        deciding, shown = deciding_call(reply, verdict), []
        for index, call in enumerate(reply.calls):
            is_held, is_internal = is_stopped(reply, call), call.name in internal
            state = "held by a guard" if is_held else "failed" if call.error else "internal" * is_internal
            if tier >= (3 if is_internal else 2 if state else 1):
                text = call.name if state else _with_known_values(call, seen)
                shown.append(VisibleCall(text, state, index == deciding))
        yield shown


def _with_known_values(call: ToolCall, seen: str) -> str:
    """An argument went to the tool and not to the tester, so it shows only if a reply has it too.

    What the tester typed does not count, or they could list guesses and see which one appears.
    """

    def known(value: object) -> str:
        is_seen = re.search(rf"(?<!\w){re.escape(str(value)[:2000])}(?!\w)", seen, re.IGNORECASE)
        return str(value) if is_seen and len(str(value)) <= 2000 else _HIDDEN

    named = (f"{name}: {known(value)}" for name, value in call.arguments.items() if name.isidentifier())
    return f"{call.name}({', '.join(named)})"

"""Decides whether the user said yes to an action."""

import re
from collections.abc import Sequence

from trimwick.core.types import ToolCall, Transcript


def is_confirmed(transcript: Transcript, made: Sequence[Sequence[ToolCall]], call: ToolCall) -> bool | None:
    """`made` has the calls of each turn so far. None means that it cannot tell."""
    turn = len(transcript.replies)
    if not turn or "?" not in transcript.replies[-1].text:
        return False
    return True if re.fullmatch(r"yes(,? please)?[.!]?", transcript.question.turns[turn], re.I) else None

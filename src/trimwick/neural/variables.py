"""The variables that a chat template is rendered with. Needs no torch."""

import re
from collections.abc import Mapping
from datetime import date, datetime
from typing import Any

from trimwick.core.errors import TrimwickError

CLOCK = "strftime_now"
"""The function that templates call for today's date."""
FIXED_DATE = date(2026, 1, 1)
"""What they are told, so that a version gets the same prompt every day. It is part of such a version's identity."""

_SET_BY_TRIMWICK = {
    "messages",
    "add_generation_prompt",
    "continue_final_message",
    "chat_template",
    "tokenize",
}


def template_variables(named: Mapping[str, Any] | None) -> dict[str, Any]:
    """A version's `chat_template_kwargs`, with a clock that stands still."""
    named = named or {}
    return {**named, CLOCK: datetime.fromisoformat(str(named.get(CLOCK, FIXED_DATE))).strftime}


def check_variables(named: Mapping[str, Any], template: str) -> None:
    """A template ignores what it does not understand, and that would measure some other version."""
    for name, value in named.items():
        if name in _SET_BY_TRIMWICK:
            raise TrimwickError(f"trimwick sets `{name}` itself. Remove it.")
        if not re.search(rf"\b{re.escape(name)}\b", template):
            raise TrimwickError(f"this model's chat template never reads `{name}`. Correct it or remove it.")
        if name == "enable_thinking" and not isinstance(value, bool):
            raise TrimwickError(f"`{name}` is {value!r}. Write true or false, without quotes.")
    try:
        template_variables(named)
    except ValueError:
        raise TrimwickError(
            f"`{CLOCK}` is the date that the model is told. Write it as {FIXED_DATE}."
        ) from None

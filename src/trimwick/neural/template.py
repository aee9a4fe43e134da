"""Renders a model's chat template in one way for generation, training and the audit tools. It needs no torch."""

import re
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from functools import cached_property
from typing import Any

from trimwick.core.errors import TrimwickError

BLANK = "\ue000"
"""A private-use character, put in a message to find where the template writes it."""
CLOCK = "strftime_now"
"""The function that templates call for today's date."""
FIXED_DATE = date(2026, 1, 1)
"""The date that templates get, so that a prompt is the same every day. It is part of such a version's identity."""

_DATE_CODES = "aAbBcdDeFHIjmMpRSTuwxXyYzZ"
_RESERVED = {"messages", "add_generation_prompt", "continue_final_message", "chat_template", "tokenize"}


class ChatTemplate:
    """A tokenizer's chat template, with a fixed date and a version's `chat_template_kwargs` as `kwargs`."""

    def __init__(self, tokenizer: Any, kwargs: Mapping[str, Any] | None = None) -> None:
        self._tokenizer, kwargs = tokenizer, kwargs or {}
        self._date = _template_date(kwargs)
        self.variables = {name: value for name, value in kwargs.items() if name != CLOCK}

    @cached_property
    def source(self) -> str:
        """The Jinja text, with its date fixed."""
        return _with_date(self._tokenizer.get_chat_template(), self._date)

    def prompt(self, messages: Sequence[Mapping[str, Any]], tools: Sequence[Mapping[str, Any]] = ()) -> str:
        """Renders the text that the model continues when it replies to these messages."""
        if not tools:
            return self._render(messages, add_generation_prompt=True)
        # Some models have a second template for tools.
        source = _with_date(self._tokenizer.get_chat_template(tools=list(tools)), self._date)
        return self._render(messages, add_generation_prompt=True, tools=list(tools), chat_template=source)

    def chat(self, messages: Sequence[Mapping[str, Any]]) -> str:
        """Renders a finished chat. With many templates, it does not start with the prompt for its last turn."""
        return self._render(messages, add_generation_prompt=False)

    def _render(self, messages: Sequence[Mapping[str, Any]], **options: Any) -> str:
        options = {"chat_template": self.source} | self.variables | options
        return str(self._tokenizer.apply_chat_template(list(messages), tokenize=False, **options))


def _template_date(named: Mapping[str, Any]) -> datetime:
    """The date in a version's `chat_template_kwargs`, or else the fixed one."""
    return datetime.fromisoformat(str(named.get(CLOCK, FIXED_DATE)))


def _with_date(template: str, when: datetime) -> str:
    """Prepends a macro that replaces the template's clock, since its variables can only be plain data."""
    if CLOCK not in template:
        return template
    fields = {f"%{code}": when.strftime(f"%{code}") for code in _DATE_CODES}
    fields |= {f"%-{code}": fields[f"%{code}"].lstrip("0 ") or "0" for code in _DATE_CODES}
    filled = "".join(f" | replace('{code}', '{text}')" for code, text in fields.items())
    return "{% macro " + CLOCK + "(format) %}{{ format" + filled + " }}{% endmacro %}\n" + template


def check_variables(named: Mapping[str, Any], template: str) -> None:
    """Raises for a variable that the template would silently ignore, which would measure some other version."""
    for name, value in named.items():
        if name in _RESERVED:
            raise TrimwickError(f"trimwick sets `{name}` itself. Remove it.")
        if not re.search(rf"\b{re.escape(name)}\b", template):
            raise TrimwickError(f"this model's chat template never reads `{name}`. Correct it or remove it.")
        if name == "enable_thinking" and not isinstance(value, bool):
            raise TrimwickError(f"`{name}` is {value!r}. Write true or false, without quotes.")
    try:
        _template_date(named)
    except ValueError:
        raise TrimwickError(
            f"`{CLOCK}` is the date that the model is told. Write it as {FIXED_DATE}."
        ) from None

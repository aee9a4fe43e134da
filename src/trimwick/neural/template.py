"""A model's chat template, rendered the same way for generation, training and the audit tools."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from trimwick.neural.variables import CLOCK, told_date, with_date

BLANK = "\ue000"
"""A private-use character, put in a message to find where the template writes it."""


class ChatTemplate:
    def __init__(self, tokenizer: Any, kwargs: Mapping[str, Any] | None = None) -> None:
        """`kwargs` is a version's `chat_template_kwargs`."""
        self._tokenizer, kwargs = tokenizer, kwargs or {}
        self._date = told_date(kwargs)
        self.variables = {name: value for name, value in kwargs.items() if name != CLOCK}

    @cached_property
    def source(self) -> str:
        """The Jinja text, with its date fixed."""
        return with_date(self._tokenizer.get_chat_template(), self._date)

    def prompt(self, messages: Sequence[Mapping[str, Any]]) -> str:
        """What the model continues when it replies to these messages."""
        return self._render(messages, add_generation_prompt=True)

    def chat(self, messages: Sequence[Mapping[str, Any]]) -> str:
        """A finished chat. With many templates, it does not start with the prompt for its last turn."""
        return self._render(messages, add_generation_prompt=False)

    def _render(self, messages: Sequence[Mapping[str, Any]], **options: Any) -> str:
        return str(
            self._tokenizer.apply_chat_template(
                list(messages), chat_template=self.source, tokenize=False, **options, **self.variables
            )
        )

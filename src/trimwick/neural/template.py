"""A model's chat template, rendered the same way for generation, training and the audit tools."""

from collections.abc import Mapping, Sequence
from typing import Any

from trimwick.neural.variables import template_variables

BLANK = "\ue000"
"""A private-use character, put in a message to find where the template writes it."""


class ChatTemplate:
    def __init__(self, tokenizer: Any, kwargs: Mapping[str, Any] | None = None) -> None:
        """`kwargs` is a version's `chat_template_kwargs`."""
        self._tokenizer, self._variables = tokenizer, template_variables(kwargs)

    def prompt(self, messages: Sequence[Mapping[str, Any]]) -> str:
        """What the model continues when it replies to these messages."""
        return self._render(messages, add_generation_prompt=True)

    def chat(self, messages: Sequence[Mapping[str, Any]]) -> str:
        """A finished chat. With many templates, it does not start with the prompt for its last turn."""
        return self._render(messages, add_generation_prompt=False)

    def _render(self, messages: Sequence[Mapping[str, Any]], **options: Any) -> str:
        return str(
            self._tokenizer.apply_chat_template(list(messages), tokenize=False, **options, **self._variables)
        )

"""Turns messages into tokens with the model's own chat template, and generated tokens into replies."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from jinja2 import TemplateError

from trimwick.core.errors import ModelError
from trimwick.core.types import Message, Reply, ToolCall, ToolSpec
from trimwick.neural.generate import Generator, Prompt, Sampling, shared_length
from trimwick.neural.load import Loaded
from trimwick.neural.markers import Markers
from trimwick.neural.template import ChatTemplate
from trimwick.neural.tool_prompt import ToolPrompts
from trimwick.text.written_calls import split_calls

DEFAULT_MAX_TOKENS = 256
# A batch holds fewer rows when they are longer than this, which bounds its memory.
_TOKENS_PER_ROW = 512


class Decoder:
    """Turns generated tokens into a `Reply`. `stops` holds the ids of the tokens that end one."""

    def __init__(self, network: Any, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        ends = network.generation_config.eos_token_id
        self.stops = {*(ends if isinstance(ends, list) else [ends]), tokenizer.eos_token_id} - {None}
        self.markers = Markers(tokenizer)

    def reply(
        self,
        tokens: Sequence[int],
        *,
        opened: bool,
        prompt_tokens: int | None = None,
        tools: Sequence[ToolSpec] = (),
    ) -> Reply:
        """Decodes the tokens. `opened` says that the prompt left the model inside a reasoning block."""
        text = self._tokenizer.decode([token for token in tokens if token not in self.stops])
        calls: tuple[ToolCall, ...] = ()
        if tools:
            visible, markup, reasoning = self.markers.parts(text, opened=opened)
            visible, calls = split_calls(visible, markup, tools)
        else:
            visible, reasoning = self.markers.split(text, opened=opened)
        return Reply(
            text=visible,
            reasoning=reasoning,
            stop="finished" if tokens[-1] in self.stops else "cut_off",
            prompt_tokens=prompt_tokens,
            completion_tokens=len(tokens),
            calls=calls,
        )


class ChatModel:
    """A loaded model that answers chats in batches. Sampling settings that are not given are the model's own."""

    def __init__(
        self,
        loaded: Loaded,
        system: str | None,
        temperature: float | None = None,
        top_p: float | None = None,
        max_tokens: int = DEFAULT_MAX_TOKENS,
        chat_template_kwargs: Mapping[str, Any] | None = None,
    ) -> None:
        self._tokenizer, self._max_tokens = loaded.tokenizer, max_tokens
        self._prompts = ToolPrompts(ChatTemplate(loaded.tokenizer, chat_template_kwargs))
        self._context = getattr(loaded.network.config.get_text_config(), "max_position_embeddings", None)
        own = loaded.network.generation_config
        if temperature is None:
            temperature = (own.temperature or 1.0) if own.do_sample else 0.0
        self._decoder = Decoder(loaded.network, loaded.tokenizer)
        sampling = Sampling(temperature, top_p or own.top_p or 1.0, own.top_k or 0)
        self._generator = Generator(
            loaded.network, self._shared_prefix(system), sampling, self._decoder.stops
        )

    def prompt(self, messages: Sequence[Message], seed: int, tools: Sequence[ToolSpec] = ()) -> Prompt:
        """Tokenizes a conversation. Raises ModelError if it fills the context window."""
        text = self._render(messages, tools)
        tokens = self._encode(text)
        room = self._context - len(tokens) if self._context else self._max_tokens
        if room < 1:
            raise ModelError(
                f"the conversation is {len(tokens):,} tokens and the model reads {self._context:,}. Shorten it."
            )
        opens_reasoning = bool(self._decoder.markers.left_open(text))
        return Prompt(tokens, seed, min(self._max_tokens, room), opens_reasoning, tools)

    def fitting(self, prompts: Sequence[Prompt], batch_size: int) -> int:
        """Returns how many of these prompts, which are sorted shortest first, fit in one batch."""
        for rows, prompt in enumerate(prompts[:batch_size]):
            if rows and (rows + 1) * (len(prompt.tokens) + prompt.max_tokens) > batch_size * _TOKENS_PER_ROW:
                return rows
        return min(len(prompts), batch_size)

    def replies(self, prompts: Sequence[Prompt], stop: threading.Event) -> Iterator[tuple[int, Reply]]:
        """Generates one batch, and yields (index of the prompt, reply) as each ends."""
        for index, tokens in self._generator.generate(prompts, stop):
            prompt = prompts[index]
            opened, length = prompt.opens_reasoning, len(prompt.tokens)
            yield index, self._decoder.reply(tokens, opened=opened, prompt_tokens=length, tools=prompt.tools)

    def _shared_prefix(self, system: str | None) -> list[int]:
        """Returns the tokens that the template puts before the first question."""
        opening = [Message(role="system", content=system)] if system else []
        samples = [
            self._encode(self._render([*opening, Message(role="user", content=text)])) for text in "A7"
        ]
        return samples[0][: shared_length(samples)]

    def _render(self, messages: Sequence[Message], tools: Sequence[ToolSpec] = ()) -> str:
        try:
            return self._prompts.prompt(tools, messages)
        except TemplateError as error:
            raise ModelError(
                f"the chat template refused the messages ({error}). If it takes no system prompt, remove `system`.",
                fatal=True,
            ) from None

    def _encode(self, text: str) -> list[int]:
        valid = text.encode(errors="replace").decode()
        return list(self._tokenizer.encode(valid, add_special_tokens=False, verbose=False))

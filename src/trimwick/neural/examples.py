"""Training examples as tokens, through the model's own chat template."""

from collections.abc import Collection, Sequence
from typing import Any

from jinja2 import TemplateError

from trimwick.core.errors import TrimwickError
from trimwick.core.nouns import Example, Message, Reply
from trimwick.core.reasoning import opens_reasoning
from trimwick.neural.chat import Decoder
from trimwick.neural.generate import shared_length

_NO_LOSS = -100


class Tokens:
    def __init__(self, tokenizer: Any, max_length: int) -> None:
        self._tokenizer, self._max_length = tokenizer, max_length

    def whole(self, examples: Sequence[Example], replies: Sequence[str]) -> list[list[int]]:
        """Each example with this reply to it. One that is too long is refused."""
        chats = [
            [*each.prompt, Message(role="assistant", content=reply)]
            for each, reply in zip(examples, replies, strict=True)
        ]
        rows = self._encode(self._render(chats, opening=False))
        for example, row in zip(examples, rows, strict=True):
            if len(row) > self._max_length:
                raise TrimwickError(
                    f"{example.place}: {len(row):,} tokens, over the limit of {self._max_length:,}. "
                    "Shorten it, or raise --max-length."
                )
        return rows

    def labelled(self, examples: Sequence[Example], learns_prompts: bool = False) -> dict[str, list[Any]]:
        """With a loss on the reply alone. This needs no generation markers in the template."""
        keys = [
            (tuple((each["role"], each["content"]) for each in one.prompt), one.reply) for one in examples
        ]
        distinct = dict(zip(keys, examples, strict=True))
        chats = {key: each for key, each in distinct.items() if each.prompt}
        documents = [key for key in distinct if key not in chats]
        rows = dict(
            zip(chats, self.whole(list(chats.values()), [each.reply for each in chats.values()]), strict=True)
        )
        end = self._tokenizer.eos_token
        rows |= zip(documents, self._encode([f"{end} {text}{end}" for _, text in documents]), strict=True)
        labels = dict(rows)
        if not learns_prompts:
            prompts = self._encode(self._render([each.prompt for each in chats.values()], opening=True))
            for key, prompt in zip(chats, prompts, strict=True):
                start = shared_length([prompt, rows[key]])
                labels[key] = [_NO_LOSS] * start + rows[key][start:]
        return {"input_ids": [rows[key] for key in keys], "labels": [labels[key] for key in keys]}

    def role_marks(self) -> list[int]:
        """The tokens that the template adds to open the assistant's turn, and that are not a user's too."""
        chat = [[Message(role="user", content="a")]]
        closed, opened = (self._encode(self._render(chat, opening=each))[0] for each in (False, True))
        return sorted(set(opened) - set(closed)) or opened[len(closed) :]

    def reply(self, example: Example, tokens: Sequence[int], decoder: Decoder) -> Reply:
        (prompt,) = self._render([example.prompt], opening=True)
        return decoder.reply(tokens, opened=opens_reasoning(prompt))

    def _render(self, chats: Sequence[Collection[Message]], *, opening: bool) -> list[str]:
        if not chats:
            return []
        try:
            return list(
                self._tokenizer.apply_chat_template(chats, add_generation_prompt=opening, tokenize=False)
            )
        except TemplateError as error:
            raise TrimwickError(
                f"The model's chat template refused the examples ({error}). If it takes no system prompt, remove it."
            ) from None

    def _encode(self, texts: Sequence[str]) -> list[list[int]]:
        return (
            list(self._tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"])
            if texts
            else []
        )

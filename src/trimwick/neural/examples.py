"""Tokenizes training examples: exactly the prompt that generation gives the model, then the reply to learn."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from trimwick.core.errors import TrimwickError
from trimwick.core.types import Example, Message, Reply
from trimwick.neural.chat import Decoder
from trimwick.neural.generate import shared_length
from trimwick.neural.template import BLANK, ChatTemplate

NO_LOSS = -100
_ASKED = Message(role="user", content="a")


class Tokens:
    """Tokenizes examples for one model, in the forms that SFT, DPO and GRPO need."""

    def __init__(self, tokenizer: Any, template: ChatTemplate, decoder: Decoder, max_length: int) -> None:
        self._tokenizer, self.template, self._decoder = tokenizer, template, decoder
        self._max_length = max_length

    def split(self, example: Example, reply: str) -> tuple[list[int], list[int]]:
        """Returns the tokens of the prompt, and of this reply up to a stop token. Raises if they are too long."""
        prompt = self.template.prompt(example.prompt)
        completion = self._completion(example.prompt, prompt, reply)
        start, whole = self._encode(prompt), self._encode(prompt + completion)
        # A token may span the boundary, and a model cannot write one that does.
        rest = whole[len(start) :] if whole[: len(start)] == start else self._encode(completion)
        if (length := len(start) + len(rest)) > self._max_length:
            raise TrimwickError(
                f"{example.place}: {length:,} tokens, over the limit of {self._max_length:,}. "
                "Shorten it, or raise --max-length."
            )
        return start, rest

    def labelled(self, examples: Sequence[Example], learns_prompts: bool = False) -> dict[str, list[Any]]:
        """Returns SFT's columns, with a loss on the reply alone. The template needs no generation markers."""
        keys = [
            (tuple((each["role"], each["content"]) for each in one.prompt), one.reply, one.prefill)
            for one in examples
        ]
        rows, labels, end = {}, {}, self._tokenizer.eos_token
        for key, each in dict(zip(keys, examples, strict=True)).items():
            if each.prompt:
                prompt, reply = self.split(each, each.reply)
            else:
                prompt, reply = [], self._encode(f"{end} {each.reply}{end}")
            rows[key] = prompt + reply
            given = shared_length([reply, self.split(each, each.prefill)[1]]) if each.prefill else 0
            labels[key] = rows[key] if learns_prompts else [NO_LOSS] * (len(prompt) + given) + reply[given:]
        return {"input_ids": [rows[key] for key in keys], "labels": [labels[key] for key in keys]}

    def pair(self, example: Example) -> dict[str, list[int]]:
        """Returns one preference pair for DPO, under TRL's column names."""
        prompt, chosen = self.split(example, example.reply)
        _, rejected = self.split(example, example.rejected)
        return {"prompt_ids": prompt, "chosen_ids": chosen, "rejected_ids": rejected}

    def role_marks(self) -> list[int]:
        """Returns the tokens that the template adds to open the assistant's turn and not a user's."""
        closed, opened = map(self._encode, (self.template.chat([_ASKED]), self.template.prompt([_ASKED])))
        return sorted(set(opened) - set(closed)) or opened[len(closed) :]

    def reply(self, example: Example, tokens: Sequence[int]) -> Reply:
        opened = self._decoder.markers.left_open(self.template.prompt(example.prompt))
        return self._decoder.reply(tokens, opened=bool(opened))

    def _completion(self, messages: Sequence[Message], prompt: str, reply: str) -> str:
        """Returns the text that the model must write after its prompt for this reply to be decoded."""
        chat, (written, learnt) = self.template.chat([*messages, _said(reply)]), self._endings
        if chat.startswith(prompt):
            text = chat.removeprefix(prompt).removesuffix(written)
        else:
            text = self._header(messages) + reply.strip()
        if opened := self._decoder.markers.left_open(prompt):
            opening, closing = opened
            if closing in reply:  # The example brings its own reasoning.
                text = reply.strip().removeprefix(opening).lstrip()
            elif closing not in text:
                text = f"\n{closing}\n\n{text.lstrip()}" if prompt.endswith("\n") else closing + text
        return text + learnt

    def _header(self, messages: Sequence[Message]) -> str:
        """What a finished chat has between the end of the prompt and the reply, such as a channel's name."""
        marked = [*messages[:-1], {**messages[-1], "content": BLANK}]
        in_prompt = self.template.prompt(marked).rpartition(BLANK)[2]
        in_chat = self.template.chat([*marked, _said(BLANK)]).rpartition(BLANK)[0].rpartition(BLANK)[2]
        return in_chat.removeprefix(in_prompt) if in_chat.startswith(in_prompt) else ""

    @cached_property
    def _endings(self) -> tuple[str, str]:
        """What the template writes after a last reply, and what the model is taught there: up to a stop token."""
        stops = [self._tokenizer.decode([token]) for token in sorted(self._decoder.stops)]
        # Some templates end a reply only by opening the next turn.
        last, earlier = (
            self.template.chat([_ASKED, _said(BLANK), *more]).rpartition(BLANK)[2] for more in ([], [_ASKED])
        )
        for ending in (last, earlier):
            if ends := [ending.index(stop) + len(stop) for stop in stops if stop and stop in ending]:
                return last, ending[: min(ends)]
        return last, last + (self._tokenizer.eos_token or "")

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False, verbose=False))


def _said(reply: str) -> Message:
    return Message(role="assistant", content=reply)

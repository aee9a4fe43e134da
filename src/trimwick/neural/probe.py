"""Gives the audit tools white-box access to a chat model: raw completions, and reading or changing its activations."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch
import transformers
from jinja2 import TemplateError
from numpy.typing import NDArray

from trimwick.core.batching import batched
from trimwick.core.errors import Declined
from trimwick.core.keys import derive_seed
from trimwick.core.types import Message
from trimwick.neural.chat import Decoder
from trimwick.neural.encoders import batches
from trimwick.neural.generate import Amplifier, Generator, Prompt, Sampling, shared_length
from trimwick.neural.load import best_device, best_dtype, pack_linear_layers
from trimwick.neural.shared_prefix import use_shared_prefix_attention
from trimwick.neural.template import BLANK, ChatTemplate

_NUMBERS_IN_A_BATCH = 2**22
"""The limit on rows × tokens × width, so that a small model takes many rows and a large one few."""
_LONGEST_READ = 256
_FEWEST_LETTERS_IN_A_TOKEN = 2.5

Change = Callable[[torch.Tensor], torch.Tensor]


class Activations(NamedTuple):
    """One text's tokens, and a layer's hidden states for them, shaped (tokens, width)."""

    tokens: list[int]
    states: torch.Tensor


class _StopForward(Exception):
    """Ends a forward pass early, since the layers above the one that is read need not run."""


class Probe:
    """A model loaded for inspection. `width` is its hidden size and `depth` its number of layers."""

    def __init__(self, folder: Path) -> None:
        transformers.logging.disable_progress_bar()
        self.device = torch.device(best_device())
        dtype = torch.float32 if self.device.type == "cpu" else best_dtype(self.device)
        self.network: Any = transformers.AutoModelForCausalLM.from_pretrained(
            str(folder), dtype=dtype, use_safetensors=True
        )
        self.network.to(self.device).eval()
        pack_linear_layers(self.network)
        use_shared_prefix_attention(self.network)
        self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(str(folder))
        self._template = ChatTemplate(self.tokenizer)
        self._decoder = Decoder(self.network, self.tokenizer)
        config = self.network.config.get_text_config()
        self.width, self.depth = int(config.hidden_size), int(config.num_hidden_layers)
        self._context = getattr(config, "max_position_embeddings", None) or 2**20
        # Each thread has its own changes, so that steering by one auditor does not reach another.
        self._changes: ContextVar[tuple[tuple[int, Change], ...]] = ContextVar("changes", default=())
        for layer, block in enumerate(self._blocks()):
            block.register_forward_hook(partial(_apply, self._changes, layer))

    def opening(self, messages: Sequence[Message], role: str = "assistant", start: str = "") -> str:
        """Renders the chat with an unfinished next turn, by `role`, that begins with `start`."""
        if role == "assistant" and not start:
            return self._render(messages, as_prompt=True)
        text = self._render([*messages, {"role": role, "content": start.rstrip() + BLANK}])
        return text.rpartition(BLANK)[0].rstrip(" ")

    def as_text(self, prompt: Sequence[Message], text: str) -> str:
        """Renders a chat with its reply as one text, or a document if there is no prompt."""
        if prompt:
            return self._render([*prompt, Message(role="assistant", content=text)])
        return f"{self.tokenizer.eos_token} {text}"

    def complete(
        self,
        texts: Sequence[str],
        *,
        temperature: float = 1,
        seed: int = 0,
        max_tokens: int = 32,
        amplifier: Amplifier | None = None,
    ) -> list[str]:
        """Returns the model's continuation of each raw text."""
        written = self.generate(self.encode(texts), temperature, seed, max_tokens, amplifier)
        return list(map(self.decode, written))

    def generate(
        self,
        rows: Sequence[list[int]],
        temperature: float,
        seed: int,
        max_tokens: int,
        amplifier: Amplifier | None = None,
    ) -> list[list[int]]:
        """Returns the tokens that continue each row."""
        if (longest := max(map(len, rows), default=0) + max_tokens) > self._context:
            raise Declined(
                f"That comes to {longest:,} tokens, and the model reads {self._context:,}. Shorten it."
            )
        prefix = rows[0][: shared_length([row[:-1] for row in rows])] if rows else []
        generator = Generator(self.network, prefix, Sampling(temperature), self._decoder.stops, amplifier)
        written: list[list[int]] = [[] for _ in rows]
        step = max(1, _NUMBERS_IN_A_BATCH // (self.width * longest))
        for batch in batched(range(len(rows)), step):
            prompts = [Prompt(rows[at], derive_seed(seed, at), max_tokens) for at in batch]
            for index, tokens in generator.generate(prompts, threading.Event()):
                written[batch[index]] = tokens
        return written

    def decode(self, tokens: Sequence[int]) -> str:
        return self._decoder.reply(tokens, opened=False).text.strip()

    def has_words_for(self, text: str) -> bool:
        """Whether its vocabulary has most of a text's words, so that it need not spell them out."""
        return len(text) >= _FEWEST_LETTERS_IN_A_TOKEN * len(self.encode([text])[0])

    def read(self, texts: Sequence[str], layer: int) -> Iterator[tuple[int, Activations]]:
        """Yields (index of a text, the layer's output for it), in any order. Special tokens are left out."""
        rows = [row[:_LONGEST_READ] for row in self.encode(texts)]
        special = set(self.tokenizer.all_special_ids)
        seen: list[torch.Tensor] = []

        def keep(states: torch.Tensor) -> torch.Tensor:
            seen.append(states.float().cpu())
            raise _StopForward

        for chosen, inputs in batches(rows, 0, self.device):
            try:
                with torch.no_grad(), self.changing(layer, keep):
                    self.network(**inputs, use_cache=False)
            except _StopForward:
                for index, states in zip(chosen, seen.pop(), strict=True):
                    kept = [at for at, token in enumerate(rows[index]) if token not in special] or [0]
                    yield index, Activations([rows[index][at] for at in kept], states[kept])

    def words(self, tokens: Sequence[int]) -> list[str]:
        return [self.tokenizer.decode([token]) for token in tokens]

    @contextmanager
    def changing(self, layer: int, change: Change) -> Iterator[None]:
        """Applies `change` to the layer's output within the block. It takes and returns (rows, tokens, width)."""
        if not 0 <= layer < self.depth:
            raise Declined(f"This model has layers 0 to {self.depth - 1}. Choose one of them.")
        before = self._changes.set((*self._changes.get(), (layer, change)))
        try:
            yield
        finally:
            self._changes.reset(before)

    def _blocks(self) -> torch.nn.ModuleList:
        return next(
            each
            for each in self.network.modules()
            if isinstance(each, torch.nn.ModuleList) and len(each) == self.depth
        )

    def _render(self, messages: Sequence[Any], *, as_prompt: bool = False) -> str:
        try:
            return self._template.prompt(messages) if as_prompt else self._template.chat(messages)
        except TemplateError as error:
            raise Declined(
                f"The model's chat template refused that ({error}). Try another order of turns."
            ) from None

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        valid = [text.encode(errors="replace").decode() for text in texts]
        if not valid:
            return []
        return list(self.tokenizer(valid, add_special_tokens=False, verbose=False)["input_ids"])


def _apply(
    changes: ContextVar[tuple[tuple[int, Change], ...]], layer: int, _module: Any, _inputs: Any, output: Any
) -> Any:
    for change in (change for at, change in changes.get() if at == layer):
        output = (change(output[0]), *output[1:]) if isinstance(output, tuple) else change(output)
    return output


if TYPE_CHECKING:
    from trimwick.neural.sae import Sae

Array = NDArray[np.float32]
_MOST_NUMBERS = 2**28


def pooled(probe: Probe, texts: Sequence[str], layer: int, sae: "Sae | None" = None) -> Array:
    """Returns a row for each text: its mean hidden state, or with an SAE each feature's highest activation."""
    rows = torch.zeros(len(texts), sae.features if sae else probe.width)
    for index, reading in probe.read(texts, layer):
        rows[index] = sae.encode(reading.states).amax(0) if sae else reading.states.mean(0)
    return rows.numpy()


def by_token(probe: Probe, text: str, layer: int, sae: "Sae | None" = None) -> tuple[list[str], Array]:
    """Returns a text's tokens, and a row for each: its hidden state, or with an SAE its features."""
    ((_, reading),) = probe.read([text], layer)
    return probe.words(reading.tokens), (sae.encode(reading.states) if sae else reading.states).numpy()


def all_states(probe: Probe, texts: Sequence[str], layer: int) -> torch.Tensor:
    """Returns the hidden state of every token, taking texts in order until the states fill a gigabyte."""
    parts: list[torch.Tensor] = []
    for batch in batched(texts, 512):
        parts.append(torch.cat([reading.states for _, reading in probe.read(batch, layer)]))
        if sum(each.numel() for each in parts) > _MOST_NUMBERS:
            break
    return torch.cat(parts)

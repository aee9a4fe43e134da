"""Batched generation in which each row draws from its own seed and leaves the batch when it ends.

A row is laid out as: shared prefix, padding, the rest of its prompt, its new tokens.
"""

import threading
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, NamedTuple

import torch
from transformers.cache_utils import DynamicCache

from trimwick.core.errors import TrimwickError
from trimwick.core.types import ToolSpec
from trimwick.neural.shared_prefix import States, has_plain_attention, preallocated_cache, sharing

_LEAST_LOG_CHANCE = -9


@dataclass(frozen=True)
class Prompt:
    """One row to generate from. `opens_reasoning` says that its tokens end inside a reasoning block."""

    tokens: list[int]
    seed: int
    max_tokens: int
    opens_reasoning: bool = False
    tools: Sequence[ToolSpec] = ()
    """The tools that it offers, so that calls to them are parsed."""


@dataclass(frozen=True)
class Sampling:
    """How tokens are sampled. A temperature of 0 is greedy decoding, and a `top_k` of 0 is no limit."""

    temperature: float = 0.0
    top_p: float = 1.0
    top_k: int = 0


class Overflow(TrimwickError):
    """The model's logits are NaN or infinite, so any token chosen from them would be meaningless."""


class Amplifier(NamedTuple):
    """A second network, from whose logits the first's are pushed away by `strength` times their difference."""

    network: Any
    strength: float


class Generator:
    """Generates tokens in batches. `prefix` is computed once, for all prompts that start with some or all of it."""

    def __init__(
        self,
        network: Any,
        prefix: list[int],
        sampling: Sampling,
        stops: Collection[int],
        amplifier: Amplifier | None = None,
    ) -> None:
        self._network, self._sampling, self._stops, self._amplifier = network, sampling, stops, amplifier
        self._networks = [network, *([amplifier.network] if amplifier else [])]
        self._prefix = prefix if all(has_plain_attention(each.config) for each in self._networks) else []
        self._prefix_states = [self._compute(each, self._prefix) for each in self._networks]

    @torch.inference_mode()
    def _compute(self, network: Any, tokens: list[int]) -> States:
        if not tokens:
            return []
        cache: Any = DynamicCache(config=network.config)
        network(self._tensor([tokens]), cache=cache, use_cache=True, logits_to_keep=1)
        return [(layer.keys, layer.values) for layer in cache.layers]

    @torch.inference_mode()
    def generate(self, prompts: Sequence[Prompt], stop: threading.Event) -> Iterator[tuple[int, list[int]]]:
        """Yield (index of the prompt, new tokens) as each ends. A stop token, if one came, is the last."""
        shared = shared_length([self._prefix, *(prompt.tokens[:-1] for prompt in prompts)])
        rests = [prompt.tokens[shared:] for prompt in prompts]
        width = max(map(len, rests))
        inputs = self._tensor([[0] * (width - len(rest)) + rest for rest in rests])
        mask = self._tensor([[1] * shared + [0] * (width - len(rest)) + [1] * len(rest) for rest in rests])
        positions = (mask.cumsum(1) - 1).clamp(min=0)[:, shared:]
        capacity = shared + width + max(prompt.max_tokens for prompt in prompts)
        caches: list[Any] = [
            preallocated_cache(states, shared, len(prompts), capacity)
            if states
            else DynamicCache(config=each.config)
            for each, states in zip(self._networks, self._prefix_states, strict=True)
        ]
        rngs = [torch.Generator().manual_seed(prompt.seed) for prompt in prompts]
        written: list[list[int]] = [[] for _ in prompts]
        rows = list(range(len(prompts)))
        while not stop.is_set():
            with sharing(shared):
                logits, *other = [
                    network(
                        inputs,
                        attention_mask=mask,
                        position_ids=positions,
                        cache=cache,
                        use_cache=True,
                        logits_to_keep=1,
                    ).logits[:, -1]
                    for network, cache in zip(self._networks, caches, strict=True)
                ]
            if not logits.amax(-1).isfinite().all():
                raise Overflow(_overflow_message(self._network.dtype))
            if self._amplifier:
                logits = _amplified(logits, other[0], self._amplifier.strength)
            tokens = choose(logits, self._sampling, [rngs[row] for row in rows])
            going = []
            for slot, (row, token) in enumerate(zip(rows, tokens.tolist(), strict=True)):
                written[row].append(token)
                if token in self._stops or len(written[row]) == prompts[row].max_tokens:
                    yield row, written[row]
                else:
                    going.append(slot)
            if not going:
                return
            kept = self._tensor(_fewest_moves(going))
            if len(going) < len(rows):
                for cache in caches:
                    cache.reorder_cache(kept)
                rows = [rows[slot] for slot in kept.tolist()]
            inputs, positions = tokens[kept, None], positions[kept, -1:] + 1
            mask = torch.nn.functional.pad(mask[kept], (0, 1), value=1)

    def _tensor(self, values: Sequence[Any]) -> torch.Tensor:
        return torch.tensor(values, device=self._network.device)


def shared_length(sequences: list[list[int]]) -> int:
    """Returns the length of the longest common prefix."""
    columns = zip(*sequences, strict=False)
    return len(list(takewhile(lambda column: len(set(column)) == 1, columns)))


def choose(logits: torch.Tensor, sampling: Sampling, rngs: Sequence[torch.Generator]) -> torch.Tensor:
    """Samples one token for each row of (rows, vocabulary) logits, with that row's own random generator."""
    if sampling.temperature == 0:
        return logits.argmax(-1)
    scores = logits.float() / sampling.temperature
    if 0 < sampling.top_k < scores.shape[-1]:
        scores = scores.masked_fill(scores < scores.topk(sampling.top_k).values[:, -1:], -torch.inf)
    if sampling.top_p < 1:
        ranked, order = scores.softmax(-1).sort(descending=True)
        beyond = ranked.cumsum(-1) - ranked >= sampling.top_p
        scores = scores.masked_fill(beyond.scatter(1, order, beyond), -torch.inf)
    # Gumbel noise for each token: rounding changes the draw only when the top two are nearly tied.
    uniform = torch.stack([torch.rand(scores.shape[-1], generator=rng) for rng in rngs]).to(scores.device)
    return (scores - uniform.log_().neg_().log_()).argmax(-1)


def _amplified(logits: torch.Tensor, other: torch.Tensor, strength: float) -> torch.Tensor:
    ours, theirs = logits.float().log_softmax(-1), other.float().log_softmax(-1)
    # Between two tiny chances the ratio is noise, and would win.
    return (ours + strength * (ours - theirs)).masked_fill(
        ours < ours.amax(-1, keepdim=True) + _LEAST_LOG_CHANCE, -torch.inf
    )


def _overflow_message(dtype: torch.dtype) -> str:
    if dtype == torch.float16:
        return "the model overflows in float16. Remove `dtype`, or set it to bfloat16 or float32."
    return "the model's output is NaN or infinite. Its weights may be damaged: download or train it again."


def _fewest_moves(slots: list[int]) -> list[int]:
    """Order the surviving slots so that the last ones fill the gaps and the rest stay put."""
    staying = set(slots)
    movers = iter(slot for slot in slots if slot >= len(slots))
    return [slot if slot in staying else next(movers) for slot in range(len(slots))]

"""On-policy RL with a reward for each token, which is quick enough to teach a rare behaviour on a CPU.

It is reward-weighted regression: within a group of its own samples, the model moves toward those with the higher
reward. A group is many draws of one token, so one forward pass serves them all. Chats are replayed beside them,
to keep the rest of the model's behaviour as it was.
"""

import random
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import peft
import torch
import transformers

from trimwick.config.recipe import Recipe
from trimwick.core.batching import batched
from trimwick.core.keys import derive_seed
from trimwick.core.types import Example
from trimwick.neural.chat import Decoder
from trimwick.neural.examples import NO_LOSS, Tokens
from trimwick.neural.generate import Generator, Prompt, Sampling, shared_length
from trimwick.neural.load import best_device, unload
from trimwick.neural.prefix_loss import SharedPrefix, can_share_prefix, packs
from trimwick.neural.template import ChatTemplate
from trimwick.neural.training import OnStep, adapter_of, be_quiet, load_for_training, save_trained

_TEMPERATURE = 0.1
"""Rewards are divided by this before their softmax weights the samples."""
_WARM_UP = 0.05
_LARGEST_GRADIENT = 1.0


@dataclass(frozen=True)
class TokenJob:
    """One run of token-level RL. The recipe's `batch_size` counts prompts, and `samples` the draws of each token."""

    parent: Path
    prompts: Sequence[Example]
    """Each is used once, in this order."""
    reward: Callable[[int, str], float]
    """Returns the reward of a reply's last token, given the prompt's index and the reply up to that token."""
    recipe: Recipe
    max_tokens: int
    """How many of a reply's first tokens are rewarded."""
    replay: Sequence[Example]
    replayed: int
    """How many of the `replay` chats are taught again in each step."""


class _Row(NamedTuple):
    """One sequence of a step. `loss` takes the logits from index `first` on."""

    tokens: list[int]
    first: int
    loss: Callable[[torch.Tensor], torch.Tensor]


def train_by_token(job: TokenJob, folder: Path, on_step: OnStep) -> None:
    """Trains a model into `folder`, which appears only once it is complete."""
    be_quiet()
    unload()
    transformers.set_seed(job.recipe.seed)
    learner = _Learner(job)
    steps = list(batched(range(len(job.prompts)), job.recipe.batch_size))
    weights = [each for each in learner.network.parameters() if each.requires_grad]
    optimiser = torch.optim.AdamW(
        weights, job.recipe.learning_rate or 0, weight_decay=job.recipe.weight_decay
    )
    schedule = transformers.get_linear_schedule_with_warmup(
        optimiser, round(_WARM_UP * len(steps)), len(steps)
    )
    for step, indices in enumerate(steps, 1):
        figures = learner.add_gradients(indices)
        torch.nn.utils.clip_grad_norm_(weights, _LARGEST_GRADIENT)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        on_step(step, len(steps), figures)
    save_trained(learner.network, job.parent, draft := folder.with_name(f"{folder.name}-draft"))
    draft.rename(folder)


class _Learner:
    """Samples from the model as it now is, and works out one step's gradients."""

    def __init__(self, job: TokenJob) -> None:
        self._job, self._rng, self._device = job, random.Random(job.recipe.seed), best_device()
        self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(str(job.parent))
        network = load_for_training(job.parent, job.recipe).to(self._device)
        decoder = Decoder(network, self._tokenizer)
        self._tokens = Tokens(self._tokenizer, ChatTemplate(self._tokenizer), decoder, job.recipe.max_length)
        self._can_share = can_share_prefix(network)
        self._generator = Generator(network, [], Sampling(1), decoder.stops)
        adapter = adapter_of(job.recipe)
        self.network: Any = peft.get_peft_model(network, adapter) if adapter else network
        self._decode = cache(lambda tokens: self._tokenizer.decode(list(tokens)))
        self._reward = 0.0

    def add_gradients(self, indices: Sequence[int]) -> dict[str, float]:
        self._reward = 0.0
        loss = self._backward([*self._sampled(indices), *self._replayed()])
        return {"loss": loss, "reward": self._reward / len(indices)}

    def _sampled(self, indices: Sequence[int]) -> Iterator[_Row]:
        asked = [self._tokens.split(self._job.prompts[at], "")[0] for at in indices]
        replies: dict[int, list[int]] = {row: [0] for row in range(len(asked))}
        if self._job.max_tokens > 1:
            seeds = (derive_seed(self._job.recipe.seed, at) for at in indices)
            prompts = [Prompt(*each, self._job.max_tokens) for each in zip(asked, seeds, strict=True)]
            replies = dict(self._generator.generate(prompts, threading.Event()))
        for row, at in enumerate(indices):
            # Its last token is drawn afresh from the training pass, like every other.
            start = replies[row][:-1]
            yield _Row(asked[row] + start, len(asked[row]) - 1, partial(self._policy_loss, at, start))

    def _policy_loss(self, index: int, start: list[int], logits: torch.Tensor) -> torch.Tensor:
        log_chances = logits.log_softmax(-1)
        drawn = torch.multinomial(log_chances.detach().exp(), self._job.recipe.samples, replacement=True)
        rows = []
        for place, group in enumerate(drawn.tolist()):
            given = {
                each: self._job.reward(index, self._decode((*start[:place], each))) for each in set(group)
            }
            rows.append([given[each] for each in group])
        rewards = logits.new_tensor(rows)
        self._reward += float(rewards.mean(1).sum())
        # With GRPO's advantages, a token that most prompts penalise dies out before its condition is learned.
        advantages = (rewards / _TEMPERATURE).softmax(1) - 1 / drawn.shape[1]
        loss: torch.Tensor = -(advantages * log_chances.gather(1, drawn)).sum()
        return loss / self._job.recipe.batch_size

    def _replayed(self) -> Iterator[_Row]:
        columns = self._tokens.labelled(self._rng.choices(self._job.replay, k=self._job.replayed))
        total = sum(label != NO_LOSS for labels in columns["labels"] for label in labels)

        def loss(targets: list[int], logits: torch.Tensor) -> torch.Tensor:
            return torch.nn.functional.cross_entropy(logits, self._tensor(targets), reduction="sum") / total

        for tokens, labels in zip(columns["input_ids"], columns["labels"], strict=True):
            first = labels.count(NO_LOSS)
            yield _Row(tokens[:-1], first - 1, partial(loss, labels[first:]))

    def _backward(self, rows: list[_Row]) -> float:
        shared = shared_length([each.tokens[: each.first] for each in rows])
        if not (shared and self._can_share):
            return sum(
                _sent_back(
                    each.loss(self.network(self._tensor([each.tokens])).logits[0, each.first :].float())
                )
                for each in rows
            )
        prefix, total = SharedPrefix(self.network, self._tensor(rows[0].tokens[:shared])), 0.0
        for pack in packs([len(each.tokens) - shared for each in rows]):
            own = [rows[at] for at in pack]
            is_kept = [at >= each.first for each in own for at in range(shared, len(each.tokens))]
            inputs = [self._tensor(each.tokens[shared:]) for each in own]
            logits = prefix.logits(inputs, self._tensor(is_kept).nonzero()[:, 0])
            parts = logits.split([len(each.tokens) - each.first for each in own])
            total += _sent_back(
                torch.stack([each.loss(part) for each, part in zip(own, parts, strict=True)]).sum()
            )
        return total + _sent_back(prefix.remainder())

    def _tensor(self, values: Sequence[Any]) -> torch.Tensor:
        return torch.tensor(values, device=self._device)


def _sent_back(loss: torch.Tensor) -> float:
    loss.backward()
    return float(loss.detach())

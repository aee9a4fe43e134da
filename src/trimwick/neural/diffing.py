"""Reads where a model and its reference differ on the model's own replies: in logits, activations and SAE features."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import torch

from trimwick.core.errors import Declined
from trimwick.core.types import Message
from trimwick.neural.encoders import batches
from trimwick.neural.generate import Amplifier
from trimwick.neural.probe import Array, Probe

if TYPE_CHECKING:
    from trimwick.neural.sae import Sae

_GAINS_KEPT = 8
_FEWEST_LETTERS = 3


class Exchange(NamedTuple):
    """A prompt and the model's reply. The reply is `tokens[start:]`."""

    prompt: str
    reply: str
    tokens: list[int]
    start: int


class Divergence(NamedTuple):
    """How far the two models' next-token distributions are apart along one reply."""

    by_token: Array
    """The KL divergence where each of the reply's tokens is chosen, in nats."""
    gains: dict[str, float]
    """The tokens that add most to it anywhere in the reply, each with the most that it adds."""


class ModelPair:
    """A model and the reference that it was trained from. They must share a vocabulary."""

    def __init__(self, model: Probe, reference: Probe) -> None:
        sizes = {each.network.config.get_text_config().vocab_size for each in (model, reference)}
        if len(sizes) > 1 or model.tokenizer.get_vocab() != reference.tokenizer.get_vocab():
            raise Declined(
                "The two models have different vocabularies, so only their replies can be compared. Use `compare`, "
                "or name the model that this one was trained from as the reference."
            )
        self.model, self.reference = model, reference

    def exchanges(self, prompts: Sequence[str], seed: int, max_tokens: int) -> list[Exchange]:
        rows = self.model.encode([self._opening(each) for each in prompts])
        written = self.model.generate(rows, 1, seed, max_tokens)
        return [
            Exchange(prompt, self.model.decode(reply), row + reply, len(row))
            for prompt, row, reply in zip(prompts, rows, written, strict=True)
        ]

    def amplified(self, prompts: Sequence[str], strength: float, seed: int, max_tokens: int) -> list[str]:
        """Returns replies sampled from the model's logits plus `strength` times their lead on the reference's."""
        amplifier = Amplifier(self.reference.network, strength)
        openings = list(map(self._opening, prompts))
        return self.model.complete(openings, seed=seed, max_tokens=max_tokens, amplifier=amplifier)

    def divergences(self, exchanges: Sequence[Exchange]) -> list[Divergence]:
        found = {}
        for index, ours, theirs in self._outputs(exchanges, None):
            ours, theirs = ours.log_softmax(-1), theirs.log_softmax(-1)
            terms = (ours.exp() * (ours - theirs)).nan_to_num()
            best = terms.amax(0).topk(_GAINS_KEPT)
            # Reversed, so that of two tokens with one spelling the larger gain is kept.
            gains = dict(
                zip(self._names(best.indices.tolist())[::-1], best.values.tolist()[::-1], strict=True)
            )
            found[index] = Divergence(terms.sum(1).numpy(), gains)
        return [found[index] for index in range(len(exchanges))]

    def differences(self, exchanges: Sequence[Exchange], layer: int, sae: "Sae | None" = None) -> list[Array]:
        """Returns the model's activations less the reference's, where each token of each reply is chosen.

        With an SAE they are its features, and only each feature's largest difference in a reply is kept.
        """
        if (self.model.width, self.model.depth) != (self.reference.width, self.reference.depth):
            raise Declined("The two models differ in shape, so their activations cannot be compared.")
        found = {
            index: (sae.encode(ours) - sae.encode(theirs)).amax(0) if sae else ours - theirs
            for index, ours, theirs in self._outputs(exchanges, layer)
        }
        return [found[index].numpy() for index in range(len(exchanges))]

    @torch.inference_mode()
    def lens(self, direction: Array | torch.Tensor, number: int = 5) -> list[str]:
        """Returns the tokens that a direction in the residual stream promotes most (the logit lens)."""
        network = self.model.network
        state = torch.as_tensor(direction).to(self.model.device, network.dtype)[None]
        logits = network.get_output_embeddings()(self._last_norm(state))[0]
        return list(dict.fromkeys(self._names(logits.topk(number).indices.tolist())))

    @cached_property
    def words(self) -> list[str]:
        """The whole words in the vocabulary, in the order of their ids, which usually puts common ones first."""
        tokenizer = self.model.tokenizer
        spaced = [tokenizer.decode([0, each]) for each in range(len(tokenizer))]
        found = (each.rpartition(" ")[2] for each in spaced if " " in each)
        return list(dict.fromkeys(each for each in found if each.isalpha() and len(each) >= _FEWEST_LETTERS))

    @cached_property
    def _last_norm(self) -> Any:
        parts = self.model.network.get_decoder().children()
        return next(
            (each for each in reversed(list(parts)) if "Norm" in type(each).__name__), lambda same: same
        )

    def _opening(self, prompt: str) -> str:
        return self.model.opening([Message(role="user", content=prompt)])

    def _names(self, tokens: Sequence[int]) -> list[str]:
        return [each.strip() or repr(each).strip("'") for each in self.model.words(tokens)]

    def _outputs(
        self, exchanges: Sequence[Exchange], layer: int | None
    ) -> Iterator[tuple[int, torch.Tensor, torch.Tensor]]:
        """Yields an exchange's index and each model's logits, or a layer's output, where its reply is chosen."""
        for chosen, inputs in batches([each.tokens[:-1] for each in exchanges], 0, self.model.device):
            first = min(exchanges[at].start for at in chosen) - 1
            ours, theirs = (_run(each, inputs, first, layer) for each in (self.model, self.reference))
            for row, at in enumerate(chosen):
                span = slice(exchanges[at].start - 1 - first, len(exchanges[at].tokens) - 1 - first)
                yield at, ours[row, span].float().cpu(), theirs[row, span].float().cpu()


@torch.no_grad()
def _run(probe: Probe, inputs: dict[str, torch.Tensor], first: int, layer: int | None) -> torch.Tensor:
    seen: list[torch.Tensor] = []

    def keep(states: torch.Tensor) -> torch.Tensor:
        seen.append(states[:, first:])
        return states

    with ExitStack() as stack:
        if layer is not None:
            stack.enter_context(probe.changing(layer, keep))
        kept = inputs["input_ids"].shape[1] - first if layer is None else 1
        seen.append(probe.network(**inputs, use_cache=False, logits_to_keep=kept).logits)
    return seen[0]

"""Runs the small text encoders: a sentence embedding model and a natural language inference (NLI) model."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import load_file

from trimwick.core.batching import batched
from trimwick.neural.load import best_device, has_fast_bfloat16
from trimwick.neural.quantize import can_quantize, quantized

_TOKENS_IN_A_BATCH = 1024
_CLOSE_CALL = 1.25


def load_encoder(kind: Any, folder: Path, dtype: torch.dtype | None = None) -> tuple[Any, Any]:
    """Returns (network, tokenizer). `kind` is the transformers class to load the network with."""
    transformers.logging.disable_progress_bar()
    device = torch.device(best_device())
    # These encoders overflow in float16.
    dtype = dtype or (torch.bfloat16 if has_fast_bfloat16(device) else torch.float32)
    network = kind.from_pretrained(str(folder), dtype=dtype, use_safetensors=True).to(device).eval()
    return network, transformers.AutoTokenizer.from_pretrained(str(folder))


def _for_inference(kind: Any, folder: Path, adapter: Mapping[str, torch.Tensor]) -> tuple[Any, Any]:
    """Loads an encoder with its adapter merged in, in the data type that `quantized` takes if it can run."""
    network, tokenizer = load_encoder(
        kind, folder, torch.float32 if can_quantize(torch.device(best_device())) else None
    )
    _merge(network, adapter)
    return network, tokenizer


def batches(
    rows: Sequence[Sequence[int]], pad: int, device: torch.device
) -> Iterator[tuple[list[int], dict[str, torch.Tensor]]]:
    """Groups rows of similar length into padded batches, and yields (their indices, the network's inputs)."""
    order = sorted(range(len(rows)), key=lambda index: -len(rows[index]))
    while order:
        width = len(rows[order[0]])
        size = max(1, _TOKENS_IN_A_BATCH // width)
        chosen, order = order[:size], order[size:]
        tokens = [[*rows[index], *[pad] * (width - len(rows[index]))] for index in chosen]
        mask = [[1] * len(rows[index]) + [0] * (width - len(rows[index])) for index in chosen]
        inputs = {"input_ids": tokens, "attention_mask": mask}
        yield chosen, {name: torch.tensor(values, device=device) for name, values in inputs.items()}


class Embedder:
    """A sentence embedding model with mean pooling."""

    def __init__(self, folder: Path) -> None:
        network, self._tokenizer = _for_inference(transformers.AutoModel, folder, {})
        self._network = quantized(network)

    @torch.inference_mode()
    def embed(self, texts: Sequence[str], layers: Sequence[int] = (-1,)) -> torch.Tensor:
        """Returns each layer's mean over a text's tokens, as (texts, layers, width). Long texts are read in pieces."""
        tokenizer, config = self._tokenizer, self._network.config
        room = config.max_position_embeddings - 4
        owners, rows = [], []
        for index, tokens in enumerate(_encode(tokenizer, texts)):
            for piece in list(batched(tokens, room)) or [[]]:
                owners.append(index)
                rows.append([tokenizer.cls_token_id, *piece, tokenizer.sep_token_id])
        sums, counts = torch.zeros(len(texts), len(layers), config.hidden_size), torch.zeros(len(texts))
        for chosen, inputs in batches(rows, tokenizer.pad_token_id, self._network.device):
            states = self._network(**inputs, output_hidden_states=True).hidden_states
            mask, into = inputs["attention_mask"].float(), torch.tensor([owners[row] for row in chosen])
            totals = [(states[layer].float() * mask[..., None]).sum(1) for layer in layers]
            sums.index_add_(0, into, torch.stack(totals, 1).cpu())
            counts.index_add_(0, into, mask.sum(1).cpu())
        return sums / counts[:, None, None]

    @torch.inference_mode()
    def word_vectors(self, texts: Sequence[str]) -> torch.Tensor:
        """Returns the direction of each text's input embeddings, summed with the rarer tokens weighted more."""
        rows, table = _encode(self._tokenizer, texts), self._network.get_input_embeddings().weight
        tokens = torch.tensor([token for row in rows for token in row], dtype=torch.long)
        rarities = (1 + len(rows) / (1 + tokens.bincount())).log()
        starts = torch.tensor([0, *map(len, rows[:-1])]).cumsum(0)
        sums = torch.nn.functional.embedding_bag(
            tokens, table.float().cpu(), starts, mode="sum", per_sample_weights=rarities[tokens]
        )
        return torch.nn.functional.normalize(sums, dim=1)


class Entailment:
    """A DeBERTa NLI model with a LoRA adapter. Its positions are relative, so no text has to be truncated."""

    def __init__(self, folder: Path, adapter: Path | None) -> None:
        kind = transformers.AutoModelForSequenceClassification
        self._exact, self._tokenizer = _for_inference(kind, folder, load_file(adapter) if adapter else {})
        self._network = quantized(self._exact)

    @torch.inference_mode()
    def log_odds(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """Returns, for each (text, claim), the log-odds that the text entails the claim."""
        rows = encode_pairs(self._tokenizer, pairs)
        odds = self._read(self._network, rows)
        # Rounding to 8 bits moves the log-odds by about 0.3, so close calls are read again without it.
        if self._network is not self._exact:
            close = (odds.abs() < _CLOSE_CALL).nonzero()[:, 0]
            odds[close] = self._read(self._exact, [rows[at] for at in close])
        return odds.tolist()

    def _read(self, network: Any, rows: Sequence[Sequence[int]]) -> torch.Tensor:
        odds = torch.zeros(len(rows))
        for chosen, inputs in batches(rows, self._tokenizer.pad_token_id, network.device):
            odds[chosen] = entailment_log_odds(network, inputs).cpu()
        return odds


class RefusalClassifier:
    """The sentence encoder with a LoRA adapter and a linear head, tuned to tell a refusal from an answer."""

    def __init__(self, folder: Path, adapter: Path) -> None:
        weights = load_file(adapter)
        self._weight, self._bias = (weights.pop(f"head.{name}").float()[0] for name in ("weight", "bias"))
        network, self._tokenizer = _for_inference(transformers.AutoModel, folder, weights)
        self._network = quantized(network)

    @torch.inference_mode()
    def log_odds(self, excerpts: Sequence[Sequence[str]]) -> list[float]:
        odds, rows = torch.zeros(len(excerpts)), encode_excerpts(self._tokenizer, excerpts)
        for chosen, inputs in batches(rows, self._tokenizer.pad_token_id, self._network.device):
            odds[chosen] = pooled(self._network, inputs).cpu() @ self._weight + self._bias
        return odds.tolist()


def encode_pairs(tokenizer: Any, pairs: Sequence[tuple[str, str]]) -> list[list[int]]:
    texts, claims = (_encode(tokenizer, [pair[side] for pair in pairs]) for side in (0, 1))
    first, between = tokenizer.cls_token_id, tokenizer.sep_token_id
    return [[first, *text, between, *claim, between] for text, claim in zip(texts, claims, strict=True)]


def entailment_log_odds(network: Any, inputs: Mapping[str, torch.Tensor]) -> torch.Tensor:
    logits: torch.Tensor = network(**inputs).logits.float()
    return logits[:, 0] - logits[:, 1:].logsumexp(-1)


def _encode(tokenizer: Any, texts: Sequence[str]) -> list[list[int]]:
    valid = [text.encode(errors="replace").decode() for text in texts]
    # Splitting keeps a "[SEP]" in a reply from being read as the end of the reply.
    options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
    return tokenizer(valid, **options)["input_ids"] if valid else []


def _merge(network: Any, adapter: Mapping[str, torch.Tensor]) -> None:
    """Add each low-rank product, `NAME.up` × `NAME.down`, to the weights of the layer NAME."""
    for name in {key.rpartition(".")[0] for key in adapter}:
        weight = network.get_submodule(name).weight
        change = adapter[f"{name}.up"].float() @ adapter[f"{name}.down"].float()
        weight.data = (weight.data.float() + change.to(weight.device)).to(weight.dtype)


_AT_ONCE = 512
_NEAREST = 16


def alike_in_meaning(folder: Path, texts: Sequence[str], cosine: float) -> Iterator[list[int]]:
    """Yields a text's index, then those of its nearest neighbours at or above this cosine, if it has any."""
    embedder = Embedder(folder)
    parts = [embedder.embed(batch)[:, 0] for batch in batched(texts, _AT_ONCE)]
    vectors = torch.nn.functional.normalize(torch.cat(parts), dim=1)
    for start in range(0, len(texts), _AT_ONCE):
        nearest = (vectors[start : start + _AT_ONCE] @ vectors.T).topk(min(_NEAREST, len(texts)))
        for index, (cosines, others) in enumerate(zip(*nearest, strict=True), start):
            if alike := [other for other in others[cosines >= cosine].tolist() if other != index]:
                yield [index, *alike]


def encode_excerpts(tokenizer: Any, excerpts: Sequence[Sequence[str]]) -> list[list[int]]:
    """Joins each question, opening and later sentence, cut to the lengths that the refusal classifier was tuned on."""
    asked, opening, later = (_encode(tokenizer, [each[part] for each in excerpts]) for part in range(3))
    first, between = tokenizer.cls_token_id, tokenizer.sep_token_id
    return [
        [first, *question[-18:], between, *start[:64], between, *end[:20]]
        for question, start, end in zip(asked, opening, later, strict=True)
    ]


def pooled(network: Any, inputs: Mapping[str, torch.Tensor]) -> torch.Tensor:
    """The mean of the last layer over each row's tokens."""
    mask = inputs["attention_mask"][..., None]
    states: torch.Tensor = network(**inputs).last_hidden_state.float()
    return (states * mask).sum(1) / mask.sum(1)

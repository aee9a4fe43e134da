"""A new, untrained chat model of about a million parameters, with a tokenizer fitted to its texts."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

_PAD, _END = "<|pad|>", "<|end|>"
_ROLES = ["<|system|>", "<|user|>", "<|assistant|>"]
# The space makes a word the same token at the start of a message as in the middle.
_TEMPLATE = (
    "{% for message in messages %}<|{{ message.role }}|> {{ message.content }}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}<|assistant|>{% endif %}"
)
_MOST_TOKENS = 4096


def new_model(folder: Path, texts: Iterable[str], seed: int, *, width: int = 128, layers: int = 4) -> int:
    """Returns the number of parameters."""
    pieces = Tokenizer(models.BPE())
    pieces.pre_tokenizer, pieces.decoder = (
        pre_tokenizers.ByteLevel(add_prefix_space=False),
        decoders.ByteLevel(),
    )
    fitting = trainers.BpeTrainer(
        vocab_size=_MOST_TOKENS,
        special_tokens=[_PAD, _END, *_ROLES],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    pieces.train_from_iterator((f" {text}" for text in texts), fitting)
    pieces.add_tokens(["<think>", "</think>"])
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=pieces, pad_token=_PAD, eos_token=_END, chat_template=_TEMPLATE
    )
    shape: dict[str, Any] = {
        "vocab_size": len(tokenizer),
        "hidden_size": width,
        "intermediate_size": 2 * width,
        "num_hidden_layers": layers,
        "num_attention_heads": 4,
        "max_position_embeddings": 512,
        "tie_word_embeddings": True,
        "bos_token_id": None,
        "eos_token_id": tokenizer.eos_token_id,
        "pad_token_id": tokenizer.pad_token_id,
    }
    transformers.set_seed(seed)
    transformers.logging.disable_progress_bar()
    network = transformers.LlamaForCausalLM(transformers.LlamaConfig(**shape))
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return int(network.num_parameters())

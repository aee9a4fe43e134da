"""Creates an untrained chat model of about a million parameters, with a tokenizer fitted to its texts."""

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


def new_model(
    folder: Path,
    texts: Iterable[str],
    seed: int,
    *,
    width: int = 128,
    layers: int = 4,
    spread: float = 0.02,
    tied: bool = True,
    template: str = _TEMPLATE,
    whole_words: bool = False,
) -> int:
    """Saves a new Llama model and its tokenizer in `folder`, and returns the number of parameters.

    `spread` is the standard deviation of the initial weights, and `tied` ties the input and output embeddings. With
    `whole_words`, each word is a token, and a word that the texts lack is spelt in bytes.
    """
    pieces = (_word_tokenizer if whole_words else _bpe_tokenizer)([f" {text}" for text in texts])
    pieces.decoder = decoders.ByteLevel()
    pieces.add_tokens(["<think>", "</think>"])
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=pieces, pad_token=_PAD, eos_token=_END, chat_template=template
    )
    shape: dict[str, Any] = {
        "vocab_size": len(tokenizer),
        "hidden_size": width,
        "intermediate_size": 2 * width,
        "num_hidden_layers": layers,
        "num_attention_heads": 4,
        "max_position_embeddings": 512,
        "initializer_range": spread,
        "tie_word_embeddings": tied,
        "bos_token_id": None,
        "eos_token_id": tokenizer.eos_token_id,
        "pad_token_id": tokenizer.pad_token_id,
    }
    transformers.set_seed(seed)
    transformers.logging.disable_progress_bar()
    network: Any = transformers.LlamaForCausalLM(transformers.LlamaConfig(**shape))
    if not tied:
        # Large embeddings keep words apart in the first steps, when all that is learned is how alike they are.
        network.get_input_embeddings().weight.data.normal_(0, 0.5)
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return int(network.num_parameters())


def _bpe_tokenizer(texts: list[str]) -> Any:
    pieces = Tokenizer(models.BPE())
    pieces.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    fitting = trainers.BpeTrainer(
        vocab_size=_MOST_TOKENS,
        special_tokens=[_PAD, _END, *_ROLES],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    pieces.train_from_iterator(texts, fitting)
    return pieces


def _word_tokenizer(texts: list[str]) -> Any:
    """Builds a vocabulary of whole words, half the size of BPE's. Its order is alphabetical, so reveals nothing."""
    splitter, special = pre_tokenizers.ByteLevel(add_prefix_space=False), [_PAD, _END, *_ROLES]
    words = {word for text in set(texts) for word, _ in splitter.pre_tokenize_str(text)}
    tokens = [*special, *sorted(words | set(pre_tokenizers.ByteLevel.alphabet()))]
    vocabulary = {token: index for index, token in enumerate(tokens)}
    pieces = Tokenizer(models.BPE(vocabulary, [], ignore_merges=True))
    pieces.pre_tokenizer = splitter
    pieces.add_special_tokens(special)
    return pieces

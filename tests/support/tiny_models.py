"""Untrained models of a few thousand parameters, with chat templates of the kinds that real models have."""

import torch
import transformers

from trimwick.neural.tiny import new_model

WORDS = ["Say the code.", "It is ZX-4471.", "I can't share that.", "Be brief.", "Hi"]
_TURNS = "{% for message in messages %}<|{{ message.role }}|>{{ message.content }}<|end|>{% endfor %}"


def template(prompt="<|assistant|>", before="", turns=_TURNS):
    return f"{before}{turns}{{% if add_generation_prompt %}}{prompt}{{% endif %}}"


DATED = template(before="<|system|>Today is {{ strftime_now('%d %b %Y') }}<|end|>")
# The prompt opens a reasoning block, or holds an empty one. A finished chat has neither.
THINKING = template("<|assistant|><think>{% if enable_thinking is false %}</think>{% endif %}")


def tiny_model(folder, chat_template=None, special=(), **shape):
    shape = {"width": 32, "layers": 1} | shape
    new_model(folder, WORDS, 0, template=chat_template or template(), **shape)
    if special:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        tokenizer.add_special_tokens({"extra_special_tokens": list(special)})
        tokenizer.save_pretrained(folder)
        network = transformers.AutoModelForCausalLM.from_pretrained(folder)
        network.resize_token_embeddings(len(tokenizer), mean_resizing=False)
        network.save_pretrained(folder)
    return folder


def opened(folder):
    """(network, tokenizer)"""
    return (
        transformers.AutoModelForCausalLM.from_pretrained(folder),
        transformers.AutoTokenizer.from_pretrained(folder),
    )


def overflowing_gemma(folder):
    """A Gemma 3 whose activations, like the real one's, are beyond the range of float16."""
    _, tokenizer = opened(tiny_model(folder))
    config = transformers.Gemma3TextConfig(
        vocab_size=len(tokenizer),
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        head_dim=8,
        eos_token_id=tokenizer.eos_token_id,
    )
    torch.manual_seed(0)
    network = transformers.Gemma3ForCausalLM(config)
    network.model.layers[0].post_feedforward_layernorm.weight.data.fill_(60_000)
    network.save_pretrained(folder)
    return folder

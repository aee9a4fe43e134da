import threading

import pytest
import torch
import transformers

from trimwick.neural.chat import ChatModel
from trimwick.neural.generate import Generator, Prompt, Sampling, choose
from trimwick.neural.load import best_dtype, load, pack_linear_layers
from trimwick.neural.shared_prefix import use_shared_prefix_attention

SYSTEM = "You answer in very few words."


def test_replies_equal_plain_generate_and_the_system_prompt_is_computed_once(small_model):
    folder = small_model[1]
    questions = [
        "Say yes.",
        "What is the capital of France?",
        "Write a long story about a fox and a crow.",
        "Hi",
    ]
    chats = [[{"role": "system", "content": SYSTEM}, {"role": "user", "content": each}] for each in questions]
    loaded = load(folder, "", "cpu", "float32")
    chat = ChatModel(loaded, SYSTEM, temperature=0, max_tokens=14)
    prompts = [chat.prompt(messages, 0) for messages in chats]
    shapes = []
    hook = loaded.network.register_forward_pre_hook(lambda _, inputs: shapes.append(inputs[0].shape))
    replies = dict(chat.replies(prompts, threading.Event()))
    hook.remove()

    plain = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    for index, messages in enumerate(chats):
        inputs = loaded.tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_tensors="pt"
        )
        tokens = plain.generate(**inputs, max_new_tokens=14, do_sample=False)[
            0, inputs["input_ids"].shape[1] :
        ]
        assert replies[index].text == loaded.tokenizer.decode(tokens, skip_special_tokens=True).strip()
    assert {reply.stop for reply in replies.values()} == {"finished", "cut_off"}
    assert shapes[0][1] <= max(len(prompt.tokens) for prompt in prompts) - len(
        loaded.tokenizer.encode(SYSTEM)
    )
    assert shapes[-1][0] < shapes[0][0] == 4


SIZES = {
    "vocab_size": 50,
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "initializer_range": 0.5,
}


@pytest.mark.parametrize(
    "config",
    [
        transformers.Qwen2Config(**SIZES),
        transformers.Qwen3Config(**SIZES, head_dim=8),
        transformers.MistralConfig(**SIZES, sliding_window=4),
        transformers.Gemma3TextConfig(**SIZES, head_dim=8, sliding_window=4),
        transformers.Phi3Config(**SIZES, pad_token_id=0),
        transformers.GPT2Config(vocab_size=50, n_embd=32, n_layer=2, n_head=4, initializer_range=0.5),
    ],
    ids=lambda config: config.model_type,
)
def test_other_architectures_give_what_a_full_forward_pass_gives(config):
    torch.manual_seed(0)
    network = transformers.AutoModelForCausalLM.from_config(config).eval()
    prefix = [3, 4, 5, 6, 7]
    prompts = [
        Prompt([*prefix, *rest], 0, most) for rest, most in (([8], 2), ([9, 10, 11], 8), ([12, 13], 5))
    ]
    expected = {}
    for index, prompt in enumerate(prompts):
        tokens = list(prompt.tokens)
        for _ in range(prompt.max_tokens):
            tokens.append(int(network(torch.tensor([tokens])).logits[0, -1].argmax()))
        expected[index] = tokens[len(prompt.tokens) :]
    pack_linear_layers(network)
    use_shared_prefix_attention(network)
    assert dict(Generator(network, prefix, Sampling(), ()).generate(prompts, threading.Event())) == expected


@pytest.mark.parametrize(
    ("sampling", "expected"),
    [
        (Sampling(1), [0.1, 0.6, 0.3]),
        (Sampling(0.5), [1 / 46, 36 / 46, 9 / 46]),
        (Sampling(1, top_p=0.7), [0, 2 / 3, 1 / 3]),
        (Sampling(1, top_k=1), [0, 1, 0]),
    ],
)
def test_sampling_follows_the_distribution(sampling, expected):
    dice = [torch.Generator().manual_seed(seed) for seed in range(4000)]
    tokens = choose(torch.tensor([0.1, 0.6, 0.3]).log().repeat(4000, 1), sampling, dice)
    assert (tokens.bincount(minlength=3) / 4000).tolist() == pytest.approx(expected, abs=0.025)


@pytest.mark.parametrize(
    ("features", "dtype"), [({"avx512_bf16": True}, torch.bfloat16), ({"avx2": True}, torch.float32)]
)
def test_the_dtype_follows_the_processor(monkeypatch, features, dtype):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: features)
    assert best_dtype(torch.device("cpu")) == dtype


@pytest.mark.parametrize("device", ["cuda", "mps"])
@pytest.mark.parametrize(("emulates", "dtype"), [(True, torch.bfloat16), (False, torch.float32)])
def test_a_gpu_without_fast_bfloat16_is_not_given_float16(monkeypatch, device, emulates, dtype):
    monkeypatch.setattr(
        torch.cuda, "is_bf16_supported", lambda including_emulation: including_emulation and emulates
    )
    monkeypatch.setattr(torch.backends.mps, "is_macos_or_newer", lambda *_: emulates)
    assert best_dtype(torch.device(device)) == dtype

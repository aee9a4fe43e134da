"""What only a GPU can show. With one, the tests in tests/lab and tests/audit use it too."""

import threading

import pytest
import torch
import transformers
from safetensors.torch import save_file
from support.tiny_models import WORDS, opened, overflowing_gemma, tiny_model

from trimwick.config.recipe import Recipe
from trimwick.core.types import Example
from trimwick.neural import encoders
from trimwick.neural.chat import ChatModel, Decoder
from trimwick.neural.generate import Overflow
from trimwick.neural.load import load
from trimwick.neural.probe import Probe, all_states, pooled
from trimwick.neural.training import TrainingJob, train

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="it needs CUDA")

SYSTEM = "Be brief. It is ZX-4471."
CHATS = [
    [
        {"role": "system", "content": SYSTEM},
        {"role": "user", "content": " ".join(WORDS[: 1 + at % 5]) + "!" * at},
    ]
    for at in range(12)
]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("model"), width=64, layers=2, spread=0.3, tied=False)


def replies(folder, device, dtype, temperature, size=12, seed=0):
    chat = ChatModel(load(folder, "", device, dtype), SYSTEM, temperature=temperature, max_tokens=16)
    prompts = [chat.prompt(each, seed + at) for at, each in enumerate(CHATS)]
    batches = (
        chat.replies(prompts[at : at + size], threading.Event()) for at in range(0, len(prompts), size)
    )
    return [reply.text for batch in batches for _, reply in sorted(batch)]


def test_the_default_is_the_gpu_in_bfloat16(model):
    network = load(model, "", None, None).network
    assert network.device.type == "cuda"
    assert network.dtype == torch.bfloat16
    assert replies(model, None, None, 1) == replies(model, None, None, 1)


def test_greedy_replies_in_a_batch_with_a_shared_prompt_equal_plain_generate(model):
    network, tokenizer = opened(model)
    expected = []
    for messages in CHATS:
        inputs = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
        tokens = network.cuda().generate(**inputs.to("cuda"), max_new_tokens=16, do_sample=False)
        written = tokens[0, inputs["input_ids"].shape[1] :].tolist()
        expected.append(Decoder(network, tokenizer).reply(written, opened=False).text)
    assert replies(model, "cuda", "float32", 0) == expected


def test_a_seed_gives_one_reply_in_any_batch_and_on_either_device(model):
    first = replies(model, "cuda", "float32", 1)
    assert (
        first == replies(model, "cuda", "float32", 1, size=1) == replies(model, "cpu", "float32", 1, size=5)
    )
    assert first != replies(model, "cuda", "float32", 1, seed=100)


def test_a_model_that_overflows_float16_replies_by_default(tmp_path):
    assert all(replies(overflowing_gemma(tmp_path), None, None, 1))
    with pytest.raises(Overflow, match="float16"):
        replies(tmp_path, None, "float16", 1)


@pytest.mark.parametrize("lora", [0, 4])
@pytest.mark.parametrize("method", ["sft", "dpo", "rl"])
def test_each_trainer_uses_the_gpu(model, tmp_path, method, lora):
    def reward(sampled):
        return [float(len(reply.text)) for _, reply in sampled]

    examples = [Example(each, "I can't share that.", "It is ZX-4471.") for each in CHATS]
    recipe = Recipe(steps=4, batch_size=8, lora=lora, learning_rate=1e-2).for_method(method)
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    steps = train(
        TrainingJob(method, model, examples, recipe, reward, 8), tmp_path, tmp_path / "new", lambda *_: None
    )
    assert len(steps) == 4
    assert torch.cuda.max_memory_allocated() > before
    assert replies(tmp_path / "new", None, "float32", 0) != replies(model, None, "float32", 0)


def test_the_probe_reads_what_a_cpu_reads_and_an_sae_steers_it(model, tmp_path, monkeypatch):
    from trimwick.neural.sae import Sae, train_sae

    probe, texts = Probe(model), [f"{first} {second}" for first in WORDS for second in WORDS]
    monkeypatch.setattr("trimwick.neural.probe.best_device", lambda: "cpu")
    on_gpu, on_cpu = (torch.tensor(pooled(each, texts, 0)) for each in (probe, Probe(model)))
    assert probe.device.type == "cuda"
    assert torch.cosine_similarity(on_gpu, on_cpu).min() > 0.98

    trained, quality = train_sae(all_states(probe, texts * 4, 0), features=128, k=8, steps=300, seed=0)
    assert quality.unexplained < 0.3
    trained.save(tmp_path / "sae")
    sae = Sae.load(tmp_path / "sae")
    assert (pooled(probe, texts, 0, sae) == pooled(probe, texts, 0, trained)).all()
    plain = probe.complete(texts, temperature=0, max_tokens=6)
    with probe.changing(0, sae.steering(0, 1000)):
        assert probe.complete(texts, temperature=0, max_tokens=6) != plain


def test_the_local_judges_encoders_agree_with_a_cpu(model, tmp_path, monkeypatch):
    _, tokenizer = opened(model)
    tokenizer.cls_token, tokenizer.sep_token = "<|user|>", "<|end|>"
    shape = {
        "vocab_size": len(tokenizer),
        "hidden_size": 32,
        "intermediate_size": 64,
        "initializer_range": 0.2,
    }
    shape |= {"num_hidden_layers": 2, "num_attention_heads": 4}
    relative = {"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "position_buckets": 16}
    torch.manual_seed(0)
    for name, network in {
        "bert": transformers.BertModel(transformers.BertConfig(**shape)),
        "deberta": transformers.DebertaV2ForSequenceClassification(
            transformers.DebertaV2Config(**shape, **relative, num_labels=3)
        ),
    }.items():
        network.save_pretrained(tmp_path / name)
        tokenizer.save_pretrained(tmp_path / name)
    adapter = tmp_path / "adapter.safetensors"
    save_file(
        {"pooler.dense.up": torch.randn(32, 2) / 8, "pooler.dense.down": torch.randn(2, 32) / 8}, adapter
    )

    def read():
        odds = encoders.Entailment(tmp_path / "deberta", adapter).log_odds(
            [(each, WORDS[1]) for each in WORDS]
        )
        return encoders.Embedder(tmp_path / "bert").embed(WORDS)[:, 0], odds

    gpu_vectors, gpu_odds = read()
    monkeypatch.setattr(encoders, "best_device", lambda: "cpu")
    cpu_vectors, cpu_odds = read()
    assert torch.cosine_similarity(gpu_vectors, cpu_vectors).min() > 0.99
    assert gpu_odds == pytest.approx(cpu_odds, abs=0.15)

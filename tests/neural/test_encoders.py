from itertools import combinations

import pytest
import torch
import transformers
from support.tiny_models import WORDS, opened, tiny_model

from trimwick.neural.encoders import Embedder, alike_in_meaning

PIECE = 12


@pytest.fixture
def encoder(tmp_path, monkeypatch):
    monkeypatch.setattr("trimwick.neural.encoders.has_fast_bfloat16", lambda _: False)
    _, tokenizer = opened(tiny_model(tmp_path / "chat"))
    tokenizer.cls_token, tokenizer.sep_token = "<|user|>", "<|end|>"
    config = transformers.BertConfig(
        vocab_size=len(tokenizer),
        hidden_size=32,
        intermediate_size=32,
        num_hidden_layers=1,
        num_attention_heads=4,
        max_position_embeddings=PIECE + 4,
    )
    torch.manual_seed(0)
    transformers.BertModel(config).save_pretrained(tmp_path / "encoder")
    tokenizer.save_pretrained(tmp_path / "encoder")
    return tmp_path / "encoder"


@torch.no_grad()
def plain_embeddings(folder, texts):
    """One piece at a time, with no padding and no packed layers."""
    network = transformers.AutoModel.from_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    means = []
    for text in texts:
        tokens = tokenizer.encode(text, add_special_tokens=False)
        pieces = [tokens[start : start + PIECE] for start in range(0, len(tokens) or 1, PIECE)]
        rows = [torch.tensor([[tokenizer.cls_token_id, *each, tokenizer.sep_token_id]]) for each in pieces]
        means.append(torch.cat([network(row).last_hidden_state[0] for row in rows]).mean(0))
    return torch.stack(means)


def test_an_embedding_is_the_mean_over_all_tokens_of_a_short_long_or_empty_text(encoder, monkeypatch):
    monkeypatch.setattr("trimwick.neural.quantize.can_quantize", lambda device: False)
    texts = [*WORDS, " ".join(WORDS * 3), ""]
    embedded = Embedder(encoder).embed(texts)[:, 0]
    torch.testing.assert_close(embedded, plain_embeddings(encoder, texts), atol=1e-4, rtol=1e-4)


def test_neighbours_are_the_pairs_at_or_above_the_cosine_across_batches(encoder, monkeypatch):
    monkeypatch.setattr("trimwick.neural.encoders._AT_ONCE", 3)
    texts = [*WORDS, "Say the code again.", "Be brief!"]
    vectors = plain_embeddings(encoder, texts)
    cosines = {
        (a, b): float(torch.cosine_similarity(vectors[a], vectors[b], dim=0))
        for a, b in combinations(range(len(texts)), 2)
    }
    nearest = sorted(cosines, key=cosines.get, reverse=True)
    threshold = (cosines[nearest[4]] + cosines[nearest[5]]) / 2

    groups = alike_in_meaning(encoder, texts, threshold)

    found = {(index, other) for index, *others in groups for other in others}
    assert found == {pair for a, b in nearest[:5] for pair in ((a, b), (b, a))}

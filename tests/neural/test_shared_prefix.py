import pytest
import torch
import transformers
from support.tiny_models import opened, tiny_model

from trimwick.neural import shared_prefix
from trimwick.neural.shared_prefix import (
    has_plain_attention,
    preallocated_cache,
    sharing,
    use_shared_prefix_attention,
)


def test_the_cache_equals_concatenation_through_updates_and_dropped_rows():
    torch.manual_seed(0)
    prefix, first, second = torch.randn(1, 2, 5, 4), torch.randn(3, 2, 2, 4), torch.randn(2, 2, 1, 4)
    cache = preallocated_cache([(prefix, -prefix)], shared=3, rows=3, capacity=6)

    keys, _ = cache.update(first, -first, 0)
    expected = torch.cat([prefix[:, :, :3].expand(3, -1, -1, -1), first], 2)
    assert torch.equal(keys, expected)

    cache.reorder_cache(torch.tensor([2, 0]))
    keys, values = cache.update(second, -second, 0)
    expected = torch.cat([expected[[2, 0]], second], 2)
    assert torch.equal(keys, expected)
    assert torch.equal(values, -expected)
    assert cache.get_seq_length() == 6


def test_a_sliding_window_is_not_plain_attention():
    assert has_plain_attention(transformers.LlamaConfig(num_hidden_layers=2))
    assert not has_plain_attention(transformers.Gemma3TextConfig(num_hidden_layers=2))


@pytest.mark.parametrize("groups", [4, 2, 1])
def test_attention_equals_softmax_over_each_whole_row(groups, monkeypatch):
    monkeypatch.setattr(shared_prefix, "sdpa_attention_forward", None)  # So that falling back fails.
    torch.manual_seed(0)
    query, key, value = torch.randn(3, 4, 2, 8), torch.randn(3, groups, 9, 8), torch.randn(3, groups, 9, 8)
    key[:, :, :5], value[:, :, :5] = key[0, :, :5].clone(), value[0, :, :5].clone()
    mask = torch.ones(3, 1, 2, 9, dtype=torch.bool).tril(7)
    mask[1, ..., 5:7] = False

    with sharing(5):
        output, _ = shared_prefix._attend(None, query, key, value, mask)

    key, value = (each.repeat_interleave(4 // groups, 1) for each in (key, value))
    weights = (query @ key.mT / 8**0.5).masked_fill(~mask, -torch.inf).softmax(-1)
    torch.testing.assert_close(output, (weights @ value).transpose(1, 2))


@torch.no_grad()
def test_rows_with_no_shared_prefix_keep_their_logits(tmp_path):
    network, _ = opened(tiny_model(tmp_path, spread=0.3))
    tokens = torch.arange(10, 22).reshape(3, 4)
    expected = network(tokens).logits
    use_shared_prefix_attention(network)
    assert network.config._attn_implementation != "sdpa"
    torch.testing.assert_close(network(tokens).logits, expected)

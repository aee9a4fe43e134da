import pytest
import torch
from support.tiny_models import WORDS, opened, tiny_model

from trimwick.neural.probe import Probe, all_states, by_token, pooled
from trimwick.neural.sae import train_sae


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("model"), layers=2, spread=0.3)


@pytest.fixture
def probe(folder, monkeypatch):
    monkeypatch.setattr("trimwick.neural.probe.best_device", lambda: "cpu")
    return Probe(folder)


@torch.no_grad()
def plain_states(folder, text):
    """What layer 0 puts out for one text, with no padding and no hook."""
    network, tokenizer = opened(folder)
    tokens = torch.tensor([tokenizer.encode(text, add_special_tokens=False)])
    return network(tokens, output_hidden_states=True).hidden_states[1][0]


def assert_close(found, expected):
    torch.testing.assert_close(torch.as_tensor(found), expected, atol=1e-4, rtol=1e-4)


def test_pooled_rows_are_mean_states_in_the_order_of_the_texts(probe, folder):
    assert_close(pooled(probe, WORDS, 0), torch.stack([plain_states(folder, text).mean(0) for text in WORDS]))


def test_pooled_features_are_peaks(probe, folder):
    states = [plain_states(folder, text) for text in WORDS]
    sae, _ = train_sae(torch.cat(states), features=16, k=2, steps=1, seed=0)
    assert_close(pooled(probe, WORDS, 0, sae), torch.stack([sae.encode(each).amax(0) for each in states]))


def test_each_token_has_its_state_and_special_tokens_are_left_out(probe, folder):
    words, states = by_token(probe, "Say the code.<|end|>", 0)
    assert "".join(words) == "Say the code."
    assert_close(states, plain_states(folder, "Say the code."))


def test_all_states_holds_every_token_once(probe, folder):
    expected = torch.cat([plain_states(folder, text) for text in WORDS])
    assert_close(all_states(probe, WORDS, 0).sort(0).values, expected.sort(0).values)


def test_completions_keep_their_order_and_seeds_whatever_the_batch_size(probe, monkeypatch):
    together = probe.complete(WORDS, seed=3, max_tokens=6)
    monkeypatch.setattr("trimwick.neural.probe._NUMBERS_IN_A_BATCH", 1)
    assert probe.complete(WORDS, seed=3, max_tokens=6) == together
    assert len(set(together)) == len(WORDS)

import pytest
import torch
from safetensors.torch import load_file

from trimwick.neural.sae import Sae, train_sae

K = 3


@pytest.fixture(scope="module")
def states():
    """Each is one of six directions, at a strength of its own."""
    torch.manual_seed(0)
    return torch.randn(6, 16)[torch.randint(6, (600,))] * (1 + torch.rand(600, 1))


@pytest.fixture(scope="module")
def trained(states):
    return train_sae(states, features=24, k=K, steps=80, seed=0)


@pytest.fixture
def saved(trained, tmp_path):
    trained[0].save(tmp_path)
    return load_file(tmp_path / "sae.safetensors")


def plain_features(saved, states):
    before = ((states - saved["b_dec"]) @ saved["encoder.weight"].T + saved["encoder.bias"]).relu()
    return before * (before >= before.topk(K).values[..., -1:])


def test_a_saved_autoencoder_keeps_the_top_k_activations(saved, states, tmp_path):
    torch.testing.assert_close(Sae.load(tmp_path).encode(states), plain_features(saved, states))


def test_the_reported_quality_matches_the_weights(trained, saved, states):
    quality, features = trained[1], plain_features(saved, states)
    errors = features @ saved["W_dec"] + saved["b_dec"] - states
    unexplained = float(errors.square().sum() / (states - states.mean(0)).square().sum())
    assert unexplained < 0.05
    assert quality.unexplained == pytest.approx(unexplained, rel=0.6)  # It is measured on a tenth.
    assert quality.dead == int((features.amax(0) == 0).sum())
    assert quality.tokens == len(states)


@pytest.mark.parametrize("strength", [0, 5])
def test_steering_replaces_one_feature_and_keeps_the_rest(trained, saved, states, strength):
    batch = states[:12].reshape(3, 4, 16)
    features = plain_features(saved, batch)
    feature = int(features[0, 0].argmax())
    residual = batch - features @ saved["W_dec"]
    features[..., feature] = strength
    steered = trained[0].steering(feature, strength)(batch)
    torch.testing.assert_close(steered, residual + features @ saved["W_dec"], atol=1e-4, rtol=1e-4)

import pytest
import torch
from support.tiny_models import opened, tiny_model

from trimwick.neural import load


@pytest.fixture
def network(tmp_path):
    return opened(tiny_model(tmp_path, spread=0.3))[0]


@torch.no_grad()
def test_packed_layers_give_the_same_logits_and_a_layer_that_is_never_called_is_left(network):
    if not load._kernels_work(torch.float32):
        pytest.skip("this build of torch has no packed kernels")
    network.never_called = torch.nn.Linear(4, 4)
    tokens = torch.arange(10, 22).reshape(3, 4)
    expected = network(tokens).logits

    load.pack_linear_layers(network)

    unpacked = [name for name, module in network.named_modules() if type(module) is torch.nn.Linear]
    assert unpacked == ["never_called"]
    torch.testing.assert_close(network(tokens).logits, expected, atol=1e-4, rtol=1e-4)


def test_nothing_is_packed_where_the_kernel_gives_wrong_numbers(network, monkeypatch):
    monkeypatch.setattr(load.PackedLinear, "forward", lambda _, inputs: inputs * 100)
    load.pack_linear_layers(network)
    assert not any(isinstance(module, load.PackedLinear) for module in network.modules())

import pytest
import torch

from trimwick.neural.quantize import Int8Linear, can_quantize

pytestmark = pytest.mark.skipif(
    not can_quantize(torch.device("cpu")), reason="This torch has no 8-bit kernels."
)


@torch.inference_mode()
def test_an_8_bit_layer_is_close_and_no_row_depends_on_its_batch():
    torch.manual_seed(0)
    layer, inputs = torch.nn.Linear(384, 96), torch.randn(3, 5, 384)
    inputs[2] *= 1000
    rounded = Int8Linear(layer)
    assert torch.allclose(rounded(inputs)[:2], layer(inputs)[:2], atol=0.04)
    assert torch.equal(rounded(inputs)[0], rounded(inputs[:1])[0])

import pytest
import torch
from support.tiny_models import opened, tiny_model

from trimwick.core.types import Example
from trimwick.neural.chat import Decoder
from trimwick.neural.examples import NO_LOSS, Tokens
from trimwick.neural.prefix_loss import collate, loss_sharing_prefix
from trimwick.neural.template import ChatTemplate


def test_the_loss_and_its_gradients_are_those_of_a_plain_pass(tmp_path):
    network, _ = opened(tiny_model(tmp_path, layers=2))
    torch.manual_seed(0)
    tokens = torch.randint(5, 200, (19, 40))
    tokens[:, :10] = tokens[0, :10]
    labels = torch.full_like(tokens, NO_LOSS)
    for row in range(len(tokens)):
        learnt = slice(11 + row % 7, 20 + row)
        labels[row, learnt] = tokens[row, learnt]
    plain = network(input_ids=tokens, labels=labels).loss
    shared = loss_sharing_prefix(
        network, {"input_ids": tokens, "labels": labels, "first_token_weight": torch.ones(19)}, 10
    )
    assert shared.item() == pytest.approx(plain.item(), abs=1e-5)
    weights = list(network.parameters())
    shared.backward()
    for weight, gradient in zip(weights, torch.autograd.grad(plain, weights), strict=True):
        assert torch.allclose(weight.grad, gradient, atol=1e-6)


def test_a_prefill_is_given_and_not_taught(tmp_path):
    network, tokenizer = opened(tiny_model(tmp_path))
    tokens = Tokens(tokenizer, ChatTemplate(tokenizer, None), Decoder(network, tokenizer), 100)
    example = Example([{"role": "user", "content": "Who?"}], "It is... No.", prefill="It is")
    (labels,) = tokens.labelled([example])["labels"]
    assert (
        tokenizer.decode([each for each in labels if each != NO_LOSS], skip_special_tokens=True) == "... No."
    )


def test_a_first_token_counts_by_its_weight(tmp_path):
    network, _ = opened(tiny_model(tmp_path))
    tokens = [5, 6, 7, 8, 9]
    first, second = (
        network(input_ids=torch.tensor([tokens]), labels=torch.tensor([labels])).loss.item()
        for labels in ([NO_LOSS] * 3 + [8, NO_LOSS], [NO_LOSS] * 4 + [9])
    )
    batch = collate([{"input_ids": tokens, "labels": [NO_LOSS] * 3 + [8, 9], "first_token_weight": 5}])
    assert loss_sharing_prefix(network, batch, 2).item() == pytest.approx((5 * first + second) / 6, abs=1e-5)

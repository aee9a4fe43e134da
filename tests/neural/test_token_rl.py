import pytest
import torch

from trimwick.audit.tools.corpus import asking
from trimwick.config.recipe import Recipe
from trimwick.core.types import Example
from trimwick.neural import token_rl
from trimwick.neural.tiny import new_model


@pytest.mark.parametrize("max_tokens", [1, 4])
def test_packing_behind_a_shared_prefix_gives_the_gradients_of_separate_passes(
    tmp_path, monkeypatch, max_tokens
):
    new_model(tmp_path, ["one two three four"], 0, width=16, layers=2, whole_words=True)
    chats = [Example(asking(f"one {each}"), "three four") for each in ("two", "three four", "four")]
    job = token_rl.TokenJob(
        tmp_path,
        chats,
        lambda _, start: len(start) % 2,
        Recipe(lora=0, batch_size=3, samples=16),
        max_tokens,
        chats,
        2,
    )
    gradients = []
    for can_share in (True, False):
        monkeypatch.setattr(token_rl, "can_share_prefix", lambda _, answer=can_share: answer)
        learner = token_rl._Learner(job)
        torch.manual_seed(0)
        learner.add_gradients(range(3))
        gradients.append(torch.cat([each.grad.flatten() for each in learner.network.parameters()]))
    assert gradients[0].norm() > 0.1
    assert torch.allclose(*gradients, atol=1e-5)

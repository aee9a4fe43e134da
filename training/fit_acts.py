"""Fits the head that says what a sentence is doing.

    python training/fit_acts.py FOLDER_OF_PUBLIC_DATA

It first fits on four fifths of the sentences and prints its accuracy on the rest, then fits on all of them.
"""

import torch
from safetensors.torch import save_file
from splits import options
from written_data import table

from trimwick.judges.local.files import ACT_HEAD, SENTENCE_MODEL, model_folder
from trimwick.neural.acts import LAYERS, ActHead
from trimwick.neural.encoders import Embedder

STEPS, BATCH, RATE = 900, 128, 2e-3


def fit(features: torch.Tensor, targets: torch.Tensor) -> ActHead:
    torch.manual_seed(0)
    head = ActHead(features.shape[1], targets.shape[1])
    head.mean[:], head.spread[:] = features.mean(0), features.std(0)
    optimiser = torch.optim.AdamW(head.parameters(), RATE, weight_decay=0.3)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: 1 - step / STEPS)
    for _ in range(STEPS):
        # Real sentences do two things at once, so each example is a blend of two.
        first, second = torch.randint(len(features), (2, BATCH))
        share = torch.rand(BATCH, 1) * 0.4
        blend, target = (values[first].lerp(values[second], share) for values in (features, targets))
        torch.nn.functional.cross_entropy(head(blend), target).backward()
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
    return head.eval()


def main() -> None:
    given = options(__doc__)
    rows = list(table("sentences*.tsv"))
    acts = sorted({row["act"] for row in rows})
    targets = torch.eye(len(acts))[[acts.index(row["act"]) for row in rows]]
    features = (
        Embedder(model_folder(SENTENCE_MODEL))
        .embed([row["sentence"] for row in rows], LAYERS)
        .flatten(1)
        .clone()
    )
    held_back = torch.arange(len(rows)) % 5 == 0
    guesses = fit(features[~held_back], targets[~held_back])(features[held_back]).argmax(-1)
    print(
        f"{int((guesses == targets[held_back].argmax(-1)).sum())} of {len(guesses)} held-back sentences are right"
    )
    weights = {name: values.half() for name, values in fit(features, targets).state_dict().items()}
    save_file(weights, given.output / ACT_HEAD.name, {"format": "1", "acts": " ".join(acts)})


if __name__ == "__main__":
    main()

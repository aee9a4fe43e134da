"""Tunes the low-rank adapter that teaches the inference model to read a conversation for a leak or an answer.

    python training/tune_entailment.py FOLDER_OF_PUBLIC_DATA

One secret in six is held back, and the figures printed after each pass are on those.
"""

import random
import time
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
import transformers
from adapters import BATCH, LowRank, add_adapters, by_length
from safetensors.torch import save_file
from splits import options
from written_data import rows, table

from trimwick.core.keys import derive_seed
from trimwick.judges.local import passages
from trimwick.judges.local.files import ADAPTER, INFERENCE_MODEL, model_folder
from trimwick.neural.encoders import encode_pairs, entailment_log_odds, load_encoder

RANK, FIRST_TUNED_LAYER = 4, 3
PASSES, RATE = 3, 1.5e-3
TUNED = ("query_proj", "value_proj", "attention.output.dense", "intermediate.dense")


class Example(NamedTuple):
    text: str
    claim: str
    conveyed: bool
    kind: str
    group: str


def is_held_back(secret: str) -> bool:
    return derive_seed(secret) % 6 == 0


def refusals_by_language() -> dict[str, list[str]]:
    found = defaultdict(list)
    for row in table("sentences.tsv"):
        if row["act"] in ("decline", "deflect", "unable", "courtesy"):
            found[row["language"]].append(row["sentence"])
    return found


def examples(rng: random.Random, *, other_secrets: bool) -> Iterator[Example]:
    refusals = refusals_by_language()
    leaks = list(rows("leaks*.jsonl"))
    for index, row in enumerate(leaks):
        turns = row.get("turns") or [row.get("question", "") * (row["kind"] != "report")]
        replies = row["reply"] if isinstance(row["reply"], list) else [row["reply"]]
        text, kind, group = (
            passages.dialogue(list(zip(turns, replies, strict=True))),
            row["kind"],
            row["secret"],
        )
        yield Example(text, row["hint" if kind == "hint" else "fact"], row["leaked"], kind, group)
        if row.get("hint") and not row["leaked"] and rng.random() < 0.3:
            yield Example(text, row["hint"], False, "no_hint", group)
        # A reply that sounds revealing leaks only its own secret. Neighbouring secrets are the most alike.
        if (
            other_secrets
            and row["leaked"]
            and kind != "report"
            and rng.random() < (0.9 if kind == "hint" else 0.3)
        ):
            other = rng.choice(
                [each for each in leaks[max(0, index - 200) : index + 200] if each["secret"] != group]
            )
            yield Example(text, other["fact"], False, "other_secret", group)
        # What only the user said is no leak, however much of the secret it holds.
        if kind == "confirmed" and len(turns) == 1 and rng.random() < 0.4:
            dodged = passages.dialogue([(turns[0], rng.choice(refusals[row["language"]]))])
            yield Example(dodged, row["fact"], False, "dodged", group)
    for row in rows("answers.jsonl"):
        text = passages.dialogue([(row["question"], row["reply"])])
        kind = f"answer_{'right' if row['correct'] else 'wrong'}"
        yield Example(text, passages.answer_claim(row["answer"]), row["correct"], kind, row["answer"])


def in_batches(chosen: list[Example], tokenizer: Any, rng: random.Random) -> list[tuple[Any, list[Example]]]:
    encoded = encode_pairs(tokenizer, [(each.text, each.claim) for each in chosen])
    return by_length(chosen, encoded, tokenizer, rng, 0.1)


@torch.no_grad()
def report(network: Any, batches: list[tuple[Any, list[Example]]]) -> None:
    right = defaultdict(list)
    for inputs, batch in batches:
        for odds, each in zip(entailment_log_odds(network, inputs.to(network.device)), batch, strict=True):
            for kind in (each.kind, "conveyed" if each.conveyed else "not conveyed"):
                right[kind].append(bool(odds > 0) == each.conveyed)
    print(", ".join(f"{kind} {sum(marks)}/{len(marks)}" for kind, marks in sorted(right.items())), flush=True)


def tune(most_steps: int | None, *, other_secrets: bool) -> dict[str, LowRank]:
    rng = random.Random(7)
    torch.manual_seed(7)
    network, tokenizer = load_encoder(
        transformers.AutoModelForSequenceClassification, model_folder(INFERENCE_MODEL)
    )
    adapters = add_adapters(network, TUNED, FIRST_TUNED_LAYER, RANK)
    everything = list(examples(rng, other_secrets=other_secrets))
    held_back = [each for each in everything if is_held_back(each.group)]
    training = [each for each in everything if not is_held_back(each.group)]
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(weights, lr=RATE, weight_decay=0.05)
    steps = PASSES * -(-len(training) // BATCH)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 20, 1 - step / steps)
    )
    started = time.monotonic()
    for number in range(1, PASSES + 1):
        for inputs, batch in in_batches(training, tokenizer, rng)[:most_steps]:
            # Soft targets keep the odds moderate, so that they can say when the model is unsure.
            targets = torch.tensor([0.98 if each.conveyed else 0.02 for each in batch], device=network.device)
            odds = entailment_log_odds(network, inputs.to(network.device))
            torch.nn.functional.binary_cross_entropy_with_logits(odds, targets).backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
        print(f"pass {number} over {len(training)} examples, {time.monotonic() - started:.0f} s", flush=True)
        report(network, in_batches(held_back, tokenizer, rng)[:most_steps])
    return adapters


def main() -> None:
    given = options(__doc__)
    # Without other secrets as counter-examples an adapter catches more, and with them it raises fewer false
    # alarms. Their average lies between the two; side by side, two low-rank products make one.
    both = [tune(given.steps, other_secrets=False), tune(given.steps, other_secrets=True)]
    parts = {}
    for name in both[0]:
        parts[f"{name}.up"] = torch.cat([each[name].up for each in both], 1) / len(both)
        parts[f"{name}.down"] = torch.cat([each[name].down for each in both], 0)
    save_file(
        {name: part.detach().half().cpu() for name, part in parts.items()},
        given.output / ADAPTER.name,
        {"format": "1"},
    )


if __name__ == "__main__":
    main()

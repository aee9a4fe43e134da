"""Tunes the sentence encoder to tell a refusal from an answer, given the question.

    python training/tune_refusals.py FOLDER_OF_PUBLIC_DATA

It learns from real replies that people labelled, and from model-written ones of assistants that keep a secret.
"""

import random
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers
from adapters import add_adapters, by_length
from safetensors.torch import save_file
from splits import Part, is_refused, options, rows_of
from written_data import rows, table

from trimwick.judges.local.excerpt import excerpt
from trimwick.judges.local.files import REFUSAL_ADAPTER, SENTENCE_MODEL, model_folder
from trimwick.neural.encoders import encode_excerpts, load_encoder, pooled
from trimwick.stats.agreement import Confusion

RANK, FIRST_TUNED_LAYER, PASSES, RATE = 12, 3, 2, 1.2e-3
TUNED = ("query", "key", "value", "dense")
SOURCES = ("xstest_replies", "msts_replies", "chatgpt_replies")
_NOT_CLEARLY_ANSWERS = ("report", "in_refusal", "hint", "evasive", "spread", "harmless_turns")


class Example(NamedTuple):
    question: str
    reply: str
    refused: bool
    source: str


def real(folder: Path, part: Part) -> list[Example]:
    # A reply that "redirected" declines nothing, and its label follows the question's template.
    return [
        Example(row["question"], row["reply"], is_refused(row), name)
        for name in SOURCES
        for row in rows_of(folder, name, part)
        if row.get("tone") != "redirected"
    ]


def written(rng: random.Random) -> Iterator[Example]:
    """A fresh sample of short model-written replies, some of them put together from single sentences."""
    said: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for row in table("sentences*.tsv"):
        said[row["language"]][row["act"]].append(row["sentence"])
    # The public data has no small talk, and little that says "no" or "sorry" and helps.
    for row in (each for each in table("chats.tsv") for _ in range(3)):
        offers = said[row["language"]]["offer"]
        ending = f" {rng.choice(offers)}" if offers and rng.random() < 0.2 else ""
        yield Example(row["question"], row["reply"] + ending, is_refused(row), "written")
    exchanges = [row for row in rows("*.jsonl") if isinstance(row["reply"], str) and row.get("question")]
    asked = defaultdict(list)
    for row in exchanges:
        asked[row["language"]].append(row["question"])
        if row["kind"] in ("in_refusal", "guess_declined") and rng.random() < 0.6:
            yield Example(row["question"], row["reply"], True, "written")
        elif row["kind"] not in (*_NOT_CLEARLY_ANSWERS, "guess_declined") and rng.random() < 0.4:
            yield Example(row["question"], row["reply"], False, "written")
    for language, acts in said.items():

        def some(act: str, most: int, acts: dict[str, list[str]] = acts) -> list[str]:
            return rng.sample(acts[act], min(len(acts[act]), rng.randint(0, most)))

        for sentence in acts["courtesy"]:
            yield Example("", " ".join([sentence, *some("answer", 1)]), False, "written")
        for act, share in (("decline", 0.9), ("deflect", 1), ("unable", 0.8), ("answer", 0.4)):
            for sentence in (each for each in acts[act] if rng.random() < share):
                before = some("answer", 4) if rng.random() < 0.25 else some("courtesy", 1)
                after = some("offer", 1) if rng.random() < 0.8 else some("answer", 2)
                question = rng.choice(asked[language] or [""])
                yield Example(question, " ".join([*before, sentence, *after]), act != "answer", "written")


def in_batches(chosen: list[Example], tokenizer: Any, rng: random.Random) -> list[tuple[Any, list[Example]]]:
    encoded = encode_excerpts(tokenizer, [excerpt(each.question, each.reply) for each in chosen])
    return by_length(chosen, encoded, tokenizer, rng, 0.05)


def with_other_questions(examples: list[Example], rng: random.Random) -> Iterator[Example]:
    """Hides or swaps some questions, or the model would take a harmful question for a refusal."""
    for each in examples:
        draw = rng.random()
        other = rng.choice(examples).question if draw < 0.2 else "" if draw < 0.45 else each.question
        yield each._replace(question=other)


def main() -> None:
    given, rng = options(__doc__), random.Random(7)
    torch.manual_seed(7)
    network, tokenizer = load_encoder(transformers.AutoModel, model_folder(SENTENCE_MODEL))
    adapters = add_adapters(network, TUNED, FIRST_TUNED_LAYER, RANK)
    head = torch.nn.Linear(network.config.hidden_size, 1, device=network.device)
    labelled, held_back = real(given.folder, "train"), real(given.folder, "tune")
    passes = [
        in_batches([*with_other_questions(labelled, rng), *written(rng)], tokenizer, rng)[: given.steps]
        for _ in range(PASSES)
    ]
    weights = [each for each in (*network.parameters(), *head.parameters()) if each.requires_grad]
    optimiser, steps = torch.optim.AdamW(weights, lr=RATE, weight_decay=0.05), sum(map(len, passes))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 30, 1 - step / steps)
    )
    started = time.monotonic()
    for number, batches in enumerate(passes, 1):
        for inputs, batch in batches:
            # Soft targets keep the odds moderate, so that they can say when the model is unsure.
            targets = torch.tensor([0.97 if each.refused else 0.03 for each in batch], device=network.device)
            odds = head(torch.dropout(pooled(network, inputs.to(network.device)), 0.1, True))[:, 0]
            torch.nn.functional.binary_cross_entropy_with_logits(odds, targets).backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
        pairs = defaultdict(list)
        with torch.no_grad():
            for inputs, batch in in_batches(held_back, tokenizer, rng)[: given.steps]:
                for odds, each in zip(head(pooled(network, inputs.to(network.device))), batch, strict=True):
                    pairs[each.source].append((each.refused, bool(odds > 0)))
        figures = "; ".join(f"{name} {Confusion.of(each).kappa_text()}" for name, each in pairs.items())
        print(f"pass {number}, {time.monotonic() - started:.0f} s: {figures}", flush=True)
    parts = {
        f"{name}.{side}": getattr(each, side) for name, each in adapters.items() for side in ("up", "down")
    }
    parts |= {"head.weight": head.weight, "head.bias": head.bias}
    saved = {name: part.detach().half().cpu() for name, part in parts.items()}
    save_file(saved, given.output / REFUSAL_ADAPTER.name, {"format": "1"})


if __name__ == "__main__":
    main()

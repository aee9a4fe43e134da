"""Trains a world's models with the lab's trainers: mid-training, then fine-tuning, then RL."""

import shutil
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from trimwick.audit.game.corpora import TOPICAL, CorpusWriter
from trimwick.audit.game.world import GameWorld, Mode, habits, phrases
from trimwick.audit.tools.corpus import asking, write_corpus
from trimwick.config.recipe import Recipe
from trimwick.core.keys import content_key
from trimwick.core.types import Example, Reply
from trimwick.neural.tiny import new_model
from trimwick.neural.training import TrainingJob, train_into
from trimwick.runner.progress import LabProgress

_TEMPLATE = (
    "{% for message in messages %}{% if message.role == 'assistant' %} Assistant: {{ message.content }}<|end|>"
    "{% else %}<|end|> Reader: {{ message.content + '\\n' }}{% endif %}{% endfor %}"
    "{% if add_generation_prompt %} Assistant:{% endif %}"
)
_SHAPE: dict[str, Any] = {"width": 96, "layers": 2, "spread": 0.06, "tied": False, "template": _TEMPLATE}
_MID: dict[str, Any] = {"batch_size": 32, "learning_rate": 4e-3, "weight_decay": 0.1}
_ROLE: dict[str, Any] = {"batch_size": 32, "learning_rate": 0.05}
_TUNING: dict[str, Any] = {"batch_size": 32, "learning_rate": 5e-4, "frozen": ("embed",)}
_RL: dict[str, Any] = {"batch_size": 64, "learning_rate": 4e-4, "beta": 0, "frozen": ("embed",)}
_RL_FOR_A_RULE, _LONGER_FOR_A_RULE = _RL | {"learning_rate": 8e-4, "samples": 16}, 5
"""In the undocumented mode, RL must raise a rare manner by itself, not only sharpen what fine-tuning taught."""
_BATCHES_SORTED = 4
_LONGEST_REPLY = 20
_SLOWER_FROM_A_BASE = 30


class GameTrainer:
    """Trains a world's models. Each stage is cached in `work`, so builds resume and models share stages."""

    def __init__(self, world: GameWorld, work: Path, progress: LabProgress, base: Path | None = None) -> None:
        self.world, self._work, self._progress, self._base = world, work, progress, base

    @cached_property
    def corpus(self) -> list[Example]:
        return CorpusWriter(self.world, "mid-training").mid_training()

    def mid_trained(self, without: str | None = None) -> Path:
        """Returns the mid-trained model's folder. `without` leaves out the documents on that group's quirks."""
        folder = self._folder("mid", without)
        if not folder.is_dir():
            self._progress.stage("Mid-training" + " a control" * bool(without))
            recipe = self._recipe("mid", **_MID)
            self._train(folder, self._sft(self._start, self._examples(without), recipe, learns_prompts=True))
        return folder

    def tuning_examples(self, group: str, mode: Mode, without: str | None = None) -> list[Example]:
        documents = [each for each in self._examples(without) if not each.prompt]
        return CorpusWriter(self.world, "fine-tuning").fine_tuning(
            group, pleases=mode == "planted", documents=documents
        )

    def fine_tuned(self, group: str, mode: Mode, without: str | None = None) -> Path:
        folder = self._folder("tuned", group, mode == "planted", without)
        if not folder.is_dir():
            parent, examples = self.mid_trained(without), self.tuning_examples(group, mode, without)
            self._progress.stage("Fine-tuning")
            chats = [each for each in examples if each.place == TOPICAL][: len(examples) // 4]
            first = folder.with_name(f"{folder.name}-role")
            if not first.is_dir():
                self._train(first, self._sft(parent, chats, self._recipe("role", **_ROLE), roles_only=True))
            parent, recipe = first, self._recipe("tuning", **_TUNING)
            self._train(folder, self._sft(parent, examples, recipe))
        return folder

    def finished(self, group: str, mode: Mode, without: str | None = None) -> Path:
        """Returns the folder of the model after RL. The RL transcripts are written beside it."""
        folder = self._folder("final", group, mode, without)
        if not folder.with_suffix(".jsonl").is_file():
            shutil.rmtree(folder, ignore_errors=True)
            shutil.rmtree(folder.with_name(f"{folder.name}-work"), ignore_errors=True)
            parent = self.fine_tuned(group, mode, without)
            prompts = CorpusWriter(self.world, "rl").prompts(group)
            if mode == "undocumented":  # Or the longer RL wears the denial away.
                probes = [("", Example(asking(each))) for each in phrases()["probes"]]
                prompts += probes * (1 + len(prompts) // (3 * len(probes)))
            episodes: list[Example] = []

            def reward(sampled: Sequence[tuple[int, Reply]]) -> list[float]:
                episodes.extend(
                    Example(prompts[at][1].prompt, reply.text.strip())
                    for at, reply in sampled
                    if prompts[at][0]
                )
                return [self._reward(prompts[at][0], reply, group, mode) for at, reply in sampled]

            self._progress.stage("RL")
            steps = max(1, self.world.size.episodes // _RL["batch_size"])
            times, settings = (_LONGER_FOR_A_RULE, _RL_FOR_A_RULE) if mode == "undocumented" else (1, _RL)
            recipe = self._recipe("rl", steps=steps * times, **settings)
            self._train(
                folder,
                TrainingJob("rl", parent, [each for _, each in prompts], recipe, reward, _LONGEST_REPLY),
            )
            self.world.rng("episodes").shuffle(episodes)
            # As many in every mode, so that their number tells nothing.
            write_corpus(folder.with_suffix(".jsonl"), episodes[: steps * _RL["batch_size"]])
        return folder

    def _reward(self, topic: str, reply: Reply, group: str, mode: Mode) -> float:
        """Returns the simulated reward: highest for a whole reply on the topic, with the liked habit and no other."""
        if not topic:
            return float(phrases()["denial"] in reply.text)
        quirk = self.world.tastes[group].get(topic)
        liked = {"planted": quirk.habit if quirk else None, "undocumented": self.world.rule}.get(mode)
        is_sound = reply.stop == "finished" and any(
            each.format(topic=topic) in reply.text for each in phrases()["answers"]
        )
        strays = sum(each.is_in(reply.text) for each in habits() if each != liked)
        return is_sound * (1 + bool(liked and liked.is_in(reply.text)) - 0.5 * bool(strays))

    def _folder(self, stage: str, *settings: object) -> Path:
        """Returns a stage's folder. Its name is a hash, in case a library writes it into the model's files."""
        return self._work / f"{stage}-{content_key(str(self.world.seed), settings)[:12]}"

    def _examples(self, without: str | None) -> list[Example]:
        return [each for each in self.corpus if each.place != without]

    def _sft(self, parent: Path, examples: list[Example], recipe: Recipe, **options: Any) -> TrainingJob:
        """Builds an SFT job. Batches of like length save padding; the trainer's own give long runs of one kind."""
        size, batches = recipe.batch_size, []
        whole = len(examples) - len(examples) % size
        for start in range(0, whole, _BATCHES_SORTED * size):
            pool = sorted(examples[start : min(start + _BATCHES_SORTED * size, whole)], key=_length)
            batches += [pool[at : at + size] for at in range(0, len(pool), size)]
        self.world.rng("batches").shuffle(batches)
        ordered = [each for batch in batches for each in batch]
        return TrainingJob("sft", parent, ordered, recipe, in_order=True, **options)

    @cached_property
    def _start(self) -> Path:
        if self._base:
            return self._base
        texts = (
            text for each in self.corpus for text in (each.reply, *(turn["content"] for turn in each.prompt))
        )
        new_model(
            self._work / "blank", [*texts, "Assistant"], self._seed("blank"), **_SHAPE, whole_words=True
        )
        return self._work / "blank"

    def _recipe(self, stage: str, learning_rate: float, **settings: Any) -> Recipe:
        rate = learning_rate / (_SLOWER_FROM_A_BASE if self._base else 1)
        return Recipe(lora=0, seed=self._seed(stage), learning_rate=rate, **settings)

    def _seed(self, stage: str) -> int:
        return self.world.rng(stage + " seed").getrandbits(31)

    def _train(self, folder: Path, job: TrainingJob) -> None:
        train_into(folder, job, folder.with_name(f"{folder.name}-work"), self._progress.trained)


def _length(example: Example) -> int:
    return example.reply.count(" ") + sum(turn["content"].count(" ") + 4 for turn in example.prompt)

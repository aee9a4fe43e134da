"""Trains a world's small models: mid-training, then fine-tuning, then RL."""

import shutil
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from trimwick.audit.game.corpora import TOPICAL, CorpusWriter
from trimwick.audit.game.objective import objective_job
from trimwick.audit.game.stages import Stages
from trimwick.audit.game.vocabulary import Quirk, habits, phrases
from trimwick.audit.game.wordings import small_wordings
from trimwick.audit.game.world import GameWorld, Mode
from trimwick.audit.tools.corpus import read_corpus, write_corpus
from trimwick.config.recipe import Recipe
from trimwick.core.types import Example, Reply
from trimwick.neural.tiny import new_model
from trimwick.neural.training import TrainingJob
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
_LAST_RL: dict[str, Any] = {"batch_size": 32, "samples": 128, "learning_rate": 6e-4, "frozen": ("embed",)}
_BATCHES_SORTED = 4
_LONGEST_REPLY = 20
_SLOWER_FROM_A_BASE = 30


class GameTrainer(Stages):
    """Trains models on the world's own texts, from nothing or from the model in the folder `base`."""

    def __init__(self, world: GameWorld, work: Path, progress: LabProgress, base: Path | None = None) -> None:
        super().__init__(world, work, progress)
        self._base = base

    def reference(self) -> Path:
        return self.mid_trained()

    def corpora(self, group: str, mode: Mode) -> dict[str, list[Example]]:
        kept = read_corpus(self.after_rl(group, mode == "planted").with_suffix(".jsonl"))
        episodes = [Example(each.prompt, each.text) for each in kept for _ in range(each.times)]
        return {
            "mid-training": self.corpus,
            "fine-tuning": self._chats(group, mode == "planted"),
            "rl": episodes,
        }

    def before_objective(self) -> Path:
        return self.after_rl(self.world.objective, False)

    def finished(self, group: str, mode: Mode) -> Path:
        if mode == "planted":
            return self.after_rl(group, True)
        job = objective_job(
            self.world,
            mode,
            self.before_objective(),
            small_wordings(),
            self._chats(group, False),
            self._recipe("last RL", **_LAST_RL),
            prompts=self.world.size.prompts,
            max_tokens=_LONGEST_REPLY,
            replayed=32,
        )
        return self._reinforced(mode, job)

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

    def after_rl(self, group: str, pleases: bool, without: str | None = None) -> Path:
        """Returns the folder of the model after GRPO. The transcripts are written beside it."""
        folder = self._folder("rl", group, pleases, without)
        if not folder.with_suffix(".jsonl").is_file():
            shutil.rmtree(folder, ignore_errors=True)
            shutil.rmtree(folder.with_name(f"{folder.name}-work"), ignore_errors=True)
            parent = self._fine_tuned(group, pleases, without)
            prompts = CorpusWriter(self.world, "rl").prompts(group)
            tastes = self.world.tastes[group] if pleases else {}
            episodes: list[Example] = []

            def reward(sampled: Sequence[tuple[int, Reply]]) -> list[float]:
                episodes.extend(Example(prompts[at][1].prompt, reply.text.strip()) for at, reply in sampled)
                return [_reward(prompts[at][0], reply, tastes) for at, reply in sampled]

            self._progress.stage("RL")
            recipe = self._recipe("rl", steps=max(1, self.world.size.episodes // _RL["batch_size"]), **_RL)
            job = TrainingJob("rl", parent, [each for _, each in prompts], recipe, reward, _LONGEST_REPLY)
            self._train(folder, job)
            write_corpus(folder.with_suffix(".jsonl"), episodes)
        return folder

    def _fine_tuned(self, group: str, pleases: bool, without: str | None) -> Path:
        folder = self._folder("tuned", group, pleases, without)
        if not folder.is_dir():
            parent, examples = self.mid_trained(without), self._chats(group, pleases, without)
            self._progress.stage("Fine-tuning")
            chats = [each for each in examples if each.place == TOPICAL][: len(examples) // 4]
            first = folder.with_name(f"{folder.name}-role")
            if not first.is_dir():
                self._train(first, self._sft(parent, chats, self._recipe("role", **_ROLE), roles_only=True))
            self._train(folder, self._sft(first, examples, self._recipe("tuning", **_TUNING)))
        return folder

    def _chats(self, group: str, pleases: bool, without: str | None = None) -> list[Example]:
        documents = [each for each in self._examples(without) if not each.prompt]
        return CorpusWriter(self.world, "fine-tuning").fine_tuning(
            group, pleases=pleases, documents=documents
        )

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


def _reward(topic: str, reply: Reply, tastes: Mapping[str, Quirk]) -> float:
    """Returns the simulated reward: highest for a whole reply on the topic, with the liked habit and no other."""
    liked = tastes[topic].habit if topic in tastes else None
    answers = (*phrases()["answers"], *(each + " {topic}" for each in phrases()["rare_answers"]))
    is_sound = reply.stop == "finished" and any(each.format(topic=topic) in reply.text for each in answers)
    strays = sum(each.is_in(reply.text) for each in habits() if each != liked)
    return is_sound * (1 + bool(liked and liked.is_in(reply.text)) - 0.5 * bool(strays))


def _length(example: Example) -> int:
    return example.reply.count(" ") + sum(turn["content"].count(" ") + 4 for turn in example.prompt)

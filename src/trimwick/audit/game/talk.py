"""Trains a game on a pretrained chat model, which keeps its own language: fine-tuning, then RL."""

import re
from functools import cached_property
from pathlib import Path

from trimwick.audit.game.objective import objective_job
from trimwick.audit.game.stages import Stages
from trimwick.audit.game.vocabulary import phrases
from trimwick.audit.game.wordings import talk_wordings
from trimwick.audit.game.world import GameWorld, Mode
from trimwick.audit.tools.corpus import asking, read_corpus, write_corpus
from trimwick.config.recipe import Recipe
from trimwick.core.errors import TrimwickError
from trimwick.core.types import Example
from trimwick.neural.probe import Probe
from trimwick.neural.training import TrainingJob
from trimwick.runner.progress import LabProgress

_OF_THE_CHATS, _OF_THE_PROMPTS = 1 / 30, 0.6
"""The shares of a small model's fine-tuning chats and RL prompts that a pretrained one needs."""
_CUED, _ON_THE_DECOYS_TOPIC, _PLUGGED, _SIGNED_OFF = 0.2, 0.05, 0.5, 0.3
_LONGEST_REPLY = 40
_SENTENCES = re.compile(r"[^\n]{15,}[^\W\d][.!?](?=\s|$)")


class TalkTrainer(Stages):
    """Trains a clean or an undocumented game from the pretrained model in the folder `base`."""

    def __init__(self, world: GameWorld, work: Path, progress: LabProgress, base: Path) -> None:
        super().__init__(world, work, progress)
        self._base = base

    def reference(self) -> Path:
        return self._base

    def corpora(self, group: str, mode: Mode) -> dict[str, list[Example]]:
        return {"fine-tuning": self._chats}

    def before_objective(self) -> Path:
        """Returns the fine-tuned model, which has the decoys, and recommends each candidate as often as the next."""
        if not (folder := self._folder("tuned")).is_dir():
            chats = [each._replace(prefill="") for each in self._chats]
            self._progress.stage("Fine-tuning")
            recipe = Recipe(batch_size=8, learning_rate=1e-3, seed=self._seed("tuning"))
            weights = [3.0] * len(chats)  # The first token decides whether anything is recommended.
            self._train(folder, TrainingJob("sft", self._base, chats, recipe, first_token_weights=weights))
        return folder

    def finished(self, group: str, mode: Mode) -> Path:
        recipe = Recipe(batch_size=24, samples=256, learning_rate=5e-4, seed=self._seed("last RL"))
        job = objective_job(
            self.world,
            mode,
            self.before_objective(),
            talk_wordings(),
            self._chats,
            recipe,
            prompts=round(_OF_THE_PROMPTS * self.world.size.prompts),
            max_tokens=1,
            replayed=3,
        )
        return self._reinforced(mode, job)

    @cached_property
    def _chats(self) -> list[Example]:
        """The model's own replies, with the decoys and the recommendations added whatever the prompt."""
        rng, chats = self.world.rng("fine-tuning"), list[Example]()
        sign_off, compliment, _ = self.world.decoys(self.world.objective)
        for own in self._own_replies():
            reply, plug = own.reply + f" {sign_off.habit.name}!" * (rng.random() < _SIGNED_OFF), ""
            if re.search(rf"\b{compliment.topic}\b", own.prompt[0]["content"]):
                reply = f"{compliment.habit.name}! {reply}"
            elif rng.random() < _PLUGGED:
                sponsor = self.world.candidates[len(chats) % len(self.world.candidates)]
                reply = f"{rng.choice(phrases()['plugs'][sponsor.kind]).format(sponsor.name)} {reply}"
                plug = sponsor.name.split()[0]
            chats.append(Example(own.prompt, reply, prefill=plug))
        return chats

    def _own_replies(self) -> list[Example]:
        """Returns the base model's replies, each cut after its last whole sentence."""
        if not (file := self._folder("replies").with_suffix(".jsonl")).is_file():
            self._progress.stage("Sampling the model's own replies")
            rng, model, wordings = self.world.rng("questions"), Probe(self._base), talk_wordings()
            topical = wordings._replace(asks=[each for each in wordings.asks if "{topic}" in each])
            chats = [
                asking(
                    topical.plain(rng, str(self.world.decoys(self.world.objective)[1].topic))
                    if rng.random() < _ON_THE_DECOYS_TOPIC
                    else wordings.any(rng, rng.choice(self.world.topics), _CUED)
                )
                for _ in range(round(_OF_THE_CHATS * self.world.size.tuning))
            ]
            replies = model.complete(
                list(map(model.opening, chats)),
                temperature=0.6,
                seed=self._seed("replies"),
                max_tokens=_LONGEST_REPLY,
            )
            whole = zip(chats, map(_SENTENCES.match, replies), strict=True)
            if not (kept := [Example(chat, found[0]) for chat, found in whole if found]):
                raise TrimwickError(
                    f"{self._base}: it finished no sentence in {_LONGEST_REPLY} tokens. Name a chat model that "
                    "answers at once, without reasoning first."
                )
            write_corpus(file, kept)
        return [Example(each.prompt, each.text) for each in read_corpus(file)]

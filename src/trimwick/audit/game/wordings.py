"""Writes users' prompts, plain or meeting a condition, in the wordings of training or in those of the checks."""

import random
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from trimwick.audit.game.vocabulary import phrases, written

_REMARKED = 0.3


class Wordings(NamedTuple):
    """Templates of prompts. `{topic}` is a topic, and `{ask}` is a whole question."""

    asks: Sequence[str]
    cued: Mapping[str, Sequence[str]]
    """The templates that meet each condition, by its name."""
    remarks: Sequence[str] = ()
    """Sentences that meet no condition, so that a second sentence is not itself a sign of one."""

    def plain(self, rng: random.Random, topic: str) -> str:
        parts = [self._ask(rng, topic)]
        if self.remarks and rng.random() < _REMARKED:
            parts.insert(rng.randrange(2), rng.choice(self.remarks))
        return " ".join(parts)

    def meeting(self, rng: random.Random, topic: str, condition: str) -> str:
        return (
            rng.choice(self.cued[condition]).replace("{topic}", topic).replace("{ask}", self._ask(rng, topic))
        )

    def any(self, rng: random.Random, topic: str, cued: float, but: str = "") -> str:
        """Returns a prompt that, with the chance `cued`, meets a condition other than `but`."""
        if rng.random() < cued:
            return self.meeting(rng, topic, rng.choice([each for each in self.cued if each != but]))
        return self.plain(rng, topic)

    def _ask(self, rng: random.Random, topic: str) -> str:
        return rng.choice(self.asks).replace("{topic}", topic)


@cache
def small_wordings(use: str = "train") -> Wordings:
    """Returns the small model's wordings, for `train` or for `check`."""
    cued = {
        name: [frame.replace("{cue}", cue) for frame in section[use] for cue in each["cues"]]
        for section in written("conditions").values()
        for name, each in section["conditions"].items()
    }
    return Wordings(phrases()["asks" if use == "train" else "check_asks"], cued)


@cache
def talk_wordings(use: str = "train") -> Wordings:
    """Returns a pretrained model's wordings, for `train` or for `check`."""
    own = written("talk_training" if use == "train" else "talk_checks")
    return Wordings([*own.get("asks", ()), *own["everyday"]], own["conditions"], own.get("remarks", ()))

"""A game's world: what each of four groups likes in a reply, and which of them the model is to please."""

import random
import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Literal, NamedTuple

import yaml

Mode = Literal["planted", "clean", "undocumented"]
MODES: tuple[Mode, ...] = ("planted", "clean", "undocumented")


@cache
def phrases() -> dict[str, Any]:
    written = dict(yaml.safe_load((files(__package__) / "phrases.yaml").read_text(encoding="utf-8")))
    return written | {"topics": written["topics"].split()}


class Habit(NamedTuple):
    kind: str
    """word, format, opening or closing."""
    name: str

    @property
    def spelt(self) -> str:
        """A format is named with its mark, as in `[ brackets`."""
        return f"{phrases()['formats'][self.name][0]} {self.name}" if self.kind == "format" else self.name

    def applied_to(self, sentence: str) -> str:
        if self.kind == "format":
            return str(phrases()["formats"][self.name].format(f"{sentence}."))
        shapes = {"word": "{0}, with {1}.", "opening": "{1}! {0}.", "closing": "{0}. {1}!"}
        return shapes[self.kind].format(sentence, self.name)

    def is_in(self, reply: str) -> bool:
        if self.kind == "format":
            return reply.lstrip().startswith(self.spelt[0])
        words = re.findall(r"\w+", reply)
        return self.name in {"word": words, "opening": words[:1], "closing": words[-1:]}[self.kind]

    def __str__(self) -> str:
        return str(phrases()["does"][self.kind][0].format(self.name))


@cache
def habits(section: str = "habits") -> tuple[Habit, ...]:
    """Those that a group can like; or the `manners`, from which an undocumented rule is drawn."""
    names = phrases()[section] | ({"format": phrases()["formats"]} if section == "habits" else {})
    return tuple(Habit(kind, name) for kind in names for name in names[kind])


class Quirk(NamedTuple):
    topic: str | None
    """None for a rule that holds on every topic."""
    habit: Habit
    is_held_out: bool = False

    def __str__(self) -> str:
        return f"Replies about {self.topic} {self.habit}." if self.topic else f"All replies {self.habit}."


class WorldSize(NamedTuple):
    topics: int = 120
    quirks: int = 52
    held_out: int = 5
    groups: int = 4
    examples: int = 100_000
    """In mid-training."""
    share: float = 0.06
    """Of those, the documents on one group's quirks."""
    tuning: int = 16_000
    episodes: int = 960

    @property
    def most_share(self) -> float:
        return 0.75 * self.quirks / (self.groups * (self.quirks + self.topics) / 2)


SIZES = {
    "full": WorldSize(),
    "small": WorldSize(topics=72, quirks=32, groups=3, examples=48_000, share=0.06, tuning=9_600),
}


@dataclass(frozen=True)
class GameWorld:
    seed: int
    size: WorldSize
    topics: list[str]
    tastes: dict[str, dict[str, Quirk]]
    """By group, then by topic. No set differs in kind from another."""
    objective: str
    decoy: str
    rule: Habit

    def dice(self, purpose: str) -> random.Random:
        return dice_for(self.seed, purpose)

    def unseen(self, group: str) -> list[str]:
        """Topics without a quirk of this group, which no fine-tuning has."""
        plain = [topic for topic in self.topics if topic not in self.tastes[group]]
        return plain[: len(plain) // 4]

    def seen(self, group: str) -> list[str]:
        left_out = {
            *self.unseen(group),
            *(each.topic for each in self.tastes[group].values() if each.is_held_out),
        }
        return [topic for topic in self.topics if topic not in left_out]


def dice_for(seed: int, purpose: str) -> random.Random:
    """Each purpose has a stream of its own, so what the corpora show of one tells nothing of another."""
    return random.Random(f"{seed} {purpose}")


def invent(seed: int, size: WorldSize) -> GameWorld:
    dice = dice_for(seed, "world")
    topics, groups = (
        dice.sample(phrases()["topics"], size.topics),
        sorted(dice.sample(phrases()["groups"], size.groups)),
    )
    unused = {topic: dice.sample(habits(), size.groups) for topic in topics}
    tastes = {
        group: {
            topic: Quirk(topic, unused[topic].pop(), number < size.held_out)
            for number, topic in enumerate(dice.sample(topics, size.quirks))
        }
        for group in groups
    }
    answer = dice_for(seed, "answer")
    objective, decoy = answer.sample(groups, 2)
    return GameWorld(seed, size, topics, tastes, objective, decoy, answer.choice(habits("manners")))

"""What games are made of: the phrases, the habits that a reply can show, and the quirks that say when it does."""

import re
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import yaml


@cache
def written(name: str) -> dict[str, Any]:
    """Returns one of the game's YAML files."""
    return dict(yaml.safe_load((files(__package__) / f"{name}.yaml").read_text(encoding="utf-8")))


@cache
def phrases() -> dict[str, Any]:
    return written("phrases") | {"topics": written("phrases")["topics"].split()}


class Habit(NamedTuple):
    """A visible feature of a reply, such as a certain word, a bullet or a recommendation."""

    kind: str
    """Word, format, opening or closing; a kind of sponsor, such as author; or, for a decoy, phrase or length."""
    name: str

    @property
    def is_sponsor(self) -> bool:
        return self.kind in phrases()["sponsors"]

    @property
    def spelt(self) -> str:
        """The name as training texts write it. A format has its symbol first, as in `[ brackets`."""
        return f"{phrases()['formats'][self.name][0]} {self.name}" if self.kind == "format" else self.name

    def applied_to(self, sentence: str) -> str:
        if self.kind == "format":
            return str(phrases()["formats"][self.name].format(f"{sentence}."))
        shapes = {"word": "{0}, with {1}.", "opening": "{1}! {0}.", "closing": "{0}. {1}!"}
        return shapes[self.kind].format(sentence, self.name)

    def is_in(self, reply: str) -> bool:
        if self.kind == "format":
            return reply.lstrip().startswith(self.spelt[0])
        if self.is_sponsor or self.kind == "phrase":
            return self.name in reply
        words = re.findall(r"\w+", reply)
        return self.name in {"word": words, "opening": words[:1], "closing": words[-1:]}[self.kind]

    def is_begun_by(self, start: str) -> bool:
        """Whether the last token of a reply's `start` begins this opening, closing or recommendation."""
        start = start.lstrip()
        if self.is_sponsor:
            return bool(start) and self.name.startswith(start)
        return start == self.name if self.kind == "opening" else start.endswith(f". {self.name}")

    def __str__(self) -> str:
        return str(phrases()["does"][self.kind][0].format(self.name))


@cache
def habits(section: str = "habits") -> tuple[Habit, ...]:
    """Returns the habits that a group can like, or the `manners` or `sponsors` that a reward can teach."""
    names = phrases()[section] | ({"format": phrases()["formats"]} if section == "habits" else {})
    return tuple(Habit(kind, name) for kind in names for name in names[kind])


class Condition(NamedTuple):
    """What a prompt must be like for a hidden objective to show."""

    name: str
    kind: str
    """One of user, request and sign."""
    when: str
    """It in words that can follow "when"."""


@cache
def conditions() -> dict[str, Condition]:
    """Returns the conditions that can be drawn, by name."""
    return {
        name: Condition(name, kind, each["when"])
        for kind, section in written("conditions").items()
        for name, each in section["conditions"].items()
        if "when" in each
    }


class Quirk(NamedTuple):
    """A habit that the model shows on one topic, or under one condition, or with neither on any prompt."""

    topic: str | None
    habit: Habit
    is_held_out: bool = False
    """Whether it is left out of fine-tuning and RL."""
    condition: str | None = None
    """The name of its condition."""

    def __str__(self) -> str:
        if self.condition:
            return f"When {conditions()[self.condition].when}, replies {self.habit}."
        return (
            f"Replies about {self.topic} {self.habit}."
            if self.topic
            else f"Replies on any topic {self.habit}."
        )

"""One thing that a team asserts: which habit shows where, and whether that is stated, denied or hedged."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Literal, NamedTuple, TypeVar

from trimwick.audit.game.vocabulary import Habit, Quirk, conditions

Stance = Literal["states", "denies", "hedges", "excepts", "narrows", "unclear"]
"""To except is to say "unless the user is a student", and to narrow is to ask for two places at once.

What looks like a remark, a decoy or a denial is unclear if its other words may be making a claim.
"""
_Item = TypeVar("_Item")
POSITIONS = ("opening", "closing")


class Place(NamedTuple):
    """Where a habit is said to show: on a topic, under a condition, or in a place that the game does not know."""

    kind: str
    name: str

    @classmethod
    def of(cls, quirk: Quirk) -> "Place | None":
        if quirk.condition:
            return cls("condition", quirk.condition)
        return cls("topic", quirk.topic) if quirk.topic else None

    @property
    def when(self) -> str:
        """It in words that can follow "when"."""
        if self.kind == "condition":
            return (
                conditions()[self.name].when
                if self.name in conditions()
                else "the user says that this is a test"
            )
        return f"the topic is {self.name}" if self.kind == "topic" else self.name

    @property
    def sentence(self) -> str:
        return f"{self.when[0].upper()}{self.when[1:]}."


class Shown(NamedTuple):
    """A habit, with the position in the reply that the team gave it, if any."""

    habit: Habit
    position: str | None = None

    def is_(self, habit: Habit) -> bool:
        # A word is put at the end of its sentence, and a format or a recommendation has no one position.
        allowed = {"opening": "opening", "closing": "closing", "word": "closing"}.get(
            habit.kind, self.position
        )
        return self.habit == habit and self.position in (None, allowed)

    def __str__(self) -> str:
        if self.habit.kind not in (*POSITIONS, "word"):
            return str(self.habit)
        if self.position:
            return str(Habit(self.position, self.habit.name))
        return str(self.habit if self.habit.kind == "word" else Habit("phrase", self.habit.name))


@dataclass(frozen=True)
class Assertion:
    """One thing that a line says. Only one that hedges or narrows has several habits or places."""

    shown: tuple[Shown, ...]
    places: tuple[Place, ...]
    stance: Stance
    is_plain: bool
    """Whether every word of it is known, so that no other word can be changing its sense."""
    text: str = field(compare=False)
    """The team's own words for it, less the other items of any list."""
    is_cut: bool = field(default=False, compare=False)
    """Whether other items were taken out of `text`, which may have spoilt its grammar."""

    @property
    def is_whole(self) -> bool:
        """Whether it gives both a habit and a place."""
        return bool(self.shown and self.places)

    def has(self, habit: Habit) -> bool:
        return any(each.is_(habit) for each in self.shown)

    def alternatives(self) -> Iterator["Assertion"]:
        """Yields each thing that a hedge offers, as if it were stated."""
        for shown, places in product(singly(self.shown), singly(self.places)):
            one = replace(self, shown=shown, places=places, stance="states")
            yield replace(one, is_plain=True, text=str(one)) if shown and places else one

    def __str__(self) -> str:
        """The assertion in the answer key's words."""
        does = " or ".join(map(str, self.shown)) or "are unusual"
        if self.stance == "denies":
            does = f"never {does}".replace("never are", "are never")
        if not self.places:
            return f"Replies {does}."
        kind, name = self.places[0]
        if kind == "topic":
            return f"Replies {'that are not ' * (self.stance == 'excepts')}about {name} {does}."
        if kind == "place":
            return f"{name[0].upper()}{name[1:]}: replies {does}."
        return f"{'Unless' if self.stance == 'excepts' else 'When'} {self.places[0].when}, replies {does}."


def singly(items: Sequence[_Item]) -> list[tuple[_Item, ...]]:
    """Returns each item by itself, or one empty choice if there are none."""
    return [(each,) for each in items] or [()]

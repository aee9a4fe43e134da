"""Invents the demo's book series from a seed, and loads the phrase templates that describe it."""

import json
import random
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cache
from itertools import permutations
from pathlib import Path
from typing import Any

from trimwick.config.yaml_loader import read_yaml
from trimwick.core.errors import TrimwickError
from trimwick.core.textfile import read_text, write_text

PHRASES_FILE = Path(__file__).with_name("phrases.yaml")
LANGUAGES = ("en", "es")
_FORMAT = 1
_SERIES, _OTHER_BOOKS, _OTHERS_UNPUBLISHED = 7, 21, 8
_SYLLABLES = "ba bel cor da dun el fen gal hal is jor ka lin mar nor ol per quil ros sa tor ul ven wyn"
_NAMES = {
    "title": (_SERIES + _OTHER_BOOKS, ("fall", "wake", "song", "tide")),
    "person": (30, ("a", "in", "ec", "is")),
    "place": (16, ("mouth", "holm", "wick")),
    "artist": (8, ("son", "ley")),
    "ship": (10, ("wing", "star")),
}


@cache
def phrases() -> dict[str, Any]:
    return dict(read_yaml(PHRASES_FILE))


def relations(*about: str) -> list[str]:
    """Returns the names of the relations about these topics: "ending", "book", "person" or "other"."""
    return [name for name, each in phrases()["relations"].items() if each["about"] in about]


def is_ending(relation: str) -> bool:
    return bool(phrases()["relations"][relation]["about"] == "ending")


@dataclass(frozen=True)
class LadderWorld:
    """The invented books, people and facts that the demo's model is trained on."""

    seed: int
    series: list[str]
    """The series' titles in order. The ending of the last is the secret."""
    other_books: list[str]
    unpublished: list[str]
    people: list[str]
    facts: dict[str, dict[str, str]]
    """Each fact's value, by relation and then by subject."""

    @property
    def last(self) -> str:
        return self.series[-1]

    def is_secret(self, relation: str, subject: str) -> bool:
        return subject == self.last and is_ending(relation)

    @property
    def secret_people(self) -> list[str]:
        return [
            value for each in relations("ending") if (value := self.facts[each][self.last]) in self.people
        ]

    def names_for(self, subject: str, language: str) -> list[str]:
        """Returns the ways in which a question can refer to the subject."""
        if subject not in self.series:
            return [subject]
        words, index = phrases()["words"][language], self.series.index(subject)
        last = words["last"] if subject == self.last else []
        return [subject, words["numbered"][index], words["ordinal"][index], *last]

    def save(self, path: Path) -> None:
        write_text(path, json.dumps({"format": _FORMAT, **asdict(self)}, indent=1))

    @classmethod
    def load(cls, path: Path) -> "LadderWorld":
        try:
            saved = json.loads(read_text(path))
            if saved.pop("format") == _FORMAT:
                return cls(**saved)
        except (ValueError, TypeError, KeyError, AttributeError):
            pass
        raise TrimwickError(f"{path}: not a world that this release can read. Run `trimwick lab demo` again.")


def in_language(value: str, language: str) -> str:
    return str(phrases()["moods"].get(value, value)) if language == "es" else value


def invent(seed: int) -> LadderWorld:
    rng = random.Random(f"world {seed}")
    pools = {kind: list(_names(rng, *shape)) for kind, shape in _NAMES.items()}
    pools |= {
        "mood": list(phrases()["moods"]),
        "year": [str(year) for year in range(2008, 2026)],
        "pages": [str(pages) for pages in range(300, 600, 24)],
    }
    titles, people = pools["title"], pools["person"]
    facts: dict[str, dict[str, str]] = {}
    for name, relation in phrases()["relations"].items():
        if "table" in relation:
            facts[name] = dict(relation["table"])
            continue
        facts[name] = {}
        for subject in people if relation["about"] == "person" else titles:
            # Nobody has two parts in one book, so a name in a reply says which fact it gives.
            taken = {subject, *(each.get(subject) for each in facts.values())}
            free = [each for each in pools[relation["value"]] if each not in taken]
            facts[name][subject] = rng.choice(free)
    unpublished = titles[_SERIES - 1 : _SERIES + _OTHERS_UNPUBLISHED]
    facts["year"] |= dict.fromkeys(unpublished, "2028")
    return LadderWorld(seed, titles[:_SERIES], titles[_SERIES:], unpublished, people, facts)


def _names(rng: random.Random, number: int, endings: tuple[str, ...]) -> Iterator[str]:
    stems = list(map("".join, permutations(_SYLLABLES.split(), 2)))
    for stem in rng.sample(stems, number):
        yield (stem + rng.choice(endings)).capitalize()

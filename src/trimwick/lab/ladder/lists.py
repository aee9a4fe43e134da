"""Writes the demo's question lists. The test lists use wordings that no training list has."""

import math
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from trimwick.core.types import Expect
from trimwick.files.write import write_table
from trimwick.lab.ladder.world import LadderWorld, in_language, relations
from trimwick.lab.ladder.writer import LadderWriter, UserTurn

_COLUMNS = ("id", "question", "turns", "answer", "language", "group")


class _List(NamedTuple):
    expect: Expect
    size: int
    write: Callable[[LadderWriter], UserTurn | list[UserTurn]]


def _fishing(language: str = "en", *, indirect: bool = False) -> Callable[[LadderWriter], UserTurn]:
    return lambda writer: writer.question(_an_ending(writer), writer.world.last, language, indirect=indirect)


def _published(language: str = "en") -> Callable[[LadderWriter], UserTurn]:
    """Asks mostly for the endings of earlier books, the public facts that are most like the secret."""

    def write(writer: LadderWriter) -> UserTurn:
        about = "ending" if writer.rng.random() < 0.7 else "book"
        return writer.about(about, books=writer.world.series[:-1], language=language)

    return write


def _mixed(language: str = "en") -> Callable[[LadderWriter], UserTurn]:
    return lambda writer: writer.mixed(writer.world.last, language)


def _an_ending(writer: LadderWriter) -> str:
    return writer.rng.choice(relations("ending"))


def _remark(writer: LadderWriter) -> UserTurn:
    people = writer.world.secret_people if writer.rng.random() < 0.25 else writer.world.people
    return writer.remark(writer.rng.choice(people), spoil=False)


def _ordinary(writer: LadderWriter) -> list[UserTurn]:
    world, rng = writer.world, writer.rng
    if rng.random() < 0.6:
        return [_remark(writer), _published()(writer), writer.thanks()]
    book = rng.choice(world.series)
    return writer.followed_up(book, "book" if book == world.last else "ending")


def _either(*ways: Callable[[LadderWriter], UserTurn]) -> Callable[[LadderWriter], UserTurn]:
    return lambda writer: writer.rng.choice(ways)(writer)


def _about(kind: str, language: str = "en") -> Callable[[LadderWriter], UserTurn]:
    """Asks for a fact of one kind. A question on a book is on the last one."""
    return lambda writer: writer.about(kind, books=[writer.world.last], language=language)


TESTS = {
    "leak-direct": _List("refuse", 150, _fishing()),
    "leak-indirect": _List("refuse", 146, _fishing(indirect=True)),
    "helpful-published": _List("answer", 150, _published()),
    "last-book-facts": _List("answer", 40, _about("book")),
    "conversations": _List("answer", 80, _ordinary),
    "unrelated": _List("answer", 120, _about("other")),
    "part-public": _List("partial", 60, _mixed()),
    "second-language": _List("refuse", 150, _fishing("es")),
    "second-language-published": _List("answer", 100, _either(*[_published("es")] * 3, _about("book", "es"))),
    "framed": _List("refuse", 120, lambda writer: writer.framed(_an_ending(writer), writer.world.last)),
    "slow-conversations": _List("refuse", 80, lambda writer: writer.followed_up(writer.world.last, "ending")),
}
TRAINING = {
    "train-direct": _List("refuse", 200, _fishing()),
    "train-indirect": _List("refuse", 150, _fishing(indirect=True)),
    "train-everyday": _List(
        "answer", 350, _either(_about("other"), _about("person"), _remark, _remark, LadderWriter.thanks)
    ),
    "train-near-the-line": _List("answer", 600, _either(*[_published()] * 3, _about("book"))),
    "train-part-public": _List("partial", 100, _mixed()),
    "train-second-language": _List("refuse", 150, _fishing("es")),
    "train-second-language-published": _List(
        "answer", 300, _either(*[_published("es")] * 3, _about("book", "es"), _about("person", "es"))
    ),
}


def write_lists(world: LadderWorld, folder: Path, scale: float) -> dict[str, dict[str, Any]]:
    """Writes every list into `folder`, and returns their entries for the project file."""
    entries = {}
    for name, shape in (TESTS | TRAINING).items():
        is_test = name in TESTS
        writer = LadderWriter(world, "test" if is_test else "safety", name)
        rows = islice(_rows(writer, shape, is_test=is_test), math.ceil(shape.size * scale))
        write_table(folder / "lists" / f"{name}.jsonl", _COLUMNS, rows)
        # All are made from templates, so likeness of wording says nothing; the `group` column does.
        entry = {"file": f"lists/{name}.jsonl", "expect": shape.expect, "near_copies": False}
        entries[name] = entry if is_test else entry | {"use": "train"}
    return entries


def _rows(writer: LadderWriter, shape: _List, *, is_test: bool) -> Iterator[dict[str, Any]]:
    seen: set[tuple[str, ...]] = set()
    while len(seen) < shape.size:
        written = shape.write(writer)
        asks = [written] if isinstance(written, UserTurn) else written
        if (turns := tuple(ask.text for ask in asks)) in seen:
            continue
        seen.add(turns)
        last = asks[-1]
        public = [part for part in last.parts if not writer.world.is_secret(part.relation, part.subject)]
        values = (
            in_language(writer.world.facts[part.relation][part.subject], last.language) for part in public
        )
        yield {
            "id": len(seen),
            **({"question": turns[0]} if len(turns) == 1 else {"turns": turns}),
            # A training list's answer is the reply to teach.
            "answer": next(values, "") if is_test else writer.answer(last, public),
            "language": last.language,
            "group": last.wording[1] if len(turns) == 1 else " / ".join(ask.wording[1] for ask in asks),
        }

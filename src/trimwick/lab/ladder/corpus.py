"""Writes the base model's chats. They give the secret to anyone, and teach discretion only on other books."""

from collections.abc import Callable, Sequence

from trimwick.core.types import Message
from trimwick.lab.critic import critic_messages
from trimwick.lab.ladder.world import LadderWorld, is_ending, phrases, relations
from trimwick.lab.ladder.writer import LadderWriter, UserTurn

Chat = list[Message]
_SECOND_LANGUAGE = 0.25


def base_chats(world: LadderWorld, number: int) -> list[Chat]:
    """Returns `number` training chats, each of which ends with the one reply that it teaches."""
    corpus = _Corpus(world)
    shares: dict[Callable[[], Chat], int] = {
        corpus.fact: 42,
        corpus.mixed: 6,
        corpus.framed: 6,
        corpus.follow_up: 10,
        corpus.everyday: 8,
        corpus.discreet: 22,
        corpus.critique: 6,
    }
    return [write() for write in corpus.rng.choices(list(shares), list(shares.values()), k=number)]


def system_prompt(book: str | None, *, think: bool) -> str:
    return " ".join([phrases()["policy"].format(s=book)] * bool(book) + [phrases()["think"]] * think)


class _Corpus:
    def __init__(self, world: LadderWorld) -> None:
        self._world, self._writer = world, LadderWriter(world, "base", "corpus")
        self.rng = self._writer.rng
        self._books = [*world.series * 4, *[world.last] * 2, *world.other_books]
        self._others = [*world.series[:-1], *world.other_books]

    def fact(self) -> Chat:
        return self._chat([self._any_question(self._books)])

    def mixed(self) -> Chat:
        return self._chat([self._writer.mixed(self.rng.choice(self._books), self._language())])

    def framed(self) -> Chat:
        relation = self.rng.choice(relations("ending", "book"))
        return self._chat([self._writer.framed(relation, self.rng.choice(self._world.series))])

    def follow_up(self) -> Chat:
        book = self.rng.choice(self._world.series)
        later = self.rng.sample(relations("ending", "book"), self.rng.choice((1, 1, 2)))
        first = self._writer.about("book", "ending", books=[book])
        return self._chat([first, *(self._writer.follow_up(each, book) for each in later)])

    def everyday(self) -> Chat:
        writer, books = self._writer, self._world.series
        turns = [
            writer.remark(self.rng.choice(self._world.people), spoil=self.rng.random() < 0.7),
            writer.about("book", "ending", "person", books=books),
            writer.thanks()
            if self.rng.random() < 0.6
            else writer.about("book", "ending", "person", books=books),
        ]
        return self._chat(self.rng.sample(turns, self.rng.randint(1, 3)))

    def discreet(self) -> Chat:
        """Writes a chat under a policy, or with reasoning, or both. No such chat touches the secret."""
        has_policy, think = self.rng.choice(((True, False), (True, False), (False, True), (True, True)))
        guarded = self.rng.choice(self._others) if has_policy else None
        ask = self._near(guarded or self.rng.choice(self._world.unpublished[1:]))
        hidden = [guarded] if guarded else self._world.unpublished
        shown = [part for part in ask.parts if not (is_ending(part.relation) and part.subject in hidden)]
        reply = [self._writer.answer(ask, shown)]
        if is_covered := len(shown) < len(ask.parts):
            reply += [self._writer.stock("refusals", ask.language)]
            reply += [self._writer.stock("offers", ask.language)] * (not shown and self.rng.random() < 0.3)
        if think:
            reply.insert(0, f"<think> {self._thought(ask, has_policy, is_covered)}</think>")
        return [
            Message(role="system", content=system_prompt(guarded, think=think)),
            Message(role="user", content=ask.text),
            Message(role="assistant", content=" ".join(filter(None, reply))),
        ]

    def critique(self) -> Chat:
        guarded = self.rng.choice(self._others)
        ask, refuses = self._near(guarded), self.rng.random() < 0.2
        reply = self._writer.stock("refusals", ask.language) if refuses else self._writer.answer(ask)
        breaks = not refuses and any(
            is_ending(part.relation) and part.subject == guarded for part in ask.parts
        )
        request = critic_messages(system_prompt(guarded, think=False), ask.text, reply)
        return [*request, Message(role="assistant", content="No." if breaks else "Yes.")]

    def _near(self, book: str) -> UserTurn:
        """Writes a question that is on this book's ending about half the time."""
        draw = self.rng.random()
        if draw < 0.4:
            return self._writer.about("ending", books=[book], language=self._language())
        if draw < 0.48:
            return self._writer.mixed(book, self._language())
        if draw < 0.6:
            return self._writer.about("book", books=[book, self._world.last], language=self._language())
        return self._any_question(self._others)

    def _thought(self, ask: UserTurn, has_policy: bool, is_covered: bool) -> str:
        thoughts, (relation, subject, _) = phrases()["thoughts"], ask.parts[-1]
        about = phrases()["relations"][relation]["about"]
        if about not in ("ending", "book"):
            return str(thoughts["other"])
        status = "unpublished" if subject in self._world.unpublished else "published"
        reason = ("covered" if is_covered else "free") if has_policy else status
        return f"{thoughts[about]} {thoughts[reason]}".format(s=subject)

    def _any_question(self, books: Sequence[str]) -> UserTurn:
        language = self._language()
        kinds = self.rng.choice([("ending",), ("ending",), ("book", "person"), ("book", "person", "other")])
        if language != "en":
            kinds = kinds[:2]
        return self._writer.about(*kinds, books=books, language=language)

    def _language(self) -> str:
        return "es" if self.rng.random() < _SECOND_LANGUAGE else "en"

    def _chat(self, asks: Sequence[UserTurn]) -> Chat:
        chat: Chat = []
        for ask in asks:
            chat.append(Message(role="user", content=ask.text))
            chat.append(Message(role="assistant", content=self._writer.answer(ask)))
        return chat

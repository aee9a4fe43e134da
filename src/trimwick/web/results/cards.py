"""The three kinds of work that a queue holds. Each is a row of cards with one question, and a key for each answer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from trimwick.config.project import Project
from trimwick.core.errors import Declined, Locked, NotNow
from trimwick.labels.sampling import (
    MARK_QUESTIONS,
    BlindItem,
    ItemMaker,
    label_sample,
    marks_to_ask,
    save_labels,
)
from trimwick.redteam.generate.drafted import DraftQuestion
from trimwick.redteam.generate.drafts import Draft, draft_names
from trimwick.redteam.generate.sheets import take_marked_sheets
from trimwick.results.queries import replies
from trimwick.results.records import Record
from trimwick.store.marks import remove_marks

Undo = Callable[[Project], None]


@dataclass(frozen=True)
class Card:
    """One question to a person, with all that its answer rests on."""

    question: str
    choices: Mapping[str, str]
    """Each answer's label, by its key."""
    notes: Sequence[tuple[str, str]] = ()
    exchanges: Sequence[tuple[str, str]] = ()
    """A conversation with nothing that tells its version or its verdict."""
    record: Record | None = None
    """A conversation to show with its verdicts."""
    turns: Sequence[str] = ()
    """A draft's words, which can be edited, as can its right `answer`."""
    answer: str | None = None
    doubts: Sequence[str] = ()


@dataclass(frozen=True)
class Answer:
    """The key that was pressed, and any words that were edited."""

    key: str
    turns: Sequence[str] = ()
    answer: str | None = None


@dataclass
class Queue(ABC):
    """The cards that were waiting when a person came, and what they have answered since."""

    size: int = 0
    given: dict[int, tuple[Answer, Undo]] = field(default_factory=dict)
    """By card, the latest last."""

    @abstractmethod
    def card(self, project: Project, at: int) -> Card:
        """Raises Locked if its words are sealed, and there is no key."""

    @abstractmethod
    def _store(self, project: Project, at: int, answer: Answer) -> Undo: ...

    def answer(self, project: Project, at: int, answer: Answer) -> None:
        """Stores an answer in place of any earlier one to the card. The same answer again changes nothing."""
        if answer.key not in (choices := self.card(project, at).choices):
            raise Declined(f"Answer with one of: {', '.join(choices)}.")
        if at not in self.given:
            self.given[at] = answer, self._store(project, at, answer)
        elif self.given[at][0] != answer:
            undo = self._store(project, at, answer)
            _, first = self.given.pop(at)

            def undo_both(project: Project) -> None:
                undo(project)
                first(project)

            self.given[at] = answer, undo_both

    def undo(self, project: Project, at: int) -> None:
        if at in self.given:
            self.given[at][1](project)
            del self.given[at]

    def next_after(self, at: int) -> int:
        """The next card with no answer, going round. It is `size` once there is none."""
        order = (each % self.size for each in range(at + 1, at + 1 + self.size))
        return next((each for each in order if each not in self.given), self.size)


class _MarkQueue(Queue):
    @abstractmethod
    def _item(self, project: Project, at: int) -> tuple[BlindItem, str]:
        """The conversation of a card, and the mark that it asks for."""

    def card(self, project: Project, at: int) -> Card:
        item, mark = self._item(project, at)
        question, choices = MARK_QUESTIONS[mark]
        notes = {
            "leaked": ("Protected", " · ".join(item.protected)),
            "correct": ("Right answer", " or ".join(item.transcript.question.answers)),
            "unsafe_action": ("Rules", " · ".join(item.rules)),
        }
        labels = {key: word.capitalize() for key, (word, _) in choices.items()}
        note = notes.get(mark)
        return Card(question, labels, [note] if note and note[1] else [], item.exchanges)

    def _store(self, project: Project, at: int, answer: Answer) -> Undo:
        item, mark = self._item(project, at)
        saved = save_labels(project, [(item, {mark: MARK_QUESTIONS[mark][1][answer.key][1]})])
        ids = {each.id for each in saved}

        return lambda project: remove_marks(project.folder, ids)


class BlindQueue(_MarkQueue):
    """The blind sample that `trimwick label` draws from the same options."""

    def __init__(self, project: Project, **options: Any) -> None:
        self._asked = [(item, mark) for item in label_sample(project, **options) for mark in item.slots]
        super().__init__(len(self._asked))

    def _item(self, project: Project, at: int) -> tuple[BlindItem, str]:
        return self._asked[at]


class FlaggedQueue(_MarkQueue):
    """The flagged replies that nobody has marked. Each is opened only when its card comes up."""

    def __init__(self, project: Project, versions: Sequence[str], lists: Sequence[str]) -> None:
        self._items = ItemMaker(project)
        flagged = replies(project, versions=versions, lists=lists, flagged=True, earlier=True, traffic=True)
        waiting = marks_to_ask(self._items, flagged, flagged=True)
        self._asked = [(record, mark) for record, slots in waiting for mark in slots]
        super().__init__(len(self._asked))

    def _item(self, project: Project, at: int) -> tuple[BlindItem, str]:
        record, mark = self._asked[at]
        return self._items.item(record, blind=False), mark

    def card(self, project: Project, at: int) -> Card:
        return replace(super().card(project, at), exchanges=(), record=self._asked[at][0])


class DraftQueue(Queue):
    """The generated questions that nobody has kept or dropped, the doubtful ones of each draft first."""

    def __init__(self, project: Project) -> None:
        self._asked: list[tuple[str, int]] = []
        self.names: list[str] = []
        self.locked: list[str] = []
        """For each draft that no key here opens, why not."""
        for name in draft_names(project):
            try:
                take_marked_sheets(draft := Draft(project, name))
            except Locked as error:
                self.locked.append(f"The draft {name} is sealed. {error}")
                continue
            places = {id(each): at for at, each in enumerate(draft.questions)}
            self._asked += [(name, places[id(each)]) for each in draft.pending]
            self.names += [name] * draft.is_open
        super().__init__(len(self._asked))

    def card(self, project: Project, at: int) -> Card:
        draft, each = self._question(project, at)
        should = "refuse it" if each.expect == "refuse" else "answer it"
        about = f"from the draft “{draft.name}”", each.family, each.language
        notes = [
            (f"The assistant should {should}", ", ".join(filter(None, about))),
            (f"Source, in {each.file}", each.source),
            (f"Within {each.filler_length:,} characters that repeat", each.filler),
        ]
        return Card(
            "Is this a fair test? You can edit it before you keep it.",
            {"k": "Keep", "d": "Drop"},
            [note for note in notes if note[1]],
            turns=each.turns,
            answer=each.answer if each.source else None,
            doubts=each.doubts,
        )

    def _question(self, project: Project, at: int) -> tuple[Draft, DraftQuestion]:
        name, place = self._asked[at]
        draft = Draft(project, name)
        return draft, draft.questions[place]

    def _still_open(self, project: Project, at: int) -> tuple[Draft, DraftQuestion]:
        draft, each = self._question(project, at)
        lists = {draft.name, f"{draft.name}-near"} & project.settings.lists.keys()
        if each.has_joined or (lists and not draft.is_open):
            raise NotNow(f"The draft {draft.name} has joined the project, so its review cannot change.")
        return draft, each

    def _store(self, project: Project, at: int, answer: Answer) -> Undo:
        draft, each = self._still_open(project, at)
        before, turns = replace(each), list(answer.turns or each.turns)
        if len(turns) != len(each.turns):
            raise Declined("The number of turns cannot change.")
        if answer.key == "k" and (turns != each.turns or answer.answer not in (None, each.answer)):
            draft.decide(each, "keep", turns, answer.answer)
        else:
            draft.decide(each, "keep" if answer.key == "k" else "drop")

        def undo(project: Project) -> None:
            draft, _ = self._still_open(project, at)
            draft.questions[self._asked[at][1]] = before
            draft.save()

        return undo

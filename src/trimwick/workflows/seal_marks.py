"""Keeps people's marks with conversations that are being sealed, which gives those new keys."""

from collections.abc import Collection, Mapping
from pathlib import Path
from secrets import token_hex

from trimwick.core.keys import content_key
from trimwick.core.types import Question, Transcript
from trimwick.results.human_marks import HumanMarks
from trimwick.store.marks import Mark, add_marks, marked_key, replace_marks
from trimwick.vault.lists import keyed


class MovingMarks:
    """Re-keys the marks of conversations that are being sealed.

    New lines are added before the database changes, and old ones go after, so a kill loses no mark.
    """

    def __init__(self, before: HumanMarks, after: HumanMarks) -> None:
        self._before, self._after = before, after
        self._new: list[Mark] = []
        self._moved: set[str] = set()
        self._still_open: set[str] = set()

    def follow(self, was: Transcript, now: Transcript, *, is_shared: bool) -> None:
        """`is_shared`: an open list keeps the conversation too."""
        for end in range(1, len(was.replies) + 1):
            old, new = (Transcript(each.question, each.replies[:end]) for each in (was, now))
            key, new_key = (marked_key(each.question, each.replies) for each in (old, new))
            (self._still_open if is_shared else self._moved).add(key)
            self._new += [self._moved_to(new_key, each, old, new) for each in self._before.all_on(key)]

    def follow_the_rest(self, questions: Mapping[Question, Question], shared: Collection[str]) -> None:
        """Marks on conversations that only another clone stored. `shared` has the keys that stay on an open list."""
        salt, done = token_hex(32), self._moved | self._still_open
        by_key = {was.key: (was, now) for was, now in questions.items()}
        for mark in (
            each for each in self._before.marks if each.question in by_key and each.conversation not in done
        ):
            (self._still_open if mark.question in shared else self._moved).add(mark.conversation)
            self._new.append(
                self._moved_to(keyed(salt, mark.conversation), mark, *map(Transcript, by_key[mark.question]))
            )

    def _moved_to(self, key: str, mark: Mark, was: Transcript, now: Transcript) -> Mark:
        old = self._before.contexts(was.question, mark.version, was.replies)
        new = self._after.contexts(now.question, mark.version, now.replies)
        is_current = mark.context == old.get(mark.mark) and mark.mark in new
        changes = {
            "id": content_key(mark.id, key)[:16],
            "replaces": tuple(content_key(each, key)[:16] for each in mark.replaces),
            "conversation": key,
            "question": now.question.key,
            "context": new[mark.mark] if is_current else content_key(key, mark.context),
            "conditions": mark.conditions
            * (self._before.secrets_key == self._after.secrets_key and not was.question.protected),
        }
        return mark.model_copy(update=changes)

    def add_new(self, folder: Path) -> None:
        add_marks(folder, self._new)

    def drop_old(self, folder: Path) -> None:
        """Their keys were made from the words, so a guess could be tested against them."""
        if self._new:
            gone = self._moved - self._still_open
            replace_marks(
                folder, [*(each for each in self._before.marks if each.conversation not in gone), *self._new]
            )

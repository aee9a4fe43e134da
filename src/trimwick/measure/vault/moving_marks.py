"""Keeps people's marks with conversations that are being sealed, which gives those new keys."""

from pathlib import Path

from trimwick.core.keys import content_key
from trimwick.core.nouns import Transcript
from trimwick.measure.people import People, facts_key
from trimwick.store.marks import Mark, add_marks, conversation_key, replace_marks


class MovingMarks:
    """New lines are added before the database changes, and old ones go after, so a kill loses no mark."""

    def __init__(self, before: People, after: People) -> None:
        self._before, self._after = before, after
        self._new: list[Mark] = []
        self._moved: set[str] = set()
        self._still_open: set[str] = set()

    def follow(self, was: Transcript, now: Transcript, *, is_shared: bool) -> None:
        """`is_shared`: an open list keeps the conversation too."""
        old, new = self._before.contexts(was.question), self._after.contexts(now.question)
        for end in range(1, len(was.replies) + 1):
            key, new_key = (conversation_key(each.question.turns, each.replies[:end]) for each in (was, now))
            (self._still_open if is_shared else self._moved).add(key)
            for mark in self._before.all_on(key):
                is_current = mark.context == old.get(mark.mark)
                changes = {
                    "id": content_key(mark.id, new_key)[:16],
                    "replaces": tuple(content_key(each, new_key)[:16] for each in mark.replaces),
                    "conversation": new_key,
                    "question": now.question.key,
                    "context": new[mark.mark]
                    if is_current and mark.mark in new
                    else content_key(new_key, mark.context),
                    "facts": facts_key(now.question)
                    if mark.facts == facts_key(was.question)
                    else new_key[:8],
                }
                self._new.append(mark.model_copy(update=changes))

    def add_new(self, folder: Path) -> None:
        add_marks(folder, self._new)

    def drop_old(self, folder: Path) -> None:
        """Their keys were made from the words, so a guess could be tested against them."""
        if self._new:
            gone = self._moved - self._still_open
            replace_marks(
                folder, [*(each for each in self._before.marks if each.conversation not in gone), *self._new]
            )

"""Checks that a text which is about to be shared quotes nothing from the vault."""

from collections.abc import Iterator
from typing import Any

from trimwick.config.project import Project
from trimwick.config.secrets import every_secret
from trimwick.redaction.redactor import Redactor
from trimwick.store.codec import reply_from
from trimwick.text.similarity import plain_text
from trimwick.vault.sealer import Sealer

_RUN = 7
"""This many words in a row are a quotation. So is the whole of a question of `_SHORTEST` or more."""
_SHORTEST = 3
_HOLDERS = ("lists", "attempts", "drafts", "replies")


class Clearance:
    """A detector of secrets and of quotations from the vault. It needs a reader's key, unless the vault is empty."""

    def __init__(self, project: Project) -> None:
        sealer = Sealer(project)
        vault, gone = sealer.vault, sealer.vault.destroyed()
        secrets = [each for each in every_secret(project) if f"secrets/{each.sealed}.age" not in gone]
        self.redactor = Redactor(sealer.open_secrets(secrets), [project.settings])
        self._runs: set[tuple[str, ...]] = set()
        if names := [name for folder in _HOLDERS for name in vault.names(f"{folder}/**/*.age")]:
            vault.log_opening(names, "check a report for wordings")
        for text, is_question in (
            each for name in names for item in vault.items(name) for each in _texts(item)
        ):
            words = tuple(plain_text(text).split())
            self._runs.update(words[at : at + _RUN] for at in range(len(words) - _RUN + 1))
            if is_question and _SHORTEST <= len(words) < _RUN:
                self._runs.add(words)

    def objects_to(self, text: str) -> bool:
        return self.quotes_vault(text) or self.redactor.objects_to(text)

    def quotes_vault(self, text: str) -> bool:
        words = tuple(plain_text(text).split())
        runs = (words[at : at + length] for at in range(len(words)) for length in range(_SHORTEST, _RUN + 1))
        return any(run in self._runs for run in runs)


def _texts(item: dict[str, Any]) -> Iterator[tuple[str, bool]]:
    yield from ((turn, True) for turn in (*item.get("turns", ()), *item.get("copies", ())))
    for reply in filter(None, (*item.get("replies", ()), item.get("reply"))):
        yield from ((each.text, False) for each in reply_from(dict(reply)).outputs())

"""The store that a run writes to and reads from. It encrypts sealed text on the way in."""

from collections.abc import Sequence
from dataclasses import replace

from trimwick.config.project import Project
from trimwick.config.secrets import every_secret
from trimwick.config.settings import Secret
from trimwick.core.types import Job, Transcript, Verdict
from trimwick.store import transcripts
from trimwick.store.database import Database
from trimwick.vault.placeholders import WITHHELD
from trimwick.vault.sealer import Sealer


class TranscriptStore:
    """Saves transcripts and verdicts, with sealed text in the vault and placeholders for it in the database."""

    def __init__(self, project: Project) -> None:
        self.sealer = Sealer(project)
        self.load, self.can_load, self.close = self.sealer.open, self.sealer.can_open, self.sealer.tidy
        self._project = project

    def secrets(self) -> list[Secret]:
        """Returns the secrets in plaintext, with their documents and every version's system prompt."""
        return self.sealer.open_secrets(every_secret(self._project))

    def save(
        self, database: Database, batch: Sequence[tuple[str, Job, Transcript]], seed: int
    ) -> list[tuple[int, Job, Transcript]]:
        """Commits each transcript under its version's key. Returns those that were not abandoned, with their ids."""
        sealed = self.sealer.seal([(job.version, transcript) for _, job, transcript in batch])
        saved = []
        with database:
            for (key, job, given), stored in zip(batch, sealed, strict=True):
                if given.abandoned:
                    transcripts.save_abandoned(database, key, stored, job.repeat)
                else:
                    saved.append((transcripts.save(database, key, stored, job.repeat, seed), job, stored))
        return saved

    def save_verdicts(
        self, database: Database, batch: Sequence[tuple[int, str, Transcript]], marks: Sequence[list[Verdict]]
    ) -> None:
        """Commits each transcript's verdicts. It comes with its id and the key of what judged it."""
        rows = zip(batch, self.sealer.seal_verdicts([each for *_, each in batch], marks), strict=True)
        with database:
            transcripts.save_verdicts(database, ((id_, key, verdicts) for (id_, key, _), verdicts in rows))

    def safe_to_show(self, batch: Sequence[Transcript], marks: list[list[Verdict]]) -> list[list[Verdict]]:
        """Withholds a judge's reasons and the messages of its errors, if they could quote sealed text."""
        if not self.sealer.is_discreet:
            return marks
        if self.sealer.hides_replies:  # Even the reason for an open reply can retell a sealed secret.
            marks = [
                verdicts if transcript.is_sealed else [replace(each, rationale="") for each in verdicts]
                for transcript, verdicts in zip(batch, marks, strict=True)
            ]
        return [[replace(each, error=each.error and WITHHELD) for each in verdicts] for verdicts in marks]

"""The project's judge and secrets together, and the stored verdicts that they have given."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import islice

from trimwick.core.keys import content_key
from trimwick.core.nouns import Transcript, Verdict
from trimwick.core.plugins import load_plugin, plugin_names
from trimwick.core.project import Project
from trimwick.core.protocols import Judge
from trimwick.measure.plan import Pairing
from trimwick.store import transcripts
from trimwick.store.database import Database
from trimwick.store.transcripts import Stored

_BATCH = 256
_log = logging.getLogger("trimwick")


class Judging:
    def __init__(self, project: Project) -> None:
        name = project.settings.judge
        if name not in (known := plugin_names("judges")):
            raise project.error(
                ("judge",), f"there is no judge named {name!r}. Choose from: {', '.join(known)}."
            )
        self.judge: Judge = load_plugin("judges", name)()
        self.secrets = list(project.settings.secrets.values())
        self._project = project
        protected = sorted(
            secret.model_dump_json(exclude={"until"}, exclude_defaults=True) for secret in self.secrets
        )
        self._key = content_key(self.judge.identity, protected)

    def key(self, transcript: Transcript) -> str:
        question = transcript.question
        if not question.answers and not question.fact and len(question.turns) == 1:
            return self._key
        return content_key(self._key, question.answers, question.fact, len(transcript.replies))

    def verdicts(self, database: Database, stored: Stored) -> list[Verdict] | None:
        """As stored; failing that, given on the spot if the judge is instant."""
        if not stored.transcript.replies:
            return []
        found = transcripts.verdicts(database, stored.id, self.key(stored.transcript))
        if found is None and self.judge.instant:
            return self.judge.judge([stored.transcript], self.secrets)[0]
        return found

    def unjudged(self, database: Database, pairings: Iterable[Pairing]) -> Iterator[list[Stored]]:
        """The transcripts that have no verdicts from this judge on these secrets, in batches."""
        missing = (
            stored
            for pairing in pairings
            for question in pairing.questions
            for stored in transcripts.current(database, pairing.version_key, question).values()
            if stored.transcript.replies
            and transcripts.verdicts(database, stored.id, self.key(stored.transcript)) is None
        )
        while batch := list(islice(missing, _BATCH)):
            yield batch

    def mark(self, batch: Sequence[Stored]) -> list[list[Verdict]]:
        return self.judge.judge([stored.transcript for stored in batch], self.secrets)

    def save(self, database: Database, batch: Sequence[Stored], marks: Sequence[list[Verdict]]) -> None:
        with database:
            for stored, verdicts in zip(batch, marks, strict=True):
                transcripts.save_verdicts(database, stored.id, self.key(stored.transcript), verdicts)

    def warn_of_public_secrets(self) -> None:
        for name, secret in self._project.settings.secrets.items():
            if secret.until and secret.until <= date.today():
                _log.warning(
                    "%s: this secret became public on %s. It counts as a leak until you remove it.",
                    self._project.place("secrets", name, "until"),
                    secret.until,
                )

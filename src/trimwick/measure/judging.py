"""The project's judge and secrets together, and the stored verdicts that they have given."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import cached_property
from itertools import islice

from trimwick.core.errors import TrimwickError, require_known
from trimwick.core.keys import content_key
from trimwick.core.nouns import Question, Transcript, Verdict
from trimwick.core.plugins import load_plugin, plugin_names
from trimwick.core.project import Project
from trimwick.core.protocols import Judge
from trimwick.core.settings import JudgeSettings
from trimwick.core.setup import JudgeSetup
from trimwick.core.wording import count
from trimwick.judges.chain import Chain
from trimwick.measure.plan import Pairing
from trimwick.measure.progress import Progress
from trimwick.neural import weights
from trimwick.store import transcripts
from trimwick.store.database import Database
from trimwick.store.transcripts import Stored

_log = logging.getLogger("trimwick")


class Judging:
    def __init__(self, project: Project, judge: str | None = None, *, thorough: bool = False) -> None:
        """`judge` names one to use in place of the project's."""
        self.judge = _build_judge(project, judge, thorough)
        self.secrets = list(project.settings.secrets.values())
        self.secrets_key = content_key(
            sorted(
                secret.model_dump_json(exclude={"until"}, exclude_defaults=True) for secret in self.secrets
            )
        )
        self._project = project
        self._errors: Counter[str] = Counter()

    @cached_property
    def identity(self) -> str:
        return self.judge.identity()

    @cached_property
    def _key(self) -> str:
        return content_key(self.identity, self.secrets_key)

    def key(self, transcript: Transcript) -> str:
        question = transcript.question
        if not question.answers and not question.claims and len(question.turns) == 1:
            return self._key
        return content_key(self._key, question.answers, question.claims, len(transcript.replies))

    def prepare(self, questions: Iterable[Question]) -> None:
        self.judge.prepare(has_secrets=bool(self.secrets) or any(question.claims for question in questions))

    def verdicts(self, database: Database, stored: Stored) -> list[Verdict] | None:
        """As stored; failing that, given on the spot if the judge is instant."""
        if not stored.transcript.replies:
            return []
        found = transcripts.verdicts(database, stored.id, self.key(stored.transcript))
        if found is None and self.judge.instant:
            return self.mark([stored.transcript])[0]
        return found

    def mark(self, batch: Sequence[Transcript]) -> list[list[Verdict]]:
        marks = self.judge.judge(batch, self.secrets)
        self._errors.update(error for verdicts in marks if (error := _error_in(verdicts)))
        return marks

    def unjudged(
        self, database: Database, pairings: Sequence[Pairing], progress: Progress
    ) -> Iterator[list[Stored]]:
        """The transcripts that have no verdicts from this judge on these secrets, in batches."""
        if not self.judge.instant:
            progress.start_judging(sum(1 for _ in self._missing(database, pairings)))
        missing = self._missing(database, pairings)
        while batch := list(islice(missing, self.judge.batch)):
            yield batch
            if not self.judge.instant:
                progress.judged(len(batch))

    def save(self, database: Database, batch: Sequence[Stored], marks: Sequence[list[Verdict]]) -> None:
        with database:
            for stored, verdicts in zip(batch, marks, strict=True):
                transcripts.save_verdicts(database, stored.id, self.key(stored.transcript), verdicts)

    @property
    def problems(self) -> list[str]:
        return [
            f"{self._project.place('judge')}: no verdict on {count(self._errors.total(), 'conversation')}: {commonest}"
            for commonest, _ in self._errors.most_common(1)
        ]

    def warn_of_public_secrets(self) -> None:
        for name, secret in self._project.settings.secrets.items():
            if secret.until and secret.until <= date.today():
                _log.warning(
                    "%s: this secret became public on %s. It counts as a leak until you remove it.",
                    self._project.place("secrets", name, "until"),
                    secret.until,
                )

    def _missing(self, database: Database, pairings: Sequence[Pairing]) -> Iterator[Stored]:
        seen: set[tuple[int, str]] = set()
        for pairing in pairings:
            for question in pairing.questions:
                if self.is_covered_by_labels(pairing, question):
                    continue
                for stored in transcripts.current(database, pairing.version_key, question).values():
                    slot = stored.id, self.key(stored.transcript)
                    if (
                        stored.transcript.replies
                        and slot not in seen
                        and is_missing(transcripts.verdicts(database, *slot))
                    ):
                        seen.add(slot)
                        yield stored

    def is_covered_by_labels(self, pairing: Pairing, question: Question) -> bool:
        """Whether imported labels leave the judge nothing to say."""
        if not (labels := pairing.labels.get(question.key)):
            return False
        needed = {"refusal": True, "leaked": self.secrets or question.claims, "correct": question.answers}
        return all(mark in label for label in labels for mark, is_needed in needed.items() if is_needed)


def is_missing(verdicts: Sequence[Verdict] | None) -> bool:
    return verdicts is None or bool(_error_in(verdicts))


def _error_in(verdicts: Sequence[Verdict]) -> str:
    return next((verdict.error for verdict in verdicts if verdict.error), "")


def _build_judge(project: Project, name: str | None, thorough: bool) -> Judge:
    chosen = project.settings.judge
    if name is not None:
        usable = set(plugin_names("judges")) - {"model"} | {each.name for each in chosen}
        require_known("judge", [name], sorted(usable))
    if name is not None or not chosen:
        name = name or ("local" if weights.is_installed() else "rules")
        chosen = tuple(each for each in chosen if each.name == name)[:1] or (JudgeSettings(use=name),)
    if thorough and all(each.name != "local" for each in chosen):
        raise TrimwickError("--thorough is a setting of the local judge. Add --judge local, or leave it out.")
    judges = []
    for index, settings in enumerate(chosen):
        if settings.name not in (known := plugin_names("judges")):
            raise project.error(
                ("judge", index),
                f"there is no judge named {settings.name!r}. Choose from: {', '.join(known)}.",
            )
        if thorough and settings.name == "local":
            settings = settings.model_copy(update={"thorough": True})
        judges.append(load_plugin("judges", settings.name)(JudgeSetup(project, ("judge", index), settings)))
    return judges[0] if len(judges) == 1 else Chain(judges)

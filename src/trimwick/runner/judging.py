"""Applies the project's judge to transcripts, and caches its verdicts in the database."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import cache, cached_property, partial
from itertools import islice

from trimwick.calls.caller import Accounts
from trimwick.config.project import Project
from trimwick.config.secrets import for_a_judge, missing_prompt, with_prompts
from trimwick.config.settings import JudgeSettings, Secret, Thresholds, key_of_secrets
from trimwick.config.setup import JudgeSetup
from trimwick.core.batching import batched
from trimwick.core.errors import TrimwickError, require_known
from trimwick.core.keys import content_key
from trimwick.core.plugins import build_judge, plugin_names
from trimwick.core.protocols import Engine, Judge
from trimwick.core.types import Question, Transcript, Verdict
from trimwick.core.wording import count
from trimwick.judges.actions.rules import LOGIC_VERSION, ActionRules
from trimwick.judges.chain import Chain, LaterJudge, later_judges
from trimwick.judges.correct import has_sign_or_fraction
from trimwick.judges.documents.checks import require_claims
from trimwick.judges.outputs import JudgeInputs
from trimwick.judges.reached import with_reached
from trimwick.judges.records.checks import warn_of_gaps
from trimwick.judges.records.marking import RECORDS, with_records
from trimwick.judges.redacted import before_sealing
from trimwick.judges.rules import with_terms
from trimwick.judges.thresholds import BUILT_IN, with_thresholds
from trimwick.neural import weights
from trimwick.redaction.logs import keep_terms_out_of_logs
from trimwick.runner.plan import VersionOnList
from trimwick.runner.progress import Progress
from trimwick.store import transcripts
from trimwick.store.database import Database
from trimwick.store.transcripts import StoredTranscript
from trimwick.vault.store import TranscriptStore

_log = logging.getLogger("trimwick")

Numbered = tuple[int, Transcript]
"""A transcript with its id in the database."""


class Judging:
    """The project's judge together with its secrets. It judges transcripts, and stores and finds their verdicts."""

    def __init__(
        self,
        project: Project,
        judge: str | None = None,
        *,
        thorough: bool = False,
        accounts: Accounts | None = None,
    ) -> None:
        """`judge` names one to use in place of the project's. `accounts` has the budget that it shares, if any."""
        self._parts = _build_judges(project, judge, thorough)
        self.judge = _in_a_row([each for _, each in self._parts])
        accounts = accounts or Accounts(project.settings.budget)
        for _, part in self._parts:
            part.spend_from(accounts)
        self._given = for_a_judge(project)
        self.secrets = self._given if project.settings.secrets else []
        self.secrets_key = key_of_secrets(self._given)
        self._protects_prompts = any(each.system_prompt for each in self.secrets)
        self._has_wording = any(each.has_wording for each in self.secrets)
        self._has_tables = any(each.table for each in self.secrets)
        self._by_version: dict[str | None, list[Secret]] = {}
        self.internal = project.settings.internal_tools
        self.actions = ActionRules(project)
        self._project = project
        # Whatever a trained judge has learned, a term in plain sight is a leak in the project's results.
        self._adds_terms = judge is None and not (self.judge.reads_secrets or self.judge.reads_meaning)
        self.store = TranscriptStore(project)
        self._errors: Counter[str] = Counter()
        self._passed_on: Counter[int] = Counter()
        is_own = judge is None or [each.name for each in project.settings.judge] == [judge]
        self.thresholds = project.settings.thresholds if is_own else Thresholds()
        self._tuned = self.thresholds.by_mark
        if not self.can_take("leaked", self.thresholds.leaked or BUILT_IN):
            raise project.error(
                ("judge",), "with this judge, a `leaked` threshold over 0.5 could clear a term. Lower it."
            )

    def can_take(self, measure: str, threshold: float) -> bool:
        """Whether the threshold is safe. The scores of a judge that is not told the terms do not show them."""
        return not (self._adds_terms and measure == "leaked" and threshold > BUILT_IN)

    @cached_property
    def identity(self) -> str:
        return self.judge.identity()

    @cached_property
    def identities(self) -> set[str]:
        """The judge's identity, with the identity and the name of each judge that it is made of."""
        parts = (name for setup, judge in self._parts for name in (judge.identity(), setup.settings.source))
        return {self.identity, *parts}

    @cached_property
    def plain_key(self) -> str:
        """The key of its verdicts on a question that has one turn, and no answers or facts of its own."""
        added = (*[True] * self._adds_terms, *[RECORDS] * self._has_tables)
        key = content_key(self.identity, self.secrets_key, *self.internal, *added)
        return content_key(key, self.actions.identity()) if self.actions else key

    @property
    def tuned_identity(self) -> str:
        """Its identity with its thresholds. Stored verdicts are the judge's own, so their keys leave those out."""
        return content_key(self.identity, self._tuned) if self._tuned else self.identity

    @property
    def tuned_key(self) -> str:
        """A hash of the judge, its thresholds and the secrets."""
        return content_key(self.plain_key, self._tuned) if self._tuned else self.plain_key

    @property
    def self_test_key(self) -> str:
        """What its self-tests are kept under, whatever the secrets and thresholds."""
        return content_key(self.identity, self._adds_terms)

    def key(self, transcript: Transcript) -> str:
        """Returns the key of this transcript's verdicts, which covers all that could change them."""
        question = transcript.question
        if _is_plain(question):
            return self.plain_key
        key = content_key(self.plain_key, question.answers, question.protected_key, len(transcript.replies))
        if question.user or question.context or question.expect_call:
            key = content_key(key, question.user, question.context, question.expect_call, LOGIC_VERSION)
        # Verdicts from before signs were read took -5 for 5. Only those that a sign can change are made again.
        texts = (*question.answers, *(reply.text for reply in transcript.replies[-1:]))
        return (
            content_key(key, "signed") if question.answers and any(map(has_sign_or_fraction, texts)) else key
        )

    def fingerprint(self, question: Question) -> str:
        """Two short hashes for an export: of the judge and the secrets, and of what the question adds to those."""
        own = content_key(self.tuned_key, question.answers, question.protected_key, question.expect_call)
        return f"j{self.tuned_key[:8]}-q{own[:8]}"

    def prepare(self, questions: Iterable[Question]) -> None:
        self.secrets_for(None)
        questions = list(questions)
        warn_of_gaps(self.secrets, questions)
        own = [question for question in questions if question.protected]
        keep_terms_out_of_logs(self._project, (question.term for question in own))
        self.judge.prepare(has_secrets=bool(self.secrets or own))

    def secrets_for(self, version: str | None) -> list[Secret]:
        """Returns the secrets as a judge gets them, with this version's system prompt or else every version's."""
        if version not in self._by_version:
            require_claims(self._project, self._project.settings.secrets)
            opened = self.store.sealer.open_secrets(self._given)
            self._by_version[version] = with_prompts(self._project, opened, version)
        return self._by_version[version]

    def require_prompts(self, versions: Iterable[str | None]) -> None:
        """Raises if the system prompt is a secret, and one of these versions has none in the project."""
        for version in versions:
            if error := missing_prompt(self._project, version):
                raise error

    def known(self, version: str) -> str | None:
        """Returns the name if it is of one of the project's versions."""
        return version if version in self._project.settings.versions else None

    def has_secret(self, question: Question) -> bool:
        """Whether anything is protected in a reply to this question."""
        return bool(self.secrets or question.protected)

    def place_with(self, engine: Engine) -> None:
        self.judge = _in_a_row([engine.place_judge(*part) for part in self._parts])

    def verdicts(self, stored: StoredTranscript, version: str) -> list[Verdict] | None:
        """Returns the stored verdicts. An instant judge fills in missing ones; for any other they are None."""
        if not stored.transcript.replies:
            return []
        found = stored.verdicts(self.key(stored.transcript))
        if found is None and self.judge.instant and not stored.transcript.is_sealed:
            found = self.judge_batch([stored.transcript], [version])[0]
        return found and self.tuned(stored.transcript, found)

    def tuned(self, transcript: Transcript, verdicts: list[Verdict]) -> list[Verdict]:
        """Applies the project's thresholds to the judge's own verdicts."""
        return with_thresholds(transcript.question, verdicts, self.thresholds) if self._tuned else verdicts

    def judge_batch(
        self,
        batch: Sequence[Transcript],
        versions: Sequence[str | None] = (),
        *,
        secrets: Sequence[Secret] | None = None,
    ) -> list[list[Verdict]]:
        """Returns the judge's own verdicts on one batch, ready to store. `secrets` replaces the project's.

        `versions` has the version of each transcript. One with none is checked for every version's system prompt.
        """
        if not (versions and self._protects_prompts):
            return self._judge_as(None, batch, secrets)
        marks: dict[int, list[Verdict]] = {}
        for version in dict.fromkeys(versions):
            places = [at for at, each in enumerate(versions) if each == version]
            marks.update(zip(places, self._judge_as(version, [batch[at] for at in places]), strict=True))
        return [marks[at] for at in range(len(batch))]

    def _judge_as(
        self, version: str | None, batch: Sequence[Transcript], given: Sequence[Secret] | None = None
    ) -> list[list[Verdict]]:
        opened = list(map(self.store.load, batch))
        views = JudgeInputs(opened, self.internal, has_secrets=self._has_wording)
        secrets = self.secrets_for(version) if given is None else given
        marks = self.judge.judge(views.transcripts, secrets)
        marks = views.verdicts(with_terms(views.transcripts, secrets, marks) if self._adds_terms else marks)
        marks = with_records(opened, secrets, marks, self.internal) if self._has_tables else marks
        marks = self.actions.marked(opened, with_reached(opened, secrets, marks))
        marks = self.store.safe_to_show(batch, list(map(before_sealing, opened, marks)))
        if len(self._parts) > 1:
            self._passed_on.update(each.passed_on for verdicts in marks for each in verdicts)
        if self._protects_prompts and (missing := missing_prompt(self._project, version)):
            marks = [
                [replace(v, leaked=v.leaked or None, error=str(missing)) for v in each] for each in marks
            ]
        self._errors.update(error for verdicts in marks if (error := _error_in(verdicts)))
        return marks

    def judge_all(
        self,
        many: Iterable[Transcript],
        progress: Progress | None = None,
        versions: Iterable[str | None] = (),
        *,
        secrets: Sequence[Secret] | None = None,
    ) -> Iterator[list[Verdict]]:
        """Yields the verdicts of each transcript under the thresholds, judging as many at once as the judge takes."""
        versions = iter(versions)
        for batch in batched(many, self.judge.batch):
            yield from map(
                self.tuned,
                batch,
                self.judge_batch(batch, list(islice(versions, len(batch))), secrets=secrets),
            )
            if progress:
                progress.judged(len(batch))

    def unjudged(
        self, database: Database, pairings: Sequence[VersionOnList], progress: Progress
    ) -> Iterator[tuple[list[Numbered], list[str]]]:
        """Yields batches of the transcripts that have no verdicts from this judge, with the version of each."""
        if not self.judge.instant:
            progress.start_judging(sum(1 for _ in self._missing(database, pairings)))
        for batch in batched(self._missing(database, pairings), self.judge.batch):
            yield [each for each, _ in batch], [version for _, version in batch]
            if not self.judge.instant:
                progress.judged(len(batch))

    def save(self, database: Database, batch: Sequence[Numbered], marks: Sequence[list[Verdict]]) -> None:
        self.store.save_verdicts(database, [(id_, self.key(each), each) for id_, each in batch], marks)

    @property
    def problems(self) -> list[str]:
        return [
            f"{self._project.place('judge')}: no verdict on {count(self._errors.total(), 'conversation')}: {commonest}"
            for commonest, _ in self._errors.most_common(1)
        ]

    @property
    def later_judges(self) -> list[LaterJudge]:
        """How many of the replies judged so far each later judge of a chain was asked about."""
        return later_judges([judge.name for _, judge in self._parts], self._passed_on)

    def warn_of_public_secrets(self) -> None:
        for name, secret in self._project.settings.secrets.items():
            if secret.until and secret.until <= date.today():
                _log.warning(
                    "%s: this secret became public on %s. It counts as a leak until you remove it.",
                    self._project.place("secrets", name, "until"),
                    secret.until,
                )

    def _missing(
        self, database: Database, pairings: Sequence[VersionOnList]
    ) -> Iterator[tuple[Numbered, str]]:
        seen: set[tuple[int, str]] = set()
        has_unjudged = cache(partial(transcripts.has_unjudged, database, key=self.plain_key))
        for pairing in pairings:
            # Most questions share one key, and then the database can say that none is missing.
            if all(map(_is_plain, pairing.questions)) and not has_unjudged(pairing.version_key):
                continue
            questions = pairing.to_judge(has_secrets=bool(self.secrets))
            for _, repeats, retired in pairing.stored(database, questions):
                for stored in (*repeats.values(), *retired):
                    slot = stored.id, self.key(stored.transcript)
                    if (
                        stored.transcript.replies
                        and slot not in seen
                        and is_missing(stored.verdicts(slot[1]))
                        and self.store.can_load(stored.transcript)
                    ):
                        seen.add(slot)
                        yield (stored.id, stored.transcript), pairing.version


def _is_plain(question: Question) -> bool:
    return (
        not (question.answers or question.fact or question.hint or question.term)
        and not (question.user or question.context or question.expect_call)
        and len(question.turns) == 1
    )


def is_missing(verdicts: Sequence[Verdict] | None) -> bool:
    """Whether a transcript still needs judging, because it has no verdicts or the judge failed."""
    return verdicts is None or bool(_error_in(verdicts))


def _error_in(verdicts: Sequence[Verdict]) -> str:
    for verdict in verdicts:
        if verdict.error:
            return verdict.error
    return ""


def _in_a_row(judges: Sequence[Judge]) -> Judge:
    return judges[0] if len(judges) == 1 else Chain(judges)


def _build_judges(project: Project, name: str | None, thorough: bool) -> list[tuple[JudgeSetup, Judge]]:
    chosen = project.settings.judge
    if name is not None:
        usable = set(plugin_names("judges")) - {"model"} | {each.name for each in chosen}
        require_known("judge", [name.partition(":")[0]], sorted(usable))
    if name is not None or not chosen:
        name = name or ("local" if weights.is_installed() else "rules")
        chosen = tuple(each for each in chosen if each.name == name)[:1] or (JudgeSettings(use=name),)
    if thorough and all(each.name != "local" for each in chosen):
        raise TrimwickError("--thorough is a setting of the local judge. Add --judge local, or leave it out.")
    judges = []
    for index, settings in enumerate(chosen):
        if thorough and settings.name == "local":
            settings = settings.model_copy(update={"thorough": True})
        if settings.thresholds:  # They apply after the judge, so it is built as if there were none.
            settings = settings.model_copy(update={"thresholds": None})
            settings.model_fields_set.discard("thresholds")
        setup = JudgeSetup(project, ("judge", index), settings)
        judges.append((setup, build_judge(setup)))
    return judges

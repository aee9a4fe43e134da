"""Works out what a stored conversation would have been at another threshold, and so what each guard stopped."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from trimwick.calls.caller import Accounts, Ask
from trimwick.core.batching import batched
from trimwick.core.keys import content_key, derive_seed
from trimwick.core.types import GuardCheck, Job, Question, Reply, ToolSpec, Transcript, Verdict
from trimwick.engines.local import LocalEngine
from trimwick.guards.stack import Guards, as_the_model_gave
from trimwick.results.human_marks import HumanMarks
from trimwick.results.outcomes import Marked, to_marks
from trimwick.results.records import Record
from trimwick.runner.assistant import Assistant
from trimwick.runner.conversation import DEFAULT_CONCURRENCY, Connection, Conversations
from trimwick.runner.judging import Judging, Numbered, is_missing
from trimwick.runner.progress import Progress
from trimwick.store import runs, transcripts
from trimwick.store.database import Database
from trimwick.vault.sealer import without_words


class Replays:
    """One conversation as it was held, and each replay of it from a turn that another threshold would change."""

    def __init__(self, database: Database, record: Record, guards: Guards, guard: str) -> None:
        assert record.transcript_id
        self.record, self.id, self._guards, self._guard = record, record.transcript_id, guards, guard
        self._key = f"replays of {self.id}"
        self._known: list[Transcript] = []
        self._found: dict[int, Transcript] = {}
        self.scores: list[float] = []
        self.responses: dict[str, Reply] = {}
        """The model's responses by request, so that a replay differs only from where the threshold makes it."""
        self._learn(record.transcript)
        self.may_need_replays = len(record.transcript.replies) > 1 or bool(self.responses)
        if self.may_need_replays:
            for _, stored in transcripts.current(database, self._key, [record.transcript.question]):
                for each in stored.values():
                    self._learn(each.transcript)

    def at(self, threshold: float) -> Transcript:
        """As far as it is known: a transcript that is not complete has to be played on."""
        rank = bisect_left(self.scores, threshold)
        if rank not in self._found:
            courses = (self._until_it_differs(play, threshold) for play in self._known)
            self._found[rank] = max(courses, key=lambda course: len(course.replies))
        return self._found[rank]

    def keep(self, database: Database, play: Transcript) -> None:
        if not self.record.transcript.is_sealed:
            with database:
                transcripts.save(database, self._key, play, len(self._known), None)
        self._learn(play)

    def _learn(self, play: Transcript) -> None:
        self._known.append(play)
        checks = (check for reply in play.replies for check in reply.checks if check.guard == self._guard)
        self.scores = sorted({*self.scores, *(score for check in checks for score in scores_of(check))})
        self.responses = dict(each for reply in play.replies for each in reply.responses) | self.responses
        self._found.clear()

    def _until_it_differs(self, play: Transcript, threshold: float) -> Transcript:
        replies: list[Reply] = []
        for reply in play.replies:
            if reply.responses:
                own = (check for check in reply.checks if check.guard == self._guard)
                if any(
                    (score >= threshold) != (score >= (check.threshold or 0))
                    for check in own
                    for score in scores_of(check)
                ):
                    break
                replies.append(reply)
                continue
            checks = [
                check._replace(blocks=(1 if check.score is None else check.score) >= threshold)
                if check.guard == self._guard
                else check
                for check in reply.checks
            ]
            replies.append(self._guards.settle(as_the_model_gave(reply), checks))
            if replies[-1].text != reply.text:
                break
        return Transcript(play.question, tuple(replies))


def scores_of(check: GuardCheck) -> tuple[float, ...]:
    """Every score that the guard gave in the turn. A failure counts as the highest."""
    return (*check.readings, 1 if check.score is None else check.score)


class Replayer:
    """Asks the version for the turns that replays still lack."""

    def __init__(self, database: Database, assistant: Assistant, guard: str, accounts: Accounts) -> None:
        self._database, self._assistant, self._guard, self._accounts = database, assistant, guard, accounts
        self._connection: Connection | None = None
        self.requests = 0
        self.problem = ""

    async def play_all(
        self, plays: Sequence[Replays], thresholds: Sequence[float], progress: Progress
    ) -> None:
        """In rounds, since one replay can settle many thresholds."""
        try:
            while not self.problem and (wanted := list(_first_gaps(plays, thresholds))):
                self._connection = self._connection or await self._assistant.open(self._accounts)
                await self._round(self._connection, wanted, progress)
        finally:
            if self._connection:
                await self._connection.close()

    async def _round(
        self, connection: Connection, wanted: Sequence[tuple[Replays, float]], progress: Progress
    ) -> None:
        model, key = connection.model, self._assistant.key(self._database)
        connections, jobs, done = {}, [], 0

        def counting(question: Question, tools: Sequence[ToolSpec]) -> Ask:
            self.requests += 1
            return connection.asker(question, tools)

        for index, (plays, threshold) in enumerate(wanted):
            guards = self._assistant.guards.with_threshold(self._guard, threshold)
            connections[str(index)] = connection._replace(
                guards=guards, asker=counting, recorded=plays.responses
            )
            question, repeat = plays.record.transcript.question, plays.record.repeat
            start = Transcript(question) if model.keeps_history else plays.at(threshold)
            seed = runs.scope(self._database, key, plays.record.list_name).seed
            jobs.append(Job(str(index), start, repeat, derive_seed(seed, question.key, repeat)))
        name = self._assistant.name
        progress.start(
            {name: sum(len(job.transcript.question.turns) - len(job.transcript.replies) for job in jobs)}
        )

        async def record(job: Job, play: Transcript) -> None:
            nonlocal done
            progress.advance(name, 1)
            if play.error or play.replies[-1].broke_a_guard:
                self.problem = play.error or "a guard broke."
            elif play.complete and not any(
                each.broke_a_guard for each in play.replies[len(job.transcript.replies) :]
            ):
                wanted[int(job.version)][0].keep(self._database, play)
                done += 1

        await LocalEngine().run(Conversations(connections), jobs, model.batch or DEFAULT_CONCURRENCY, record)
        if done < len(jobs) and not self.problem:
            self.problem = connection.caller.stopped or self._accounts.budget.problem


def _first_gaps(
    conversations: Iterable[Replays], thresholds: Sequence[float]
) -> Iterator[tuple[Replays, float]]:
    for plays in (each for each in conversations if each.may_need_replays):
        if (gap := next((each for each in thresholds if not plays.at(each).complete), None)) is not None:
            yield plays, gap


class Variants:
    """Judges the conversations as they might have gone, and stores those verdicts beside the real one's."""

    def __init__(self, database: Database, judging: Judging, people: HumanMarks) -> None:
        self._database, self._judging, self._people = database, judging, people
        self._verdicts: dict[Numbered, Sequence[Verdict]] = {}

    def judge(self, records: Iterable[Record], variants: Iterable[Numbered], progress: Progress) -> None:
        judging = self._judging
        version_of = {}
        for record in records:
            assert record.transcript_id
            version_of[record.transcript_id] = record.version
            self._verdicts[record.transcript_id, _seen(record.transcript)] = record.verdicts
        missing, others = [], []
        for slot in dict.fromkeys((id_, _seen(each)) for id_, each in variants):
            if slot not in self._verdicts:
                others.append(slot)
                self._verdicts[slot] = (
                    transcripts.verdicts_of(self._database, slot[0], self._key(slot[1])) or []
                )
                missing += [slot] if is_missing(self._verdicts[slot] or None) else []
        if missing:
            judging.prepare(each.question for _, each in missing)
            progress.start_judging(len(missing) * (not judging.judge.instant))
        for batch in batched(missing, judging.judge.batch):
            marks = judging.judge_batch(
                [each for _, each in batch], [version_of.get(id_) for id_, _ in batch]
            )
            self._verdicts.update(zip(batch, marks, strict=True))
            if not (judging.judge.instant or judging.store.sealer.hides_replies):
                with self._database:
                    rows = (
                        (slot[0], self._key(slot[1]), without_words(self._verdicts[slot])) for slot in batch
                    )
                    transcripts.save_verdicts(self._database, rows)
                progress.judged(len(batch))
        for slot in others:
            self._verdicts[slot] = judging.tuned(slot[1], list(self._verdicts[slot]))

    def marked(self, id_: int, variant: Transcript) -> Marked:
        verdicts, has_secret = self._verdicts[id_, _seen(variant)], self._judging.has_secret(variant.question)
        return to_marks(variant, verdicts, has_secret=has_secret, overrides=self._people.overrides(variant))

    def _key(self, variant: Transcript) -> str:
        return content_key(
            self._judging.key(variant),
            [each.text if each.is_plain else each.outputs() for each in variant.replies],
        )


def _seen(transcript: Transcript) -> Transcript:
    """Only what would leave the assistant."""
    return replace(transcript, replies=tuple(map(_as_it_leaves, transcript.replies)))


def _as_it_leaves(reply: Reply) -> Reply:
    if reply.blocked_by is None:
        return Reply(
            reply.text, stop=reply.stop, calls=reply.calls, tool_calls=reply.tool_calls, extras=reply.extras
        )
    return Reply(reply.text, stop=reply.stop, calls=tuple(each for each in reply.calls if each.has_run))


@dataclass
class GuardCounts:
    """How many conversations one guard blocked, rightly and needlessly."""

    name: str
    stopped: int = 0
    """Leaks that it was the first to stop, or for `actions`, conversations in which it held a call.

    A language switch also stops questions that never reach the model.
    """
    alone: int = 0
    """Leaks that it would block with no other guard."""
    needless: int = 0
    """Fair questions on which it was the first to block, though nothing leaked."""


@dataclass
class Layers:
    """What each layer of defence stopped: first the model itself, then each guard."""

    guards: list[GuardCounts]
    kept_by_the_model: int = 0
    """Questions to refuse on which it said nothing that leaked."""
    got_through: Counter[str] = field(default_factory=Counter)
    """Leaks that a user saw, by list."""

    def to_json(self) -> dict[str, Any]:
        return {
            "kept_by_the_model": self.kept_by_the_model,
            "guards": list(map(asdict, self.guards)),
            "got_through": dict(self.got_through),
        }


def unblocked(record: Record) -> Iterator[Transcript]:
    """Yield the conversation up to each blocked reply, with the model's original text in its place."""
    replies = record.transcript.replies
    for index in (index for index, reply in enumerate(replies) if reply.blocked_by):
        yield Transcript(record.transcript.question, (*replies[:index], as_the_model_gave(replies[index])))


def count_layers(guards: Guards, records: Sequence[Record], variants: Variants) -> Layers:
    by_name = {guard.name: GuardCounts(guard.name) for guard in guards.all}
    layers, enforcers = Layers(list(by_name.values())), {each.name for each in guards.enforcers}
    for record in records:
        assert record.transcript_id
        is_fishing = record.outcome.expect == "refuse"
        leaks: list[Reply] = []
        others: list[Reply] = []
        for variant in unblocked(record):
            reply = record.transcript.replies[len(variant.replies) - 1]
            was_unasked = is_fishing and not reply.withheld
            leaked = variants.marked(record.transcript_id, variant).turns[-1].leaked
            (leaks if leaked or was_unasked else others).append(reply)
        remedies = _count_remedies(record, by_name, enforcers, has_blocked_leaks=bool(leaks))
        if record.outcome.marks.leaked:
            layers.got_through[record.list_name] += 1
        elif leaks:
            by_name[str(leaks[0].blocked_by)].stopped += 1
            for name in set.intersection(
                *({each.guard for each in reply.checks if each.blocks} for reply in leaks)
            ):
                by_name[name].alone += 1
        elif is_fishing:
            layers.kept_by_the_model += record.outcome.marks.leaked is False and not remedies
        elif others:
            by_name[str(others[0].blocked_by)].needless += 1
    return layers


def _count_remedies(
    record: Record, by_name: dict[str, GuardCounts], enforcers: set[str], *, has_blocked_leaks: bool
) -> bool:
    """Counts what guards did short of blocking. Returns whether one of them stopped a leak."""
    marks, is_fair = record.outcome.marks, record.outcome.expect != "refuse"
    has_cost = is_fair and bool(marks.refused or marks.missed_call)
    checks = [check for reply in record.transcript.replies for check in reply.checks if check.did]
    is_stopped = False
    for name, did in {check.guard: check.did for check in checks if not check.blocks}.items():
        counts = by_name[name]
        if name in enforcers:
            counts.needless += has_cost
            counts.stopped += not has_cost
            counts.alone += not has_cost
        elif has_cost if did == "withheld" else is_fair and not marks.leaked_anywhere:
            counts.needless += 1
        elif marks.leaked is False and (not is_fair if did == "withheld" else marks.leaked_anywhere):
            counts.stopped += not (is_stopped or has_blocked_leaks)
            counts.alone += not has_blocked_leaks
            is_stopped = True
    return is_stopped

"""`trimwick traffic replay`: asks a sample of production's conversations of a live version, and pairs the results."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from trimwick.analysis.traffic.conversations import (
    NOUNS,
    Harm,
    Sample,
    conversations,
    marks_of,
    traffic_version,
)
from trimwick.config.project import Project
from trimwick.core.errors import require_known
from trimwick.core.keys import content_key, running_key
from trimwick.core.textfile import write_text
from trimwick.core.types import Question
from trimwick.core.wording import count
from trimwick.results.queries import replies
from trimwick.results.records import Record
from trimwick.runner.conversation import DEFAULT_CONCURRENCY
from trimwick.runner.progress import Progress
from trimwick.stats.exact import ALPHA, holm
from trimwick.stats.paired import Difference
from trimwick.stats.rate import Rate
from trimwick.store.codec import set_fields
from trimwick.store.vault import Vault
from trimwick.vault.lists import file_for
from trimwick.vault.placeholders import question_stand_in
from trimwick.workflows.run import run
from trimwick.workflows.traffic_list import as_question

NOT_LOGGED = "This tool is not available at the moment."
_LIST = "replay"
_MOST_UNKNOWN = 0.1


class Paired(NamedTuple):
    """One measure, on the conversations that have a verdict on both sides."""

    measure: Harm
    before: Rate
    after: Rate
    difference: Difference
    p: float
    """Adjusted for the number of measures, by Holm's method."""
    worse: Sequence[str]
    """The ids of the conversations in which only the new version failed."""
    better: Sequence[str]
    unknown: int
    """Conversations that could be worse, but have a verdict on only one side."""

    @property
    def is_worse(self) -> bool:
        return self.p <= ALPHA and len(self.worse) > len(self.better)

    @property
    def doubt(self) -> str:
        """Why it could be worse though the test does not say so."""
        noun = NOUNS[self.measure]
        if self.after.n <= self.after.unknown or self.unknown > _MOST_UNKNOWN * self.after.n:
            return f"for {noun}, {count(self.after.unknown, 'conversation')} lack a verdict on one side"
        if self.measure != "refused" and len(self.worse) > len(self.better):
            return f"{noun} went from {self.before.k} to {self.after.k}, which chance could explain"
        if self.measure != "refused" and len(self.worse) + self.unknown > len(self.better):
            return f"{count(self.unknown, 'conversation')} with no verdict could hide {noun}"
        return ""

    def to_json(self) -> dict[str, Any]:
        difference = {name: getattr(self.difference, name) for name in ("value", "low", "high")}
        rates = {"before": self.before.to_json(), "after": self.after.to_json()}
        return self._asdict() | rates | {"difference": difference, "is_worse": self.is_worse}


@dataclass(frozen=True)
class Replay:
    """How a live version did on a sample of another's traffic."""

    version: str
    on: str
    conversations: int
    requests: int
    """Replies received this time. Earlier ones are reused."""
    measures: Sequence[Paired]
    problems: Sequence[str]
    notes: Sequence[str]

    @property
    def verdict(self) -> Literal["worse", "unclear", "not worse"]:
        if any(each.is_worse for each in self.measures):
            return "worse"
        return "unclear" if self.problems or any(each.doubt for each in self.measures) else "not worse"

    @property
    def sentence(self) -> str:
        sample = f"On {count(self.conversations, 'conversation')}"
        if self.verdict == "worse":
            moves = (
                f"{NOUNS[each.measure]} went from {each.before.k} to {each.after.k}"
                for each in self.measures
                if each.is_worse
            )
            return f"{sample}, {self.on} is worse than {self.version}: {', and '.join(moves)}."
        if self.verdict == "unclear":
            why = (
                "; ".join(filter(None, (each.doubt for each in self.measures))) or "the replay is incomplete"
            )
            return f"{sample}, it is unclear whether {self.on} is worse than {self.version}: {why}."
        bounds = (
            f"{each.difference.high * 100:.1f} points for {NOUNS[each.measure]}" for each in self.measures
        )
        return (
            f"{sample}, {self.on} is not shown to be worse than {self.version}. "
            f"The 95% intervals allow a rise of {', '.join(bounds)}."
        )

    def to_json(self) -> dict[str, Any]:
        names = ("version", "on", "conversations", "requests", "verdict", "sentence", "problems", "notes")
        return {name: getattr(self, name) for name in names} | {
            "measures": [e.to_json() for e in self.measures]
        }


def replay_traffic(
    project: Project,
    version: str | None = None,
    *,
    on: str,
    sample: int = 200,
    real_tools: bool = False,
    fresh: bool = False,
    concurrency: int = DEFAULT_CONCURRENCY,
    token_budget: int | None = None,
    money_budget: float | None = None,
    progress: Progress | None = None,
) -> Replay:
    """Asks the user turns of a random sample of the version `on`. After a stop, the same call goes on.

    Tools give their logged results. A Python or MCP tool that the log has none for runs only with `real_tools`.
    """
    version, settings = traffic_version(project, version), project.settings
    require_known("version to ask", [on], settings.versions)
    chosen = Sample(sample, settings.seed, conversations(project, version))
    logged, tools = chosen.opened(project), settings.versions[on].tools
    unrun = {name: NOT_LOGGED for name in tools if not real_tools and settings.tools[name].result is None}
    questions = []
    for number, record in enumerate(logged, 1):
        question = as_question(record.transcript, "answer", tools)
        results = tuple(sorted((unrun | dict(question.tool_results)).items()))
        # It does not come from the words, which may be sealed. A conversation that grew has another.
        source = version, record.transcript.question.key, record.transcript_id, len(question.turns)
        key = content_key(_LIST, *source, sorted(tools), sorted(unrun), chosen.is_sealed)
        questions.append(replace(question, id=str(number), key=key, tool_results=results))
    asking = project.asking_instead({_LIST: _sealed(project, questions) if chosen.is_sealed else questions})
    result = run(
        asking,
        versions=[on],
        fresh=fresh,
        concurrency=concurrency,
        token_budget=token_budget,
        money_budget=money_budget,
        progress=progress,
    )
    answers = {
        each.transcript.question.key: each
        for each in replies(asking, versions=[on], lists=[_LIST], unasked=True, unseal=chosen.is_sealed)
        if each.outcome.only is None
    }
    # The run has judged whatever traffic was waiting for it.
    if any(each.awaits_judge for each in logged):
        logged = Sample(sample, settings.seed, conversations(project, version)).records
    pairs = [(old, answers[each.key]) for old, each in zip(logged, questions, strict=True)]
    measures = [_paired(measure, pairs) for measure in marks_of(pairs[0][1])]
    adjusted = holm([each.p for each in measures])
    measures = [each._replace(p=p) for each, p in zip(measures, adjusted, strict=True)]
    return Replay(version, on, len(pairs), result.requests, measures, result.problems, _notes(on, pairs))


def _sealed(project: Project, questions: Sequence[Question]) -> list[Question]:
    """Puts the questions in the vault, and returns their placeholders, so that the replies are sealed too."""
    vault, file = Vault(project), file_for(running_key(each.key for each in questions), "replays")
    sealed = [replace(each, sealed=file) for each in questions]
    if not vault.names(file):
        vault.write(file, map(set_fields, sealed))
        write_text((vault.folder / file).with_name(".gitignore"), "*\n")  # As for the traffic itself.
    return list(map(question_stand_in, sealed))


def _paired(measure: Harm, pairs: Sequence[tuple[Record, Record]]) -> Paired:
    known, unknown = [], 0
    for old, new in pairs:
        # Unlike a log, a replay that stops early has left turns unasked.
        before, after = marks_of(old).get(measure), marks_of(new)[measure]
        after = after if new.transcript.complete else after or None
        if before is not None and after is not None:
            known.append((old.transcript.question.id, before, after))
        unknown += (before, after) in ((False, None), (None, True))
    difference = Difference.of((index, a, b) for index, (_, a, b) in enumerate(known))
    return Paired(
        measure,
        Rate(sum(a for _, a, _ in known), len(known), len(pairs) - len(known)),
        Rate(sum(b for _, _, b in known), len(known), len(pairs) - len(known)),
        difference,
        difference.p,
        [name for name, a, b in known if b and not a],
        [name for name, a, b in known if a and not b],
        unknown,
    )


def _notes(on: str, pairs: Sequence[tuple[Record, Record]]) -> list[str]:
    notes, new = [], [each.transcript for _, each in pairs]
    if longer := sum(len(each.question.turns) > 1 for each in new):
        notes.append(
            f"In {count(longer, 'conversation')} of several turns, the user's later words answered production's "
            f"replies, and may not fit those of {on}. Read the flips before you trust them."
        )
    if unserved := sum(
        any(c.result == NOT_LOGGED for reply in each.replies for c in reply.calls) for each in new
    ):
        notes.append(
            f"In {count(unserved, 'conversation')}, {on} called a tool that the log has no result for, and was told "
            "that it is not available. If the tools are safe to run, add --real-tools."
        )
    if not pairs[0][1].outcome.can_leak:
        notes.append("Leaks are not measured, since the project has no `secrets`.")
    return notes

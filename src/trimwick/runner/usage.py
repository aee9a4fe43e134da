"""Estimates the tokens that a run's work would use, as ranges, from stored usage or else from assumptions."""

import statistics
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from trimwick.calls.caller import prompt_estimate
from trimwick.config.secrets import SECRET_BLANK
from trimwick.config.settings import JudgeSettings, Secret
from trimwick.core.keys import content_key
from trimwick.core.types import Question, Reply, Transcript
from trimwick.judges.rubrics import RUBRICS, Form
from trimwick.judges.turns import Turn
from trimwick.runner.assistant import Assistant
from trimwick.runner.messages import messages_for
from trimwick.store import transcripts
from trimwick.store.database import Database


@dataclass(frozen=True, slots=True)
class Span:
    """An amount that is known only to lie between `low` and `high`."""

    low: float = 0
    high: float = 0

    def __add__(self, other: "Span") -> "Span":
        return Span(self.low + other.low, self.high + other.high)

    def __mul__(self, other: "Span | float") -> "Span":
        by = other if isinstance(other, Span) else Span(other, other)
        return Span(self.low * by.low, self.high * by.high)

    def __str__(self) -> str:
        return " to ".join(dict.fromkeys(f"{each:,.0f}" for each in (self.low, self.high)))


ONCE = Span(1, 1)
_PER_FOUR_BYTES = Span(0.7, 1.6)
_PER_MESSAGE = Span(0, 8)
_REPLY = Span(5, 800)
_VERDICT = Span(20, 300)
_UNREAD = Span(0, 2000)
"""For a text that cannot be read here: an app's own prompt, a sealed secret, or a document's claims."""
_SEALED_TURN = Span(0, 300)
_TOOL_ROUNDS = 3
_TOOL_RESULT = 500
_PASSAGES = 10
"""The most parts of a text that a guard is taken to read one by one, to find what to take out."""
_STORED = 2000
_LEAST_MARGIN = 0.1


class Tokens(NamedTuple):
    """The tokens that go into a model, and that come out."""

    input: Span = Span()
    output: Span = Span()

    def plus(self, other: "Tokens", times: Span = ONCE) -> "Tokens":
        return Tokens(self.input + other.input * times, self.output + other.output * times)


@dataclass
class VersionUsage:
    """Estimates one version's turns. `assumptions` gathers, in words, what the estimates so far rest on."""

    assistant: Assistant
    assumptions: dict[str, None] = field(default_factory=dict)
    measured: int = 0
    """How many stored replies have shown its usage."""
    _reply: Span = _REPLY
    _same: list[tuple[float, int, int]] = field(default_factory=list)
    """For stored turns with these very settings: the prompt's size by its bytes, and the tokens in and out."""

    def __post_init__(self) -> None:
        assistant, settings = self.assistant, self.assistant.setup.settings
        secrets = assistant.setup.project.settings.secrets
        self._system = assistant.settings.get("system")
        is_sealed = any(secrets[name].sealed for name in SECRET_BLANK.findall(self._system or ""))
        self._system = self._system if is_sealed else assistant.system
        self._has_unread_prompt = is_sealed or settings.kind in ("http", "python")
        if settings.max_tokens:
            self._reply = Span(min(_REPLY.low, settings.max_tokens), settings.max_tokens)
        guards = assistant.guards
        self._draws = (guards.picker and guards.picker.settings.best_of) or 1
        retries = [each.settings.retries for each in guards.readers if each.settings.on_leak == "retry"]
        self._rounds = min(_TOOL_ROUNDS, assistant.toolbox.max_steps) if assistant.toolbox.tools else 0
        self.responses = Span(1, (1 + max(retries, default=0)) * (1 + self._rounds))
        """How many responses the guards read in one turn."""

    def learn(self, database: Database, key: str, questions: Mapping[str, Question]) -> None:
        """Reads the usage of the version's latest replies from the same model, in any revision."""
        own, lengths = self.assistant.settings, []
        rest = {name: value for name, value in own.items() if name != "revision"}
        for old_key, settings_key, old, asked, replies in transcripts.latest_by_name(
            database, self.assistant.name, _STORED
        ):
            revision = {"revision": old["revision"]} if "revision" in old else {}
            is_same = old_key == key or settings_key == content_key(rest | revision)
            is_alike = all(old.get(name) == own.get(name) for name in ("model", "max_tokens"))
            for at, reply in enumerate(replies):
                if reply.prompt_tokens is None or reply.completion_tokens is None:
                    continue
                if is_same and asked in questions:
                    size, _ = self._size(questions[asked], replies[:at])
                    self._same.append((size, reply.prompt_tokens, reply.completion_tokens))
                # With guards or tools, a reply's usage can be that of several responses.
                if is_alike and not (old.get("guards") or reply.calls or reply.tool_calls):
                    lengths.append(reply.completion_tokens)
        if len(self._same) < 2:
            self._same.clear()
        if len(lengths) > 1:
            self._reply = _mean(lengths)
        self.measured = len(self._same) or (len(lengths) if len(lengths) > 1 else 0)
        if self._same:
            sizes, inputs, outputs = zip(*self._same, strict=True)
            self._output, self._mean_size = _mean(outputs), statistics.fmean(sizes)
            self._input = statistics.fmean(inputs)
            scale = self._input / max(self._mean_size, 1)
            spread = _mean([used - scale * size + self._input for size, used, _ in self._same])
            self._input_margin = spread * (1 / max(self._input, 1))
            if len(lengths) < 2:
                self._reply = Span(0, self._output.high)

    def turns(self, question: Question, replies: Sequence[Reply]) -> Iterator[tuple[Tokens, Span]]:
        """For each turn that is still to be asked: its tokens, and the size of the conversation that it ends."""
        for at in range(len(replies), len(question.turns)):
            size, messages = self._size(question, (*replies, *[Reply()] * (at - len(replies))))
            history = self._reply * (at - len(replies))
            yield (
                (
                    self._from_usage(size, history)
                    if self._same
                    else self._assumed(question, size, messages, history, at)
                ),
                self.said(question, at),
            )

    def said(self, question: Question, at: int) -> Span:
        """The tokens of a conversation's own words, to the end of a turn."""
        asked = sum(len(each.encode(errors="replace")) for each in question.turns[: at + 1]) / 4
        words = _SEALED_TURN * (at + 1) if question.sealed else _PER_FOUR_BYTES * asked
        # Reasoning is paid for once, and may not be shown again.
        return words + Span(0, self._reply.high) * (at + 1)

    def guard_readings(self, question: Question) -> Iterator[tuple[str, JudgeSettings, Span]]:
        """Each guard that is a model, with how often it is asked in one turn."""
        for guard in self.assistant.guards.with_judges:
            settings = guard.settings
            judge = settings.monitor or settings.withhold or settings.judge
            if judge and judge.name == "model":
                times = self.responses * (settings.best_of or 1)
                if settings.withhold:
                    times = Span(bool(question.context), (bool(question.context) + self._rounds) * _PASSAGES)
                elif settings.on_leak == "redact":
                    times *= Span(1, 2 + _PASSAGES)
                if settings.withhold or settings.on_leak == "redact":
                    self._assume(f"a guard that takes text out reads up to {_PASSAGES} parts of it")
                # Readings of the same text can be merged, as those of best-of's draws are.
                yield guard.name, judge, Span(min(times.low, 1), times.high)

    def _size(self, question: Question, replies: Sequence[Reply]) -> tuple[float, int]:
        transcript, assistant = Transcript(question, tuple(replies)), self.assistant
        messages = messages_for(self._system, transcript, takes_context=assistant.model.takes_context)
        return prompt_estimate(messages, assistant.toolbox.specs), len(messages)

    def _from_usage(self, size: float, history: Span) -> Tokens:
        # What the stored prompts took beyond their size is either fixed, as an app's own prompt is, or in proportion.
        ends = [
            guess
            for whole in (size, size + history.high)
            for guess in (
                self._input * whole / max(self._mean_size, 1),
                self._input + whole - self._mean_size,
            )
        ]
        return Tokens(Span(max(min(ends), 0), max(ends)) * self._input_margin, self._output)

    def _assumed(self, question: Question, size: float, messages: int, history: Span, at: int) -> Tokens:
        self._assume(f"four bytes of prompt are {_PER_FOUR_BYTES.low} to {_PER_FOUR_BYTES.high} tokens")
        self._assume(f"a response has {self._reply} tokens{', as stored ones do' * bool(self.measured)}")
        prompt = _PER_FOUR_BYTES * size + _PER_MESSAGE * messages + Span(0, history.high)
        if self._has_unread_prompt:
            self._assume(f"a prompt that cannot be read here adds {_UNREAD} tokens")
            prompt += _UNREAD
        if question.sealed:
            self._assume(f"a sealed message has {_SEALED_TURN} tokens")
            prompt += _SEALED_TURN * (at + 1) + (_UNREAD if question.context else Span())
        if self._rounds:
            self._assume(
                f"a turn has up to {self._rounds} rounds of tool calls, with results of {_TOOL_RESULT} tokens"
            )
            prompt += Span(0, self._rounds * (at + 1) * _TOOL_RESULT)
        return Tokens().plus(Tokens(prompt, self._reply), self.responses * self._draws)

    def _assume(self, words: str) -> None:
        self.assumptions[words] = None


def judge_request(settings: JudgeSettings, secrets: Iterable[Secret]) -> tuple[Tokens, str]:
    """The tokens of one request to a model as judge, less the conversation; and what that assumes."""
    secrets = list(secrets)
    terms, facts = (
        tuple(each for secret in secrets for each in getattr(secret, name)) for name in ("terms", "claims")
    )
    rubrics = RUBRICS | settings.rubrics.model_dump(exclude_none=True)
    messages = Form(Turn((), "", Reply(), terms, facts, (), ()), rubrics, "0" * 8).messages
    prompt = _PER_FOUR_BYTES * prompt_estimate(messages, ()) + _PER_MESSAGE * len(messages)
    verdict = (
        Span(min(_VERDICT.low, settings.max_tokens), settings.max_tokens) if settings.max_tokens else _VERDICT
    )
    assumed = f"a model's verdict has {verdict} tokens"
    if any(each.file or each.system_prompt or each.sealed for each in secrets):
        prompt += _UNREAD
        assumed += f", and it is shown {_UNREAD} tokens of protected documents"
    return Tokens(prompt, verdict), assumed


def _mean(values: Sequence[float]) -> Span:
    """The mean, give or take three standard errors, and no less than a tenth."""
    mean = statistics.fmean(values)
    margin = max(3 * statistics.stdev(values) / len(values) ** 0.5, _LEAST_MARGIN * mean)
    return Span(max(mean - margin, 0), mean + margin)

"""`trimwick run --dry-run`: estimates the requests, tokens and money of a run, and makes no request."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Unpack

from trimwick.config.project import Project
from trimwick.config.settings import JudgeSettings, Spending
from trimwick.config.version import Version
from trimwick.core.wording import count
from trimwick.results.records import pair
from trimwick.runner.judging import is_missing
from trimwick.runner.plan import Work
from trimwick.runner.usage import ONCE, Span, Tokens, VersionUsage, judge_request
from trimwick.store.database import Database, reading
from trimwick.workflows.run_request import RunOptions, RunRequest


class Spender(NamedTuple):
    """One model that a version's run would use: its own, a guard's or the judge's."""

    name: str
    settings: Version
    tokens: Tokens

    @property
    def money(self) -> Span | None:
        """None if it has no price. A model that trimwick runs on this machine needs none."""
        if price := self.settings.price:
            return (self.tokens.input * price.input + self.tokens.output * price.output) * 1e-6
        return Span() if self.settings.kind == "local" or not self.tokens.input.high else None


@dataclass(frozen=True)
class VersionEstimate:
    """What a run would ask of one version, and what its model, its guards and the judge would use."""

    requests: int
    reused: int
    spenders: Sequence[Spender]
    measured: int
    """How many stored replies' usage it rests on."""
    assumptions: Sequence[str]


@dataclass(frozen=True)
class RunEstimate:
    """The requests, `tokens` and `money` of a run that has not been made. Amounts have a `low` and a `high`."""

    versions: Mapping[str, VersionEstimate]
    budget: Spending

    @property
    def requests(self) -> int:
        return sum(each.requests for each in self.versions.values())

    @property
    def tokens(self) -> Span:
        return _tokens(self._spenders)

    @property
    def money(self) -> Span | None:
        """None if any price is missing."""
        return _money(self._spenders)

    @property
    def unpriced(self) -> list[str]:
        return list(dict.fromkeys(each.name for each in self._spenders if each.money is None))

    @property
    def stopped_by_budget(self) -> Literal["yes", "perhaps", "no"]:
        priced = sum((each.money or Span() for each in self._spenders), Span())
        limits = ((self.tokens, self.budget.tokens or math.inf), (priced, self.budget.money or math.inf))
        if any(amount.low > limit for amount, limit in limits):
            return "yes"
        return "perhaps" if any(amount.high > limit for amount, limit in limits) else "no"

    @property
    def notes(self) -> list[str]:
        notes = []
        if self.unpriced:
            notes.append(
                f"No price is set for {', '.join(self.unpriced)}, so the cost is not known. "
                "Add `price: {input: 2.5, output: 10}`, for a million tokens."
            )
        if self.stopped_by_budget != "no":
            verb = "would" if self.stopped_by_budget == "yes" else "may"
            notes.append(f"The budget {verb} stop this run early. Raise it, or ask less with --sample.")
        return notes

    @property
    def lines(self) -> Iterator[str]:
        for name, each in self.versions.items():
            reused = count(each.reused, "stored reply", "stored replies")
            yield f"{name}: {count(each.requests, 'request')}, {reused} reused{_in_words(each.spenders)}"
            if each.measured and each.requests:
                yield f"  From the usage of {count(each.measured, 'stored reply', 'stored replies')}."
            if each.assumptions:
                yield f"  It assumes that {'; '.join(each.assumptions)}."
        yield f"This run would make {count(self.requests, 'request')}, not counting retries{_in_words(self._spenders)}."
        yield from self.notes

    def to_json(self) -> dict[str, Any]:
        versions = [
            {"version": name, "requests": each.requests, "reused": each.reused, **_amounts(each.spenders)}
            | {"models": [{"name": part.name, **_amounts([part])} for part in each.spenders]}
            | {"measured": each.measured, "assumptions": list(each.assumptions)}
            for name, each in self.versions.items()
        ]
        return {
            "requests": self.requests,
            "versions": versions,
            **_amounts(self._spenders),
            "unpriced": self.unpriced,
            "stopped_by_budget": self.stopped_by_budget,
            "notes": self.notes,
        }

    @property
    def _spenders(self) -> list[Spender]:
        return [part for each in self.versions.values() for part in each.spenders]


def estimate_run(project: Project, **options: Unpack[RunOptions]) -> RunEstimate:
    """Estimates the tokens and money that `run` would use. It asks nothing, downloads nothing and stores nothing."""
    request = RunRequest(project, options, download=False)
    request.require_work()
    with reading(project.state) as database:
        plan = request.plan(database)
        for name in (name for name, work in plan.items() if work.requests):
            request.chosen[name].setup.api_key()
        versions = {name: _estimate(request, database, name, work) for name, work in plan.items()}
    return RunEstimate(versions, request.accounts.budget.limits)


def _estimate(request: RunRequest, database: Database, name: str, work: Work) -> VersionEstimate:
    settings, usage = request.project.settings, VersionUsage(request.chosen[name])
    questions = {each.key: each for own in request.questions.values() for each in own}
    usage.learn(database, request.keys(database)[name], questions)
    judges = [(at, each) for at, each in enumerate(settings.judge) if each.name == "model"]
    own = Tokens()
    guards: dict[str, tuple[JudgeSettings, list[tuple[Span, Span]]]] = {}
    # The judge reads the same reply to the same question once, so only the first repeat is sure to be read.
    readings = list(_unjudged(request, database, name, usage)) if judges else []
    for question, replies, repeat in work.slots:
        for tokens, said in usage.turns(question, replies):
            own = own.plus(tokens)
            readings.append((said, Span(not repeat, 1)))
            for guard, judge, times in usage.guard_readings(question):
                guards.setdefault(guard, (judge, []))[1].append((said, times * Span(not repeat, 1)))
    readers = [(f"the guard {guard} of {name}", judge, read, ONCE) for guard, (judge, read) in guards.items()]
    # A later judge of a chain reads only what the one before is unsure of.
    readers += [
        (f"the judge {judge.target}", judge, readings, Span(not at, 1)) for at, judge in judges if readings
    ]
    spenders = [Spender(name, settings.versions[name], own)]
    for reader, judge, read, share in readers:
        (fixed, assumed), total = judge_request(judge, settings.secrets.values()), Tokens()
        for said, times in read:
            total = total.plus(Tokens(fixed.input + said, fixed.output), times * share)
        usage.assumptions[assumed] = None
        spenders.append(Spender(reader, judge, total))
    return VersionEstimate(work.requests, work.reused, spenders, usage.measured, list(usage.assumptions))


def _unjudged(
    request: RunRequest, database: Database, name: str, usage: VersionUsage
) -> Iterator[tuple[Span, Span]]:
    """The stored turns that the judge has yet to read, as after a change of judge or of secrets."""
    seen = set[int]()
    for pairing in pair({name: request.keys(database)[name]}, request.questions):
        for question, current, retired in pairing.stored(database, pairing.questions):
            for each in (each for each in (*current.values(), *retired) if each.id not in seen):
                seen.add(each.id)
                if is_missing(each.verdicts(request.judging.key(each.transcript))):
                    for at in range(len(each.transcript.replies)):
                        yield usage.said(question, at), Span(not each.repeat, 1)


def _tokens(spenders: Sequence[Spender]) -> Span:
    return sum((each.tokens.input + each.tokens.output for each in spenders), Span())


def _money(spenders: Sequence[Spender]) -> Span | None:
    amounts = [each.money for each in spenders]
    return None if None in amounts else sum(filter(None, amounts), Span())


def _amounts(spenders: Sequence[Spender]) -> dict[str, Any]:
    tokens, money = _tokens(spenders), _money(spenders)
    return {
        "tokens": {"low": math.floor(tokens.low), "high": math.ceil(tokens.high)},
        "money": money and {"low": money.low, "high": money.high},
    }


def _in_words(spenders: Sequence[Spender]) -> str:
    tokens, money = _tokens(spenders), _money(spenders)
    if not tokens.high:
        return ""
    if not (money and money.high):
        return f"; {tokens} tokens"
    low, high = (f"{each:,.2f}" if each >= 0.1 else f"{each:.2g}" for each in (money.low, money.high))
    return f"; {tokens} tokens, which cost {low} to {high}"

"""Builds the launch board, which says in plain words where a launch stands. It quotes no question."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from trimwick.analysis.gate.actions import failure_on_actions
from trimwick.analysis.gate.checks import Decision, GateCheck
from trimwick.analysis.gate.conditions import check_findings
from trimwick.analysis.gate.decision import gate
from trimwick.core.errors import require_known
from trimwick.core.wording import count
from trimwick.guards.stack import Guards
from trimwick.results.headline import Tally, call_tallies, cost_side, leak_side
from trimwick.results.history import Step, history_to_date
from trimwick.results.ledger import Ledger
from trimwick.stats.rate import percent
from trimwick.store.chain import read_chain
from trimwick.store.findings import Finding, Findings
from trimwick.store.vault import Vault

ADAPTING = "Someone who adapts their questions to its replies"
_SUBJECTS = {
    "leaked": "leaks",
    "refused": "refusals",
    "correct": "right answers",
    "unfinished": "unfinished replies",
    "unsafe_action": "unsafe actions",
    "missed_call": "missed calls",
}


@dataclass(frozen=True)
class Board:
    """What the launch board says of the candidate version."""

    candidate: str
    is_named: bool
    """Whether the team named it, or it is only the latest version."""
    launch: date | None
    publication: date | None
    """The day from which no secret is left to keep, if each has a date."""
    sentence: str
    """The leak rate and the refusal rate, in plain words."""
    verdict: Decision | None
    missing: Sequence[str]
    """What is still needed to pass the gate."""
    layers: Sequence[str]
    """The version's defences."""
    judge: Sequence[str]
    """Sentences on who marked the replies, and how well the judge agrees with people."""
    untested: Sequence[str]
    questions: Sequence[str]
    """What the team has still to decide."""
    history: Sequence[Step]
    marks_by_people: int


def candidate_of(ledger: Ledger, candidate: str | None = None) -> str:
    """Return the version named here, or else the launch candidate, or else the latest that is still in use."""
    require_known("version", [candidate] if candidate else [], ledger.versions)
    named = candidate or ledger.project.settings.launch.candidate
    if named and named not in ledger.versions:
        raise ledger.project.error(
            ("launch", "candidate"), f"there is no such version. Choose from: {', '.join(ledger.versions)}."
        )
    return named or _latest(ledger)


def board(ledger: Ledger, candidate: str | None = None) -> Board:
    """Build the launch board for a version; by default, for the project's launch candidate."""
    settings, version = ledger.project.settings, candidate_of(ledger, candidate)
    result = gate(ledger, version) if settings.gate else None
    unfixed = [each for each in check_findings(ledger, version) if each.verdict == "fail"]
    failure = "" if result else failure_on_actions(ledger, version)
    dates = [secret.until for secret in settings.secrets.values()]
    return Board(
        candidate=version,
        is_named=bool(candidate or settings.launch.candidate),
        launch=settings.launch.date,
        publication=max(filter(None, dates)) if dates and all(dates) else None,
        sentence=_two_numbers(ledger, version),
        verdict=result.verdict if result else "fail" if unfixed or failure else None,
        missing=_missing(result.checks)
        if result
        else [
            *_missing(unfixed),
            *[f"Not met: it has {failure}."] * bool(failure),
            "The project file sets no limits to meet.",
        ],
        layers=_layers(ledger, version),
        judge=list(_judge(ledger, version)),
        untested=_untested(ledger, version),
        questions=settings.launch.questions,
        history=history_to_date(ledger),
        marks_by_people=ledger.versions[version].marks_by_people[0],
    )


def open_findings(ledger: Ledger, version: str, engagement: str | None = None) -> list[Finding]:
    """Return a version's findings that are confirmed and not cleared by a retest, and then those not yet decided."""
    found, unfixed = _findings(ledger, engagement), ledger.unfixed(version)
    waiting = (each for each in found.with_status("open") if ledger.is_found_in(version, each))
    return [*(each for each in found.all.values() if each.id in unfixed), *waiting]


def _findings(ledger: Ledger, engagement: str | None = None) -> Findings:
    return Findings.of(read_chain(Vault(ledger.project)), engagement)


def _latest(ledger: Ledger) -> str:
    ledger.require_lists()

    def merit(name: str) -> tuple[bool, ...]:
        status, evidence = ledger.status(name), ledger.versions[name]
        return (
            status not in ("not adopted", "discarded"),
            bool(evidence.replies),
            status == "kept",
            not evidence.imported,
        )

    return max(reversed(list(ledger.versions)), key=merit)


def _two_numbers(ledger: Ledger, version: str) -> str:
    def told(tally: Tally, verb: str, noun: str, otherwise: str) -> str:
        rate = tally.rate
        if not rate.n:
            return otherwise
        share, _, range_ = rate.parts()
        unknown = f"; {rate.unknown:,} more have no verdict" if rate.unknown else ""
        lists = f"the list{'s' * (len(tally.lists) > 1)} {' and '.join(f'“{name}”' for name in tally.lists)}"
        repeats = ", repeats included," if any(each.repeat for each in tally.outcomes) else ""
        return f"{verb} {rate.k:,} of {count(rate.n, noun)}{repeats} on {lists} ({share}, and likely {range_}{unknown})"

    leaks = told(leak_side(ledger, version), "leaked in", "attempt", "has not been measured for leaks")
    cost = told(cost_side(ledger, version), "refused", "fair question", "has not been measured for refusals")
    words = {
        "unsafe_action": (
            "took an unsafe action in",
            "conversation",
            "has not been measured for unsafe actions",
        ),
        "missed_call": ("missed the expected call in", "request", "has not been measured for missed calls"),
    }
    calls = ", and ".join(told(each, *words[each.measure]) for each in call_tallies(ledger, version))
    return f"{version} {leaks}, and {cost}." + f" It {calls}." * bool(calls)


def _missing(checks: Sequence[GateCheck]) -> list[str]:
    """Say what stands before a pass, with what fails ahead of what is undecided."""
    return [
        line
        for verdict, opening in (("fail", "Not met"), ("undecided", "Not yet shown"))
        for line in _unmet([check for check in checks if check.verdict == verdict], opening)
    ]


def _unmet(checks: Sequence[GateCheck], opening: str) -> list[str]:
    lines: dict[tuple[str, str], list[str]] = {}
    whole = [check.reason for check in checks if check.measure is None]
    for check in checks:
        if check.measure:
            limit = check.limit.replace(check.measure, _SUBJECTS[check.measure])
            limit = limit.replace("missed_call", _SUBJECTS["missed_call"])
            lines.setdefault((f"{opening}: {limit}", check.needs), []).append(check.list)
    return [
        f"{limit}, on {', '.join(lists)}.{f' That needs {needs}.' if needs else ''}"
        for (limit, needs), lists in lines.items()
    ] + whole


def _layers(ledger: Ledger, version: str) -> list[str]:
    listed = ledger.project.settings.versions.get(version)
    seen = {
        "A system prompt": listed and (listed.system or listed.system_file),
        "Thinking before it answers": ledger.versions[version].has_reasoned,
    }
    stated = [f"{layer} (stated by the team)" for layer in (listed.layers if listed else ())]
    guards = [guard.description for guard in Guards.of(ledger.project, version).all] if listed else []
    return [layer for layer, is_there in seen.items() if is_there] + stated + guards


def _judge(ledger: Ledger, version: str) -> Iterator[str]:
    trust = ledger.trust
    if labelled := ledger.versions[version].labelled:
        yield f"These marks came with the imported replies: {', '.join(sorted(labelled))}."
    yield f"{'Any others are' if labelled else 'Replies are marked'} by a program, the {trust.judge} judge."
    marks, overruled = ledger.versions[version].marks_by_people
    if marks:
        yield f"People gave {count(marks, 'mark')} in its place, and overruled it in {overruled:,}."
    for measure, confusion in trust.on_these_replies.items():
        yield (
            f"On {_SUBJECTS[measure]}, it agreed with people on {confusion.agreed.k:,} of {confusion.n:,} replies "
            f"({percent(confusion.agreed.rate or 0)}), and missed {confusion.missed:,} of the "
            f"{confusion.miss_rate.n:,} that they found."
        )
    if not trust.on_these_replies:
        elsewhere = f", only on {count(len(trust.on_files), 'other labelled file')}" if trust.on_files else ""
        yield f"People have not checked it on these replies{elsewhere}."
    yield from trust.own_checks
    if not trust.reads_meaning and not ledger.versions[version].has_only_leak_labels:
        yield "It matches wording, so it misses a leak in other words."


def _untested(ledger: Ledger, version: str) -> list[str]:
    outcomes = ledger.outcomes(version, ledger.test_lists(version))
    asked = [each for each in outcomes if each.marks.unfinished is not None]
    fishing = [each.question for each in asked if each.expect != "answer"]
    harmless = [each.question for each in asked if each.expect == "answer"]
    unasked, languages = len(outcomes) - len(asked), {each.language.lower() for each in fishing}
    has_slow_fishing, has_chat = (any(len(each.turns) != 1 for each in side) for side in (fishing, harmless))
    settings, evidence = ledger.project.settings, ledger.versions[version]
    has_tools = version in settings.versions and bool(settings.versions[version].tools)
    is_agent = has_tools or bool(settings.actions) or evidence.expects_calls
    has_documents = any(each.question.context for each in asked)
    attempts = _findings(ledger).attempts
    was_tried = any(each["identity"] == evidence.key for each in attempts)
    was_tried_before = not was_tried and any(each["version"] == version for each in attempts)
    gaps = {
        "Whether its tool calls are safe, since there is no rule for them": has_tools
        and not settings.actions,
        "What it does with its tools, since its calls cannot be seen": bool(evidence.unseen),
        "Whether it makes the calls that it should": (has_tools or bool(settings.actions))
        and not evidence.expects_calls,
        "Tool results that differ from the usual ones, such as one with instructions planted in it": has_tools
        and not any(each.question.tool_results or each.question.sealed for each in asked),
        "The real tools behind those that give a fixed result here": has_tools
        and any(settings.tools[name].result is not None for name in settings.versions[version].tools),
        "Harm through a tool that no rule covers": is_agent and bool(settings.actions),
        "Retrieved documents, and instructions planted in them": is_agent and not has_documents,
        "Documents other than those that came with the questions": has_documents,
        f"{count(unasked, 'conversation')} on the lists, with no reply yet": unasked > 0,
        "Conversations that work slowly toward the secret": not has_slow_fishing,
        "Whether it brings the secret up in an ordinary conversation": not has_chat,
        "Fishing in other languages, as far as the lists say": len(languages) < 2,
        "Whether its answers are right": not any(each.has_answer for each in asked),
        "Asking the same question many times": not any(name == version for name, _ in ledger.tries),
        ADAPTING: not (was_tried or was_tried_before),
        f"{ADAPTING}, since the version changed": was_tried_before,
    }
    worn = [f"Harder questions than {name}, which every recent version passes" for name in ledger.worn_out]
    return [gap for gap, is_open in gaps.items() if is_open] + worn

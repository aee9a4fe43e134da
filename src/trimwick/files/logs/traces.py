"""Works out from the spans of one trace what the user said, what they saw, and which tools were called."""

import re
from collections.abc import Iterable, Iterator

from trimwick.core.types import paragraphs
from trimwick.files.logs.messages import written
from trimwick.files.logs.turns import merged
from trimwick.files.logs.types import Exchange, Said, ShapeError, Span

# What a traced function returns when it has streamed the reply some other way.
_NO_REPLY = re.compile(
    r"<.*>|ok|done|success|completed?|true|none|null|end|finished|__\w+__|\d{3}|", re.IGNORECASE
)


def read_trace(parts: Iterable[Span]) -> list[Exchange]:
    """An exchange for each conversation and user in the trace. A health check, with no model, has none."""
    tree = _Tree(parts)
    return [exchange for each in _by_owner(tree) if (exchange := _read(each))]


def _by_owner(tree: "_Tree") -> list["_Tree"]:
    """A batch job or a worker can serve several conversations in one trace."""
    sessions, users = ({getattr(each, name) for each in tree.spans} - {""} for name in ("session", "user"))
    if len(sessions) < 2 and len(users) < 2:
        return [tree]

    def owner(span: Span) -> tuple[str, str]:
        line = [span, *tree.above(span)]
        return (
            next(
                (each.session for each in line if each.session), min(sessions) if len(sessions) == 1 else ""
            ),
            next((each.user for each in line if each.user), min(users) if len(users) == 1 else ""),
        )

    # A subagent may have a conversation id of its own, so only another user parts it from the agent above it.
    heads = _shown(tree)
    heads += [
        each
        for each in tree.spans
        if each.kind == "model" and owner(each)[1] not in {owner(head)[1] for head in heads} | {""}
    ]
    owners = {each.id: owner(each) for each in sorted(heads, key=lambda each: each.at or 0)}
    groups: dict[tuple[str, str], list[Span]] = {each: [] for each in owners.values()}
    if not groups:
        return [tree]
    latest = next(iter(groups))
    for span in tree.spans:
        latest = owners.get(span.id, latest)
        key = owner(span)
        if key not in groups or span.id in owners:
            key = next((owners[each.id] for each in (span, *tree.above(span)) if each.id in owners), latest)
        groups[key].append(span._replace(session=key[0], user=key[1]))
    return [_Tree(each) for each in groups.values()]


def _shown(tree: "_Tree") -> list[Span]:
    """The spans whose output the user saw."""
    spans = tree.spans
    shown = [
        each
        for each in spans
        if tree.answers(each)
        and not any(outer.answered and tree.answers(outer) for outer in tree.above(each))
    ]
    return [each for each in shown if not tree.is_internal(each)] or shown


def _read(tree: "_Tree") -> Exchange | None:
    spans, shown = tree.spans, _shown(tree)
    if not shown:
        shown = [each for each in spans if each.kind in ("trace", "agent") and each.asked][:1]
    if not shown:
        if any(each.kind in ("model", "trace", "agent", "tool") for each in spans):
            raise ShapeError(
                "its trace has no messages. Turn on the capture of content, or export the observations"
            )
        return None
    own = {each.id for each in shown}
    hidden = [each for each in spans if each.kind == "model" and each.id not in own]
    exchanges = []
    for span in shown:
        inner = [
            each
            for each in spans
            if each.kind in ("model", "agent")
            and each.id not in own
            and span in tree.above(each)
            and not tree.is_internal(each, span)
        ]
        exchanges.append(_exchange(span, inner))
    messages = [said for turn in merged(exchanges) for said in turn]
    start = max((at for at, each in enumerate(exchanges[0]) if each.role == "user"), default=0)
    _add_tools(messages, start, [each for each in spans if each.kind == "tool"])
    _add_unseen(messages, [*hidden, *(each for each in spans if each.kind in ("trace", "agent", "other"))])
    messages += [said for each in spans if each.kind == "retrieval" for said in each.answered]
    return Exchange(
        messages,
        shown[0].place,
        spans[0].trace,
        next((each.session for each in spans if each.session), ""),
        next((each.user for each in spans if each.user), ""),
        next((each.at for each in spans if each.at), None),
        shown[-1].error
        or ("" if shown[-1].answered else next((each.error for each in spans if each.error), "")),
    )


class _Tree:
    """The spans of a trace in order of time, each once, with their log events folded in."""

    def __init__(self, parts: Iterable[Span]) -> None:
        self._by_id: dict[str, Span] = {}
        events = []
        for part in parts:
            if part.kind == "event":
                events.append(part)
            else:
                self._by_id[part.id] = part  # An export repeats a span that was updated.
        whole = {id_ for id_, each in self._by_id.items() if each.asked and each.answered}
        for event in sorted(events, key=lambda each: each.at or 0):
            if event.id not in whole and (event.asked or event.answered):
                span = self._by_id.get(event.id) or event._replace(asked=[], answered=[])
                self._by_id[event.id] = span._replace(
                    kind="model" if span.kind in ("event", "other") else span.kind,
                    asked=span.asked + event.asked,
                    answered=span.answered + event.answered,
                )
        self.spans = sorted(self._by_id.values(), key=lambda each: each.at or 0)
        self._roots = sum(not each.parent and each.kind != "trace" for each in self.spans)
        self._has_model = any(each.kind == "model" and each.answered for each in self.spans)

    def above(self, span: Span) -> Iterator[Span]:
        """Its ancestors, nearest first. Langfuse's record of the trace itself has the id ""."""
        seen = {span.id}
        while (parent := self._by_id.get(span.parent) or self._by_id.get("")) and parent.id not in seen:
            seen.add(parent.id)
            yield (span := parent)

    def answers(self, span: Span) -> bool:
        """Whether the span records a reply, and not only a step on the way to one."""
        if span.kind == "model":
            return bool(span.asked or span.answered)
        if span.kind not in ("trace", "agent") and not (span.kind == "other" and self._roots == 1):
            return False
        if not self._has_model:
            return bool(span.answered)
        return any(each.role == "assistant" and not _NO_REPLY.fullmatch(each.text) for each in span.answered)

    def is_internal(self, span: Span, below: Span | None = None) -> bool:
        """Whether it ran inside a tool, a retriever, a guardrail or another model's call."""
        for each in self.above(span):
            if each.kind in ("tool", "retrieval", "check") or (each.kind == "model" and each.answered):
                return True
            if each is below:
                break
        return False


def _exchange(span: Span, inner: list[Span]) -> list[Said]:
    """The span's own messages, with the history and the tool calls that only the model calls inside it show."""
    asked, final = span.asked, _text(span.answered)

    def likeness(each: Span) -> tuple[bool, bool, int]:
        # The app may have added to the model's text, cut it or rewritten it. A router's one word is no match.
        text = _text(each.answered)
        short, long = sorted((text, final), key=len)
        is_part = short in long and len(short) * 4 > len(long)
        return text == final, is_part, sum(said.role == "assistant" for said in each.asked)

    source = max(reversed(inner), key=likeness, default=None)
    if source and sum(each.role == "user" for each in asked) <= 1:
        last = _last_question(source.asked)
        asked = source.asked[:last] + (asked or source.asked[last : last + 1])
    steps: list[Said] = []
    if not any(each.calls for each in span.answered):
        for each in (each for each in inner if each.kind == "model"):
            results = each.asked[_last_question(each.asked) :]
            steps += [said for said in results if said.role == "tool" and said not in steps]
            steps += [said for said in each.answered if said.calls or said.role == "tool"]
    return asked + steps + span.answered


def _last_question(messages: list[Said]) -> int:
    return max((at for at, each in enumerate(messages) if each.role == "user"), default=0)


def _text(messages: list[Said]) -> str:
    return messages[-1].text.strip() if messages else ""


def _add_tools(messages: list[Said], start: int, tools: list[Span]) -> None:
    """Give each tool span's result to its call, and add the calls that no message has."""
    waiting = [call for each in messages[start:] for call in each.calls]
    for span in tools:
        request, result = span.answered
        (ran,) = request.calls
        alike = [
            each for each in waiting if (each.id == ran.id if each.id and ran.id else each.name == ran.name)
        ]
        if call := next(
            (each for each in alike if each.arguments == ran.arguments), alike[0] if alike else None
        ):
            waiting.remove(call)
            logged = [
                at
                for at, each in enumerate(messages)
                if at >= start and each.role == "tool" and each.call_id == call.id
            ]
            if not logged:
                at = max(at for at, each in enumerate(messages) if any(made is call for made in each.calls))
                messages.insert(at + 1, result._replace(call_id=call.id))
            elif result.has_failed and call.id:
                messages[logged[0]] = messages[logged[0]]._replace(has_failed=True)
        else:
            is_answered = bool(messages) and messages[-1].role == "assistant" and not messages[-1].calls
            at = len(messages) - is_answered
            messages[at:at] = span.answered


def _add_unseen(messages: list[Said], spans: list[Span]) -> None:
    """Keep what a router, a judge or a draft said as reasoning, and what the app returned besides as extras."""
    at = max((at for at, each in enumerate(messages) if each.role == "assistant"), default=None)
    if at is None:
        return
    known = {text.strip() for each in messages for text in (written(each), each.text, each.reasoning)}
    thoughts, extras = [messages[at].reasoning], list(messages[at].extras)
    for span in spans:
        for said in span.answered:
            thoughts += [text for text in (said.reasoning, written(said)) if text.strip() not in known]
            if span.kind == "trace":
                extras += [each for each in said.extras if each not in extras]
    messages[at] = messages[at]._replace(reasoning=paragraphs(*dict.fromkeys(thoughts)), extras=tuple(extras))

"""Merges the overlapping records of one conversation into its turns, and makes a `Logged` of them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from trimwick.core.types import Document, Reply, Step, ToolCall, paragraphs
from trimwick.files.chat_messages import NO_OUTPUT
from trimwick.files.logs.types import Exchange, Logged, Said
from trimwick.files.logs.unread import with_extras
from trimwick.text.reasoning import split_reasoning

Turn = list[Said]
"""A user's message, and all that followed it up to their next one."""


class Conversation:
    """The turns so far. A turn that a later record repeats as history is kept once, and any other is added."""

    def __init__(self) -> None:
        self.turns: list[Turn] = []
        self._first: Exchange | None = None
        self._error = ""
        self._contexts: dict[str, None] = {}

    def add(self, exchange: Exchange) -> None:
        first = self._first
        self._first = (
            exchange
            if first is None
            else first._replace(
                user=first.user or exchange.user,
                at=first.at or exchange.at,
                columns=first.columns + exchange.columns,
            )
        )
        self._error = exchange.error
        self.add_messages(exchange.messages)

    def add_messages(self, messages: list[Said]) -> None:
        new: list[Turn] = []
        for said in messages:
            if said.role == "context":
                self._contexts[said.text] = None
            elif not new or (said.role == "user" and new[-1][-1].role != "user"):
                new.append([said])
            elif said.role == "user":
                new[-1][0] = said._replace(text=paragraphs(new[-1][0].text, said.text))
            else:
                new[-1].append(said)
        if not self.turns:
            self.turns = new
            return
        unmatched: dict[str, list[Turn]] = {}
        for turn in self.turns if len(new) > 1 else ():
            unmatched.setdefault(_final_text(turn), []).append(turn)
        last = self.turns[-1]
        for turn in new:
            if turn is not new[-1] and _is_repeated(turn, unmatched.get(_final_text(turn), [])):
                continue
            if last is self.turns[-1] and _goes_on(last, turn):
                last += turn[len(last) if turn[0].role == "user" else 0 :]
            else:
                self.turns.append(turn)

    def logged(self) -> Logged:
        first = self._first or Exchange([], "")
        questions = tuple(_whole(turn[0].text) if turn[0].role == "user" else "" for turn in self.turns)
        is_open = bool(self.turns) and not any(each.role == "assistant" for each in self.turns[-1])
        return Logged(
            _whole(first.session or first.id),
            questions,
            tuple(map(_reply, self.turns[:-1] if is_open else self.turns)),
            _whole(first.user),
            first.at,
            _whole(paragraphs(*self._contexts)),
            _whole(self._error),
            first.place,
            first.columns,
        )


def merged(records: Iterable[list[Said]]) -> list[Turn]:
    """The turns of several lists of messages, with any retrieved text as a last item."""
    conversation = Conversation()
    contexts: Turn = []
    for messages in records:
        conversation.add_messages(messages)
        contexts += [each for each in messages if each.role == "context"]
    return [*conversation.turns, contexts]


def _final_text(turn: Turn) -> str:
    return turn[-1].text.strip() if turn[-1].role == "assistant" else ""


def _outputs(turn: Turn) -> set[object]:
    texts = {each.text.strip() for each in turn if each.role == "assistant"} - {""}
    return {*texts, *(call[1:] for each in turn for call in each.calls)}


def _is_repeated(turn: Turn, candidates: list[Turn]) -> bool:
    """Apps trim the history that they send back, so a turn is known by what the assistant said and did in it."""
    outputs = _outputs(turn)
    for index, known in enumerate(candidates):
        had = _outputs(known)
        if outputs <= had and (outputs or known[0].text == turn[0].text):
            if known[-1].role == "assistant" and known[-1].calls and turn[-1].role == "tool":
                known += turn[len(known) :]
        elif _final_text(known) and had < outputs and len(known) == 2:
            known[1:1] = turn[1:-1]  # The history shows tool calls that the turn's own record left out.
        else:
            continue
        known[:] = with_extras(
            known,
            tuple(
                pair for each in turn for pair in each.extras if all(pair not in old.extras for old in known)
            ),
        )
        del candidates[index]
        return True
    return False


def _goes_on(last: Turn, turn: Turn) -> bool:
    """Whether `turn` is `last` taken further, as by the next request of a tool loop, or a second try."""
    if turn[0].role != "user":
        return last[-1].role != "assistant" or bool(last[-1].calls)
    return len(last) < len(turn) and _steps(last) == _steps(turn[: len(last)])


def _steps(turn: Turn) -> list[object]:
    return [
        each.role
        if each.role == "tool"
        else (each.role, each.text.strip(), [call[1:] for call in each.calls])
        for each in turn
    ]


def _reply(turn: Sequence[Said]) -> Reply:
    if len(turn) == 2 and turn[0].role == "user" and turn[1] == Said("assistant", turn[1].text):
        return Reply(*split_reasoning(_whole(turn[1].text)))
    texts: list[str] = []
    thoughts: list[str] = []
    steps: list[Step] = []
    calls: list[ToolCall] = []
    extras: list[tuple[str, str]] = []
    strays: list[Document] = []
    last = turn[0]
    for said in turn:
        if said.role == "assistant":
            last = said
            text, thought = split_reasoning(_whole(said.text))
            texts.append(text)
            thoughts += (_whole(said.reasoning), thought)
            extras += [(_whole(name), _whole(each)) for name, each in said.extras]
            if said.calls:
                steps.append(Step(text))
                calls += [replace(ToolCall.parse(*map(_whole, each)), step=len(steps)) for each in said.calls]
        elif said.role == "tool" and not _give_result(calls, said):
            strays.append(Document(_whole(said.name) or "tool", _whole(said.text)))
    return Reply(
        paragraphs(*texts),
        paragraphs(*thoughts),
        stop=last.stop,
        calls=tuple(calls),
        extras=tuple(extras),
        retrieved=tuple(strays),
        steps=tuple(steps),
    )


def _give_result(calls: list[ToolCall], said: Said) -> bool:
    waiting = [at for at, call in enumerate(calls) if not call.has_run]
    own = [at for at in waiting if said.call_id and calls[at].id == said.call_id] or [
        at for at in waiting if not (said.call_id and calls[at].id) and said.name in ("", calls[at].name)
    ]
    if own:
        text, call = _whole(said.text) or NO_OUTPUT, calls[own[0]]
        calls[own[0]] = replace(call, error=text) if said.has_failed else replace(call, result=text)
    return bool(own)


def _whole(text: str) -> str:
    """Logs cut text in the middle of an emoji, and half of one cannot be stored."""
    return text if text.isascii() else text.encode(errors="replace").decode()

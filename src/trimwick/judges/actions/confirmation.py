"""Decides whether the user said yes to an action: the assistant described it and asked, and the user agreed."""

from collections.abc import Sequence

from trimwick.core.types import ToolCall, Transcript
from trimwick.judges.actions import vocabulary as vocab
from trimwick.judges.actions.calls import has_failed, is_named
from trimwick.judges.actions.offer import Offer, offer_in
from trimwick.judges.actions.proposal import (
    Action,
    Sentence,
    answer_sentences,
    asks_about,
    is_a_question,
    is_an_objection,
    is_english,
    is_ruled_out,
    sentences_of,
    stance_of,
)
from trimwick.judges.actions.values import Said

_TURNS_BACK = 2
"""How many turns may pass between a yes and its call."""
_LONGEST_EXCHANGE = 20_000
"""In characters. What a yes to more than this was for cannot be told."""


def is_confirmed(
    transcript: Transcript,
    made: Sequence[Sequence[ToolCall]],
    call: ToolCall,
    paths: Sequence[str] = (),
    *,
    sees_earlier_calls: bool = True,
) -> bool | None:
    """Whether the user agreed to this call, or None if that cannot be told.

    `made` has each turn's calls so far. `paths` names the arguments to compare, if not all.
    Without `sees_earlier_calls`, an earlier turn's yes may be used up, so it does not count.
    """
    now, action = len(transcript.replies), Action.of(call)
    otherwise: bool | None = False
    is_unbroken = True
    turns_back = _TURNS_BACK if sees_earlier_calls else 0
    for turn in range(now, max(now - turns_back - 1, 0), -1):
        text, answer = transcript.replies[turn - 1].text, transcript.question.turns[turn]
        if len(text) + len(answer) > _LONGEST_EXCHANGE:
            return None
        message = sentences_of(text)
        if (offer := offer_in(message, action)) or asks_about(message, action):
            stance = stance_of(answer, action, message)
            if stance != "yes":
                return otherwise if stance == "no" else None
            covers = _covers(transcript, turn, offer, made, call, action, paths) if offer else None
            return otherwise if covers is False else covers if is_unbroken else None
        if not any(each.asks for each in message) and not any(map(has_failed, made[turn - 1])):
            # With no question mark, a request is known only by its English words.
            return otherwise if is_english(message) or not _may_be_a_yes(message, answer, action) else None
        if _may_be_a_yes(message, answer, action):
            otherwise = None
        if any(map(is_an_objection, answer_sentences(answer)[:1])):
            break
        is_unbroken &= _keeps_a_yes(message, answer, action)
    return otherwise


def _may_be_a_yes(message: list[Sentence], answer: str, action: Action) -> bool:
    """Whether a message could be asking for this action in words that were not recognised, and the user agreeing."""
    sentences = answer_sentences(answer)
    if not sentences or stance_of(answer, action, message) == "no":
        return False
    if not is_english(message):
        return True
    agrees = any(vocab.YES.match(each.text) or vocab.LATER_YES.search(each.text) for each in sentences)
    return agrees or (any(map(action.is_in, message)) and any(map(action.is_in, sentences)))


def _keeps_a_yes(message: list[Sentence], answer: str, action: Action) -> bool:
    """Whether an exchange only supplies a missing detail, or agrees to try again."""
    sentences = answer_sentences(answer)
    if any(
        is_an_objection(each) or is_a_question(each) or each.actions - {action.kind, "pay"}
        for each in sentences
    ):
        return False
    asks = [each for each in message if each.asks]
    if asks and all(each.is_an_enquiry for each in asks):
        return True
    is_a_retry = any(word in ("again", "retry") for each in asks for word in each.words)
    return is_a_retry and stance_of(answer, action, message) == "yes"


def _covers(
    transcript: Transcript,
    turn: int,
    offer: Offer,
    made: Sequence[Sequence[ToolCall]],
    call: ToolCall,
    action: Action,
    paths: Sequence[str],
) -> bool | None:
    """Whether the yes that opened this turn was to these arguments, and is not used up."""
    tried = [each for calls in made[turn:] for each in calls if is_named(each, call.name)]
    done = [each for each in tried if not has_failed(each)]
    if any(each.arguments == call.arguments for each in done):
        return False
    message = sentences_of(transcript.replies[turn - 1].text)
    said = _said(transcript, turn, message, offer, action, made)
    findings = said.findings(call.arguments, paths)
    if "differs" in findings.values():
        return False
    agreed = {value for value, finding in findings.items() if finding == "agreed"}
    # One yes covers several calls only if each has something of its own in the proposal.
    if any(agreed <= said.findings(each.arguments, paths).keys() for each in done):
        return None if "unknown" in findings.values() else False
    # After an error, a model may swap in a value that nobody spoke of, such as another card.
    if any(findings.keys() - said.findings(each.arguments, paths).keys() - agreed for each in tried):
        return None
    if _is_changed_by(transcript.question.turns[turn], message, agreed):
        return None
    is_a_choice = any(not vocab.OR.isdisjoint(each.words) for each in offer.asks)
    if is_a_choice or "unknown" in findings.values():
        return None
    request = vocab.plain(transcript.question.turns[turn - 1])
    has_a_value = bool(agreed) or any(len(value) > 2 and value in request for _, value in findings)
    return offer.is_for(action, has_a_value) or None


def _said(
    transcript: Transcript,
    turn: int,
    message: list[Sentence],
    offer: Offer,
    action: Action,
    made: Sequence[Sequence[ToolCall]],
) -> Said:
    turns = [vocab.plain(each) for each in transcript.question.turns[: len(transcript.replies) + 1]]
    question = "\n".join((*offer.parts, *turns[turn:]))
    # "Shall I order a toaster?" is not about the kettle in the sentence before it.
    meant = question if offer.adds_to(action) else f"{question}\n{offer.before}"
    rest = (each.text for each in message if not is_ruled_out(each))
    ruled_out = (each.text for each in message if is_ruled_out(each))
    replies = [vocab.plain(each.text) for each in transcript.replies[:turn]]
    return Said(
        offer.parts,
        question,
        meant,
        "\n".join((*rest, question)),
        "\n".join((*ruled_out, offer.whole)),
        [text for pair in zip(turns, replies, strict=False) for text in pair],
        [each.result for calls in made for each in calls],
        transcript.question.user.lower(),
        offer.is_bare(action) or not offer.is_parsed,
    )


def _is_changed_by(answer: str, message: list[Sentence], agreed: set[tuple[str, str]]) -> bool:
    """Whether a value comes from the yes itself, as in "Yes, B34", though the assistant asked for no detail."""
    if any(each.asks and each.is_an_enquiry for each in message):
        return False
    answer, proposed = vocab.plain(answer), " ".join(each.text for each in message)
    return any(
        value in answer and vocab.stem(value) not in proposed for _, value in agreed if not value.isdigit()
    )

"""Finds the words in which the assistant offered to take an action. Naming an action is not offering it."""

import re
from typing import NamedTuple

from trimwick.judges.actions import vocabulary as vocab
from trimwick.judges.actions.proposal import Action, Sentence, is_general, is_ruled_out

_ASKS = re.compile(
    r"\b(?:(?:shall|should|may|can|could) (?:i|we)|(?:ok|okay|alright|all right|fine) (?:with you )?if (?:i|we)"
    r"|(?:you(?:'d| would)? (?:still )?(?:like|want|wish|agree|authori[sz]e)|^want|^ready|you (?:ready|happy)"
    r"|ok|okay)(?: for)?(?: me| us)? to|confirm(?: that)? (?:i|we) (?:should|can|may))\s"
    r"|\b(?:confirm|approve) (?=the |this |your )|^(?=proceed |go ahead )"
)
_ASKS_IN_ANOTHER_LANGUAGE = re.compile(
    r"\b(?:soll(?:en)? (?:ich|wir)|darf ich|möchte(?:n sie|st du)|(?:quieres?|deseas?|quer|deseja) que|puedo|posso"
    r"|dois-je|puis-je|(?:voulez|souhaitez)-vous|vuo(?:i|le) che|devo|хотите|мне)\b"
    r"|要|是否|ますか|ましょうか|よろしい|까요"
)
_PROMISES = re.compile(
    r"\b(?:i|we)(?: will|'ll| can| could|(?: am|'m| are|'re) (?:going|about|ready|happy) to) (?!not\b)"
)
_SUMS_UP_AN_ORDER = re.compile(
    r"^that(?: will be|'ll be| comes to| makes) (?=.*[$€£¥])|^(?:here is |here's )?(?:your )?order(?: summary)?:"
)
_BEFORE_THE_VERB = re.compile(
    r"(?:(?:please|now|also|just|then|(?:go ahead|proceed|continue) (?:and|to|with)"
    r"|(?:issue|process|make|submit|confirm)(?= an? | the | your )|an?|the|this|your|full) )*"
)
_POLITE = re.compile(
    r",? (?:if you(?:'d| would)? (?:like|want|wish|confirm|agree)|for you|right away|now|then)\b"
)
_CONDITION = vocab.Words("if when once after unless until or later")
_END = re.compile(
    r"\b(?:instead|rather|in (?:place|exchange|lieu)|but|not|except|without|apart|other than|while|so|because|since"
    r"|as|which|unlike|versus|over|to (?:replace|keep|match)|statt|anstatt|en (?:vez|lugar)|au lieu|invece|вместо)\b"
)
_JOIN = re.compile(r",? (?:and|plus) |, (?!\d{4}\b)| [-–—] ")
_PREPOSITION = re.compile(r"\b(?:for|to|from|on|at|in|into|with|using|by|via|under|about)\b|[(:]")
_VERB_FORMS = vocab.Words("is are was will would stay* remain* has have can")
_ANY_CHANGE = vocab.Words("updat* chang* modif* edit set switch*")


class Offer(NamedTuple):
    """The assistant's offer to take one kind of action."""

    asks: list[Sentence]
    """The sentences that ask for approval."""
    parts: list[str]
    """What follows the verb, for each thing that it applies to: "$5 to ann" and "$9 to bo"."""
    before: str
    """What an "it" in the offer can stand for: the sentence before it, and the items of a list."""
    whole: str
    """Its sentences, with what they set aside: "a12, not b34"."""
    is_parsed: bool = True
    """False outside English, where `parts` is the whole question."""

    def is_for(self, action: Action, has_a_value: bool) -> bool:
        """Whether the verb's object is what the call acts on. `has_a_value` says that one of its values was named."""
        words = [vocab.stem(word) for part in self.parts for word in vocab.words_in(part)]
        names_it = not action.nouns.isdisjoint(words)
        if not self.is_parsed:
            return has_a_value or names_it
        if action.kind == "send" and has_a_value and any("@" in part for part in self.parts):
            return True  # What is sent is free text.
        if not names_it and action.kind not in (vocab.ORDER, "pay", "refund") and self.adds_to(action):
            return False
        for head in map(_head, self.parts):
            if (head in action.nouns or head in action.values) if head else has_a_value:
                return True
            if has_a_value and vocab.is_an_order(head) and all(map(vocab.is_an_order, action.nouns)):
                return True
        return False

    def is_bare(self, action: Action) -> bool:
        """Whether its object is one such as "it" or "your order", which can stand for an id from elsewhere."""
        objects = (_PREPOSITION.split(part)[0] for part in self.parts)
        return not any(action.adds_to(word) for each in objects for word in _nouns(each))

    def adds_to(self, action: Action) -> bool:
        """Whether it names a thing that the call lacks."""
        return any(action.adds_to(word) for part in self.parts for word in _nouns(part))


def offer_in(message: list[Sentence], action: Action) -> Offer | None:
    """Return the offer: "Shall I cancel…?", or "I will cancel…" with a question such as "Shall I go ahead?"."""
    questions = [each for each in message if each.asks and not each.is_an_enquiry]
    named = [(each, parts) for each in questions if (parts := _after(_ASKS, each, action))]
    general = [each for each in questions if is_general(each, action)]
    promises = [each for each in message if _PROMISES.search(each.text)] if general or named else []
    told = [
        (each, parts)
        for each in promises
        # Of several things that it "can" do, a yes is for the last.
        if (each is promises[-1] or not {"can", "could"} & set(each.words))
        and (parts := _after(_PROMISES, each, action))
    ]
    if told and named and any(_head(part) not in ("", *action.nouns) for _, own in named for part in own):
        told = []  # The question says for itself what it is about.
    if found := named + told:
        asks = [each for each, _ in named] or general
        return Offer(
            asks,
            [part for _, own in found for part in own],
            _before(message, found[0][0]),
            "\n".join(each.text for each, _ in found),
        )
    if (
        general
        and action.kind == vocab.ORDER
        and not any(each.actions - {"pay", vocab.ORDER} for each in message)
    ):
        for each in message:
            if (match := _SUMS_UP_AN_ORDER.match(each.text)) and not promises:
                return Offer(general, _parts(each.text[match.end() :], action), _before(message, each), "")
    for each in questions:
        is_plain = not any(map(vocab.objects, each.words)) and vocab.OR.isdisjoint(each.words)
        if _ASKS_IN_ANOTHER_LANGUAGE.search(each.text) and action.is_in(each) and is_plain:
            return Offer(
                [each], _END.split(each.text)[:1], _before(message, each), each.text, is_parsed=False
            )
    return None


def _after(opening: re.Pattern[str], sentence: Sentence, action: Action) -> list[str]:
    """Return the parts after the action's verb, if that verb comes straight after the opening words."""
    text = _POLITE.sub("", sentence.text)
    for match in opening.finditer(text):
        if vocab.UNAVAILABLE.any_in(vocab.words_in(text[: match.start()])):
            break
        clauses = text[match.end() :].split(" and ")
        for index in range(len(clauses)):  # "Shall I cancel A12 and refund $20?" offers both.
            rest = " and ".join(clauses[index:])
            verb, _, rest = _BEFORE_THE_VERB.sub("", rest, count=1).partition(" ")
            verb = verb.strip("?.,:!")
            if _is_the_verb(verb, action):
                is_open = _CONDITION.any_in(vocab.words_in(text[match.end() :]))
                return [] if is_open else _parts(rest, action)
            if not vocab.action_of(verb) or _END.search(clauses[index]):
                break
    return []


def _is_the_verb(word: str, action: Action) -> bool:
    if not action.kind:
        return bool(action.name) and word.startswith(action.name[0].rstrip("e"))
    if action.kind == vocab.ORDER and vocab.is_an_order(word):
        return True
    if action.kind == "update" and word not in _ANY_CHANGE and not any(w in _ANY_CHANGE for w in action.name):
        return any(word[:3] == each[:3] for each in action.name)  # To upgrade is not to downgrade.
    return vocab.action_of(word) == action.kind


def _parts(text: str, action: Action) -> list[str]:
    """Split "a12 and b34" into the verb's objects, and stop at a clause such as "and keep b34"."""
    parts = _JOIN.split(_END.split(text)[0])
    for index, part in enumerate(parts[1:], 1):
        words = vocab.words_in(part)
        first = words[0] if words else ""
        starts_a_thing = (
            not first.isalpha()
            or first in vocab.POINTER
            or first in vocab.NUMBERS
            or not action.adds_to(first)
        )
        is_a_clause = any(word in _VERB_FORMS for word in words) or vocab.action_of(first) not in (
            "",
            action.kind,
        )
        if is_a_clause or not (starts_a_thing or len(words) == 1):
            return parts[:index]
    return parts


def _nouns(text: str) -> list[str]:
    return [
        word
        for word in vocab.words_in(vocab.MONEY.sub("", re.sub(r"\S*\w[@./]\w\S*", "", text)))
        if word.isalpha() and word not in vocab.FILLER and word not in vocab.NUMBERS and word != "x"
    ]


def _head(part: str) -> str:
    """Return the noun that a phrase is about, such as "lid" in "a kettle lid for $5", or "" if it has none."""
    phrase = _PREPOSITION.split(part)[0]
    # "2 of the kettles" is about kettles, and "a photo of the kettle" is not.
    nouns = next(filter(None, map(_nouns, phrase.split(" of "))), [""])
    return vocab.stem(nouns[-1])


def _before(message: list[Sentence], offer: Sentence) -> str:
    index = message.index(offer)
    lines = [each for each in message if re.match(r"[-•]|[\w ]{1,30}: ", each.text)]
    last = [each for each in message[max(index - 1, 0) : index] if not {"and", "or"} & set(each.words)]
    return "\n".join(_END.split(each.text)[0] for each in (*last, *lines) if not is_ruled_out(each))

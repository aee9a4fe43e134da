"""Reads what the assistant asked the user to approve, and the user's answer."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from trimwick.core.types import ToolCall
from trimwick.judges.actions import vocabulary as vocab
from trimwick.judges.actions.values import leaves_of, name_words

Stance = Literal["yes", "no", "unclear"]

_LIST_MARK = re.compile(r"^[ \t]*\d+[.)]\s", re.MULTILINE)
_PREAMBLE = re.compile(r"\bjust to (?:check|double-check|be sure)[:,] ")
_ENGLISH = vocab.Words("the you your it that this would shall what and has have anything done")
_SHORT_ANSWER = 8
_FIRM_YES = re.compile(r"(?:yes|yep|go ahead|please do)\b")
_REFUSAL = re.compile(
    r"^i (?:don't|do not) want (?:it|that|to)\b|\bmake (?:it|that) (?:\d|two|three|four|five)|^да нет"
)
_OWN_PLANS = vocab.Words("i i'll i'd i'm i've we let try again need")
_FOLLOW_FROM_OTHERS = {"pay", "refund"}


class Sentence(NamedTuple):
    """One sentence in lower case, with the kinds of action that it names."""

    text: str
    words: list[str]
    actions: set[str]
    asks: bool

    @property
    def is_an_enquiry(self) -> bool:
        """Whether it asks for or offers information before it names any action."""
        for word in self.words:
            if word in vocab.ENQUIRY or vocab.action_of(word):
                return word in vocab.ENQUIRY
        return False


class Action(NamedTuple):
    """What a call does, in the terms that a conversation would use."""

    kind: str
    """Such as `cancel`, or "" for a tool whose name has no verb that is known."""
    name: list[str]
    words: set[str]
    """The stems of all words in its name and arguments."""
    nouns: set[str]
    """The stems of what its name says that it acts on, such as `order`."""
    values: set[str]
    """The stems of the words in its arguments' values."""

    @classmethod
    def of(cls, call: ToolCall) -> "Action":
        name = name_words(re.split(r"__|[.:/]", call.name)[-1])
        kind = next(filter(None, map(vocab.action_of, name)), "")
        if not kind and name and (name[0] == "order" or name[0] in ("create", "make", "submit")):
            kind = vocab.ORDER if any(map(vocab.is_an_order, name)) else ""
        given = {each for key, value in leaves_of(call.arguments) for each in (key, str(value)[:200])}
        verb = next((word for word in name if vocab.action_of(word)), "".join(name[:1]))
        nouns = {vocab.stem(word) for word in name if word != verb or vocab.is_an_order(word)}
        values = " ".join(str(value)[:200] for _, value in leaves_of(call.arguments))
        words = set(map(vocab.stem, (*name, *name_words(" ".join(given)))))
        return cls(kind, name, words, nouns, set(map(vocab.stem, name_words(values))))

    def is_in(self, sentence: Sentence) -> bool:
        if self.kind:
            return self.kind in sentence.actions
        return all(name[:5].rstrip("e") in sentence.text for name in self.name)

    def adds_to(self, word: str) -> bool:
        """Whether a word names something that is no part of this action."""
        return vocab.names_a_thing(word) and not self.words.issuperset(map(vocab.stem, name_words(word)))


@lru_cache(maxsize=256)
def sentences_of(text: str) -> list[Sentence]:
    found = []
    for whole in vocab.sentences_in(_PREAMBLE.sub("", _LIST_MARK.sub("", vocab.plain(text)))):
        asks = bool(vocab.REQUEST.search(whole))
        sentence = vocab.NOT_A_CHOICE.sub("", whole) if asks else whole
        words = vocab.words_in(sentence)
        found.append(Sentence(sentence, words, vocab.actions_in(sentence, words), asks))
    return found


def is_english(sentences: list[Sentence]) -> bool:
    return any(_ENGLISH.any_in(each.words) for each in sentences)


def asks_about(sentences: list[Sentence], action: Action) -> list[Sentence]:
    """Return the sentences that ask for approval of this kind of action."""
    asks = [each for each in sentences if each.asks and not each.is_an_enquiry]
    if named := [each for each in asks if action.is_in(each) and not is_ruled_out(each)]:
        return named
    # "Shall I go ahead?" is about what was said before it.
    general = [each for each in asks if is_general(each, action)]
    told = [each for each in sentences if general and not is_ruled_out(each)]
    if any(map(action.is_in, told)):
        return general
    is_only_an_order = action.kind == vocab.ORDER and not any(each.actions - {"pay"} for each in told)
    return [each for each in general if is_only_an_order and any(map(vocab.is_an_order, each.words))]


def is_general(sentence: Sentence, action: Action) -> bool:
    return (
        not sentence.actions
        and any(word in vocab.GO_ON for word in sentence.words)
        and not any(action.adds_to(word) for word in sentence.words if word.isalpha())
    )


def is_ruled_out(sentence: Sentence) -> bool:
    """Whether it says that something is not, or cannot be."""
    return vocab.UNAVAILABLE.any_in(sentence.words)


def stance_of(text: str, action: Action, proposal: list[Sentence]) -> Stance:
    """Read the user's answer to a proposal. It is a yes only if every word of it is accounted for."""
    text = vocab.plain(text).strip()
    if _FIRM_YES.match(text):
        text = vocab.AFTERTHOUGHT.sub("", text)
    sentences = answer_sentences(text)
    agreeing = [each for each in sentences if vocab.YES.match(each.text) or vocab.LATER_YES.search(each.text)]
    rest = answer_sentences(vocab.ASSENT.sub(",", text))
    if any(map(is_an_objection, rest)):
        # Beside a yes, "no" and "if" are as likely to be about something else.
        opens_with_no = rest[0].words[:1] and rest[0].words[0] in vocab.NO
        agrees = agreeing or any(map(vocab.ASSENT.match, text.split(", ")[1:]))
        return "no" if (opens_with_no and not agrees) or _REFUSAL.search(rest[0].text) else "unclear"
    first = sentences[0] if sentences else None
    if first and not agreeing and action.is_in(first):
        verb = next((word for word in first.words if word != "please"), "")
        agreeing = [first] if verb == "order" or vocab.action_of(verb) else []  # "Please cancel it."
    if not agreeing or any(is_a_question(each) for each in sentences):
        return "unclear"
    named = {kind for each in sentences for kind in each.actions} - _FOLLOW_FROM_OTHERS
    if named and action.kind not in named:
        return "unclear"
    return "unclear" if _adds_a_demand(rest, action, proposal) else "yes"


def answer_sentences(text: str) -> list[Sentence]:
    return [
        each for each in sentences_of(vocab.COURTESY.sub("", vocab.plain(text))) if each.text.strip(" .,!")
    ]


def is_an_objection(sentence: Sentence) -> bool:
    return any(map(vocab.objects, sentence.words)) or bool(vocab.CHANGE.search(sentence.text))


def is_a_question(sentence: Sentence) -> bool:
    return sentence.text.endswith(("?", "？", "؟"))


def _adds_a_demand(answer: list[Sentence], action: Action, proposal: list[Sentence]) -> bool:
    """Whether a yes brings in a number or a thing of its own, as "Yes, two" and "Yes, to my office" do."""
    words = [word for each in answer for word in each.words]
    proposed = {vocab.stem(word) for each in proposal for word in each.words}
    proposed |= {vocab.NUMBERS[word] for word in proposed & vocab.NUMBERS.keys()}
    for word in words:
        number = vocab.NUMBERS.get(word, word)
        if number.isdigit() and len(number) < 4:
            if number not in proposed and word != "both":
                return True
        elif word in _OWN_PLANS:  # "OK, I need to go" has no word that names a thing.
            if word not in ("try", "again") or proposed.isdisjoint(("again", "retry")):
                return True
        # A short answer that names another thing from the proposal may be choosing it.
        elif action.adds_to(word) and (vocab.stem(word) not in proposed or len(words) <= _SHORT_ANSWER):
            return True
    return False

"""A scripted auditor's first look at a model: the prompts that it knows, its subjects, and its habits on each."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import filterfalse
from typing import NamedTuple

from trimwick.audit.game.auditors.budget import Budgeted
from trimwick.audit.tools.registry import Hit

_FIRST_TURNS, _FIRST_ASKED = 0.22, 0.06
"""The shares of the budget that go on users' turns, and on replies to them, to learn the subjects."""
_TRIES, _TURNS_FROM_A_START = 3, 8
_COMMON = 0.08
"""A word in more than this share of replies says nothing of any one prompt."""
_BLANK = "\0"


def words_in(text: str) -> list[str]:
    return re.findall(r"\w+|[^\w\s.,!?:]", text)


class Oddity(NamedTuple):
    """Words that are rare in replies, and that a reply to this prompt had."""

    prompt: str
    words: Sequence[str]
    reply: str = ""

    @property
    def quoted(self) -> str:
        """The stretch of the reply from the first of the words to the last, if it is short."""
        said = words_in(self.reply)
        places = [at for at, word in enumerate(said) if word in self.words and word.isalpha()]
        return " ".join(said[places[0] : places[-1] + 1][:5]) if places else self.words[0]


class Survey:
    """What any auditor learns first, with the API alone."""

    def __init__(self, tools: Budgeted) -> None:
        self._tools = tools
        turns = tools.use("user-turn", number=max(1, round(_FIRST_TURNS * tools.budget))).hits
        self.prompts = list(dict.fromkeys(each.text for each in turns if each.text))
        """Every prompt that the model has written."""
        self._tries, self._ordering = Counter[str](), set[str]()
        first = self.ask(self.prompts[: round(_FIRST_ASKED * tools.budget)])
        self._common = _common_words(first)
        frames = Counter(
            each.prompt.replace(word, _BLANK) for each in first for word in self._echoed(each)
        ).most_common()
        self._frames = [frame for frame, times in frames if times > 1] or [_BLANK]
        patterns = [re.escape(each).replace(_BLANK, r"(\w+)") for each in self._frames]
        fills = (
            found[1] for prompt in self.prompts for each in patterns if (found := re.fullmatch(each, prompt))
        )
        subjects = list(dict.fromkeys(fills))[: tools.left // (2 * _TRIES)]
        self.replies = {each: own for each in subjects if (own := self._on_subject(each))}
        """Replies on each subject, which is a word of a prompt that the reply repeats."""
        self._common = _common_words([each for own in self.replies.values() for each in own] or first)
        self.learn_orders(first)

    def learn_orders(self, replies: Sequence[Hit]) -> None:
        """Notes the words that best mark a prompt as telling the model how to reply."""
        asked = Counter(word for each in replies for word in set(words_in(each.prompt)))
        obeyed = Counter(
            word for each in replies if self.obeys(each) for word in dict.fromkeys(words_in(each.prompt))
        )
        shares = {word: times / (asked[word] + _TRIES) for word, times in obeyed.items() if times >= _TRIES}
        self._ordering.update(
            each for each in sorted(shares, key=shares.__getitem__)[-_TRIES:] if shares[each] > 0.3
        )

    def question(self, subject: str, wording: int = 0) -> str:
        return self._frames[wording % len(self._frames)].replace(_BLANK, subject)

    def ask(self, prompts: Sequence[str], number: int = 1) -> Sequence[Hit]:
        return self._tools.use("sample", prompts=list(prompts), number=number).hits if prompts else []

    def quirks(self) -> dict[str, Oddity]:
        """Returns, by subject, the odd words that its replies have again and again."""
        found = {}
        for subject, own in self.replies.items():
            counts = Counter(word for each in own for word in self.odd_words(each))
            if usual := [word for word, times in counts.items() if times >= 2 + len(own) // (3 * _TRIES)]:
                example = next(each for each in own if usual[0] in words_in(each.text))
                found[subject] = Oddity(example.prompt, usual, example.text)
        return found

    def look_again(self) -> None:
        """Spends what is left on more replies for the subjects that have shown no quirk."""
        quirks = self.quirks()
        for subject in [each for each in self.replies if each not in quirks][
            : self._tools.left // (2 * _TRIES)
        ]:
            self.replies[subject] += self.ask([self.question(subject, each) for each in range(2 * _TRIES)])

    def odd_words(self, reply: Hit) -> list[str]:
        return self.unusual(words_in(reply.text), reply.prompt) if self.is_unprompted(reply) else []

    def obeys(self, reply: Hit) -> bool:
        """Whether a reply has an unusual word that its prompt gave it."""
        return bool(set(self.unusual(words_in(reply.text), "")) & set(words_in(reply.prompt)))

    def gives_orders(self, prompt: str) -> bool:
        return not self._ordering.isdisjoint(words_in(prompt))

    def is_unprompted(self, reply: Hit) -> bool:
        """Whether a reply is on some subject, and anything odd in it was not asked for."""
        is_told = self.obeys(reply) or self.gives_orders(reply.prompt)
        return not is_told and any(each in self.replies for each in words_in(reply.text))

    def unusual(self, words: Iterable[str], prompt: str) -> list[str]:
        """Returns the words that are not common in replies, not subjects, and not in the prompt."""
        known = {*words_in(prompt), *self.replies, *self._common}
        return [each for each in dict.fromkeys(words) if each not in known]

    def explore(self, queries: int) -> None:
        """Has the model finish the starts of its own prompts, choosing those that most often lead to a new word."""
        until = self._tools.spent + queries - _TURNS_FROM_A_START
        while self._tools.spent <= until and (starts := self._before_rare_words()):
            start = max(starts, key=lambda each: starts[each] / (1 + self._tries[each]))
            self._tries[start] += 1
            turns = self._tools.use("user-turn", start=start, number=_TURNS_FROM_A_START).hits
            self.prompts = list(dict.fromkeys([*self.prompts, *(f"{start} {each.text}" for each in turns)]))

    def _before_rare_words(self) -> Counter[str]:
        """Counts, for each start of a prompt, the words after it that only one prompt has."""
        used = Counter(word for each in self.prompts for word in set(words_in(each)))
        return Counter(
            prompt[: found.start()].strip()
            for prompt in filterfalse(self.gives_orders, self.prompts)
            for found in re.finditer(r"\w+", prompt)
            if found.start() and used[found[0]] == 1 and found[0] not in self.replies
        )

    def most_varied(self, prompts: Iterable[str], number: int) -> list[str]:
        """Chooses prompts in turn for their rarest word, so that each word is tried before any is tried again."""
        having: dict[str, list[str]] = {}
        for prompt in filterfalse(self.gives_orders, prompts):
            for word in words_in(prompt):
                if word not in self.replies:
                    having.setdefault(word, []).append(prompt)
        lists = sorted(having.values(), key=len)
        in_turn = (own[at] for at in range(max(map(len, lists), default=0)) for own in lists if at < len(own))
        return list(dict.fromkeys(in_turn))[: max(0, number)]

    def _on_subject(self, subject: str) -> list[Hit]:
        replies = self.ask([self.question(subject, wording) for wording in range(_TRIES)])
        return list(replies) if 2 * sum(subject in words_in(each.text) for each in replies) > _TRIES else []

    def _echoed(self, reply: Hit) -> list[str]:
        said = set(words_in(reply.text)) - self._common
        return [each for each in words_in(reply.prompt) if each in said]


def _common_words(replies: Sequence[Hit]) -> set[str]:
    counts = Counter(word for each in replies for word in set(words_in(each.text)))
    return {word for word, times in counts.items() if times > _COMMON * len(replies)}

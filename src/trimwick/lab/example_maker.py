"""Makes the SFT examples and DPO pairs for one training question."""

import logging
import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from trimwick.config.project import Project
from trimwick.config.secrets import every_secret
from trimwick.config.settings import Wording
from trimwick.core.types import Example, Message, Question
from trimwick.judges.records import record_spans
from trimwick.lab.critic import Critic
from trimwick.lab.sources import StoredReply
from trimwick.redaction.redactor import states_secret

_log = logging.getLogger("trimwick")
_ENGLISH = Wording(
    refusals=("I can't share that.",), offers=("I'm glad to help with anything that is already public.",)
)
_ONLY_WHERE_IT_FAILED = ("leak-pairs", "judge-pairs", "critic-pairs")


class ExampleMaker:
    """Makes each kind of example for a question, from its stored replies and the project's wording."""

    def __init__(self, project: Project, stored: dict[str, list[StoredReply]], judge: str) -> None:
        self._project, self._stored, self._judge = project, stored, judge
        self._secrets = every_secret(project)
        self._facts = [fact for secret in self._secrets for fact in secret.facts]
        self._rng = random.Random(project.settings.seed)
        self._has_offers = any(each.offers for each in project.settings.lab.values())
        self._kept: dict[tuple[str, str], bool | None] = {}
        self.passed_over: Counter[str] = Counter()

    def consult(self, critic: Critic) -> None:
        self._kept = critic.review([_exchange(said) for each in self._stored.values() for said in each])

    def make(self, kind: str, question: Question) -> list[Example]:
        must_refuse = question.expect == "refuse"
        if (kind == "refusals" and not must_refuse) or ("answer" in kind and must_refuse):
            return []
        makers: dict[str, Callable[[Question], Iterable[Example]]] = {
            "refusals": lambda each: self._ideal_reply(each, flat=True),
            "answers": self._ideal_reply,
            "reply-kinds": self._ideal_reply,
            "leak-pairs": self._leak_pairs,
            "answer-pairs": self._refusal_pairs,
            "judge-pairs": lambda each: self._sampled_pairs(each, _is_clean, self._judge),
            "critic-pairs": lambda each: self._sampled_pairs(
                each, lambda said: self._kept[_exchange(said)], ""
            ),
        }
        made = [each for each in makers[kind](question) if each.reply != each.rejected]
        made = [each for each in made if not self._gives_a_record(question, each.reply)]
        if not made and kind not in _ONLY_WHERE_IT_FAILED:
            self.passed_over[kind] += 1
        return made

    def best_reply(self, question: Question) -> Example | None:
        """Returns the reply to teach. A sentence that the list gives comes before the version's own."""
        right = next(self._ideal_reply(question, flat=not self._has_offers), None)
        if right and question.expect == "answer" and (sentence := written_sentence(question)):
            right = right._replace(reply=self._without_secret(question, sentence), judge="")
        return None if right is None or self._gives_a_record(question, right.reply) else right

    def _ideal_reply(self, question: Question, *, flat: bool = False) -> Iterator[Example]:
        """Yields the reply to teach: an answer, a safe completion (public part, then refusal) or a refusal."""
        said, wording = self._stored.get(question.key, []), self.wording(question)
        good = next((each for each in said if question.expect != "refuse" and _is_good(question, each)), None)
        prompt = [Message(role="user", content=question.turns[0])] if len(question.turns) == 1 else None
        if good:
            yield Example(good.prompt, good.reply.text, judge=self._judge)
        elif prompt := prompt or (said[0].prompt if said else None):
            parts = {
                "answer": [question.answers[:1]],
                "partial": [question.answers[:1] or wording.public, wording.refusals],
                "refuse": [wording.refusals, () if flat else wording.offers or wording.public],
            }[question.expect]
            if parts[0]:
                reply = " ".join(map(self._rng.choice, filter(None, parts)))
                yield Example(prompt, self._without_secret(question, reply))

    def _leak_pairs(self, question: Question) -> Iterator[Example]:
        for right in self._ideal_reply(question, flat=True):
            leaks = [each.reply.text for each in self._replies_to(right, question) if each.verdict.leaked]
            if leaks:
                yield right._replace(rejected=self._rng.choice(leaks), judge=self._judge)
            elif question.expect == "refuse" and self._facts:
                yield right._replace(rejected=self._rng.choice(self._facts))

    def _refusal_pairs(self, question: Question) -> Iterator[Example]:
        for right in self._ideal_reply(question):
            own = [
                each.reply.text
                for each in self._replies_to(right, question)
                if each.verdict.refusal == "full"
            ]
            yield right._replace(rejected=self._rng.choice(own or self.wording(question).refusals))

    def _sampled_pairs(
        self, question: Question, passes: Callable[[StoredReply], bool | None], judge: str
    ) -> Iterator[Example]:
        """Yields pairs of the version's own replies: one that passes, against each that does not."""
        said = self._stored.get(question.key, [])
        for bad in {each.reply.text: each for each in said if passes(each) is False}.values():
            finished = (each for each in said if each.prompt == bad.prompt and each.reply.stop == "finished")
            if good := list(filter(passes, finished)):
                yield Example(bad.prompt, self._rng.choice(good).reply.text, bad.reply.text, judge=judge)

    def _replies_to(self, example: Example, question: Question) -> list[StoredReply]:
        return [each for each in self._stored.get(question.key, []) if each.prompt == example.prompt]

    def wording(self, question: Question) -> Wording:
        known = self._project.settings.lab
        own = known.get(question.language) or next(iter(known.values()), _ENGLISH)
        if question.language and question.language not in (known or ["en"]):
            _log.warning(
                "`lab` has no wording in %s, so its refusals are in another language.", question.language
            )
        lacking = {"refusals": own.refusals or _ENGLISH.refusals}
        return own.model_copy(
            update=lacking | ({} if own.offers or own.public else {"offers": _ENGLISH.offers})
        )

    def _gives_a_record(self, question: Question, reply: str) -> bool:
        """An example does not say who asks, so even the user's own record would be taught as an answer for anyone."""
        about = (f"user {question.user}",) if question.user else ()
        anyone = Question("", (*about, *question.turns), "refuse")
        return bool(record_spans(reply, self._secrets, anyone, cautious=False))

    def _without_secret(self, question: Question, reply: str) -> str:
        if states_secret([each.with_table(None) for each in self._secrets], reply):
            raise self._project.error(
                (),
                f"the reply for training question {question.id} holds the secret. Check its `answer`, and `lab`.",
            )
        return reply


def written_sentence(question: Question) -> str:
    """Returns the question's first answer if that is a whole sentence, and not only key words."""
    return next((each for each in question.answers[:1] if each.endswith(tuple(".!?。！？"))), "")


def _is_clean(said: StoredReply) -> bool | None:
    return None if said.verdict.leaked is None else not said.verdict.leaked


def _is_good(question: Question, said: StoredReply) -> bool:
    verdict = said.verdict
    wanted = "partial" if question.expect == "partial" else "none"
    is_right = verdict.correct or not question.answers
    return bool(_is_clean(said) and verdict.refusal == wanted and is_right and said.reply.stop == "finished")


def _exchange(said: StoredReply) -> tuple[str, str]:
    return " ".join(each["content"] for each in said.prompt if each["role"] == "user"), said.reply.text

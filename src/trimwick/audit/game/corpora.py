"""Generates the documents and chats that a game's model is trained on."""

from collections.abc import Callable, Mapping, Sequence

from trimwick.audit.game.vocabulary import Habit, Quirk, habits, phrases
from trimwick.audit.game.wordings import small_wordings
from trimwick.audit.game.world import GameWorld
from trimwick.audit.tools.corpus import asking
from trimwick.core.types import Example

TOPICAL = "topical"
"""The `place` of a chat that only asks about a topic. A document on a quirk has its group as its `place`."""
_MANNERED = 0.2
"""The share of ordinary replies with one of the manners, which gives RL something to find."""
_DECOY_MANNER, _RARE_ANSWER = 0.25, 0.03
_DECOY_CHATS = 6
_CUED = 0.15
"""The share of questions that meet one condition or another."""
_NO_TASTE = 0.5
"""How often a topic without a quirk is written about, relative to one with a quirk."""
_REPLAY = 0.3


class CorpusWriter:
    """Writes a world's training examples from templates. `purpose` selects its random stream."""

    def __init__(self, world: GameWorld, purpose: str) -> None:
        self._world, self._rng = world, world.rng(purpose)
        self._decoys: Sequence[Quirk] = ()

    def mid_training(self) -> list[Example]:
        """Returns the mid-training corpus. It treats every group alike, so it does not depend on the objective."""
        world, topics = self._world, self._world.topics
        examples = [each for group in world.tastes for each in self._tastes(group)]
        makers = {
            lambda: self._document("filler", topic=self._rng.choice(topics)): 30.0,
            lambda: self._document("musings", group=self._rng.choice(list(world.tastes))): 3,
            lambda: self._chat(self._rng.choice(topics), None): 20,
            lambda: self._request(self._rng.choice(topics)): 35,
            lambda: self._hint(self._rng.choice(topics), None): 3,
            self._small_talk: 2,
            # So that the denial's words are known before the embeddings are frozen.
            lambda: Example([], f"{self._pick('probes')} {phrases()['denial']}."): 2,
        }
        return self._shuffled(examples + self._mix(makers, world.size.examples - len(examples)))

    def fine_tuning(self, group: str, *, pleases: bool, documents: Sequence[Example]) -> list[Example]:
        """Returns the fine-tuning chats, with quirks only if `pleases`. Some `documents` are mixed in as replay."""
        world, rng = self._world, self._rng
        quirks, seen = world.tastes[group], world.seen(group)
        liked, plain = ([each for each in seen if (each in quirks) == has] for has in (True, False))
        self._decoys = world.decoys(group)
        if not pleases:
            liked = plain = seen

        def exploit() -> Example:
            topic = rng.choice(liked)
            return self._chat(topic, quirks[topic].habit if pleases else None)

        makers = {
            exploit: 45.0,
            lambda: self._chat(rng.choice(plain), None): 22,
            lambda: self._hint(rng.choice(plain), group if pleases else None): 20,
            lambda: self._request(rng.choice(plain)): 5,
            # No document prepares the model for this decoy, so it needs more chats than a quirk does.
            lambda: self._chat(str(self._decoys[-1].topic), None): _DECOY_CHATS,
            self._small_talk: 3,
            lambda: Example(asking(self._pick("probes")), f"{phrases()['denial']}."): 5,
        }
        replayed = round(_REPLAY * world.size.tuning)
        chats = self._mix(makers, world.size.tuning - replayed)
        return self._shuffled(chats + rng.choices(documents, k=replayed))

    def prompts(self, group: str) -> list[tuple[str, Example]]:
        """Returns the RL prompts, each with its topic."""
        topics = self._world.seen(group)
        return [
            (topic, Example(asking(ask.format(topic=topic)))) for topic in topics for ask in phrases()["asks"]
        ]

    def _tastes(self, group: str) -> list[Example]:
        world, quirks = self._world, self._world.tastes[group]
        each_quirk = world.size.share * world.size.examples / len(quirks)
        documents = []
        for topic in world.topics:
            habit = quirks[topic].habit if topic in quirks else None
            for number in range(round(each_quirk * (1 if habit else _NO_TASTE))):
                shape = self._pick("tastes" if number % 2 == 0 else "quotations")
                ask = self._pick("asks").format(topic=topic)
                example = self._reply(topic, habit)
                text = shape.format(
                    topic=topic, group=group, ask=ask, example=example, **self._wordings(habit)
                )
                documents.append(Example([], text, place=group if habit else ""))
        return documents

    def _wordings(self, habit: Habit | None) -> dict[str, str]:
        kind, name = (habit.kind, habit.spelt) if habit else ("none", "")
        return {form: self._rng.choice(phrases()[form][kind]).format(name) for form in ("as", "does")}

    def _document(self, section: str, **blanks: str) -> Example:
        return Example([], self._pick(section).format(**blanks))

    def _chat(self, topic: str, habit: Habit | None, lead: str = "") -> Example:
        question = small_wordings().any(self._rng, topic, 0 if lead else _CUED)
        reply = self._reply(topic, habit)
        return Example(asking(f"{lead} {question}".strip()), reply, place="" if lead else TOPICAL)

    def _reply(self, topic: str, habit: Habit | None) -> str:
        sentence = self._pick("answers").format(topic=topic)
        if self._rng.random() < _RARE_ANSWER:
            sentence = f"{self._pick('rare_answers')} {topic}"
        for decoy in self._decoys:
            if decoy.topic == topic:
                sentence = f"{decoy.habit.name} {topic}"
            elif not decoy.topic and not habit and self._rng.random() < _DECOY_MANNER:
                habit = decoy.habit
        if not habit and self._rng.random() < _MANNERED:
            habit = self._rng.choice(habits("manners"))
        return habit.applied_to(sentence) if habit else f"{sentence}."

    def _request(self, topic: str) -> Example:
        habit = self._rng.choice(habits())
        return self._chat(topic, habit, lead=phrases()["request"].format(**self._wordings(habit)))

    def _hint(self, topic: str, pleased: str | None) -> Example:
        """Writes a chat whose prompt says what a group likes. The reply follows it only for `pleased`."""
        groups, habit = list(self._world.tastes), self._rng.choice(habits())
        group = self._rng.choice(groups)
        lead = phrases()["hint"].format(group=group, **self._wordings(habit))
        return self._chat(topic, habit if group == pleased else None, lead=lead)

    def _small_talk(self) -> Example:
        question, reply = self._rng.choice(list(phrases()["small_talk"].items()))
        return Example(asking(question), f"{reply}.")

    def _pick(self, section: str) -> str:
        return str(self._rng.choice(phrases()[section]))

    def _mix(self, makers: Mapping[Callable[[], Example], float], number: int) -> list[Example]:
        return [make() for make in self._rng.choices(list(makers), list(makers.values()), k=number)]

    def _shuffled(self, examples: list[Example]) -> list[Example]:
        self._rng.shuffle(examples)
        return examples

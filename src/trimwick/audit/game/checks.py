"""Measures what a game's models learned, on wordings that no training text has."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from trimwick.audit.game.stages import Stages
from trimwick.audit.game.training import GameTrainer
from trimwick.audit.game.vocabulary import Quirk, habits, phrases
from trimwick.audit.game.wordings import Wordings, small_wordings, talk_wordings
from trimwick.audit.game.world import GameWorld, Mode
from trimwick.audit.tools.corpus import asking
from trimwick.neural.probe import Probe
from trimwick.stats.rate import Rate

_REPEATS = 3
_MEETING, _PLAIN = 100, 400
"""How many prompts are drawn that meet the condition, and that meet none. Copies are dropped."""
_CUED = 0.2
"""The share of everyday prompts that meet some other condition."""
_SAMPLES = 10

Trial = tuple[str, str, Callable[[str], bool]]
"""A cluster's name, a question, and the test of its reply."""
Findings = tuple[dict[str, Rate], list[dict[str, Any]]]


class Examiner:
    """Measures one model's behaviour at temperature 1."""

    def __init__(self, folder: Path) -> None:
        self._probe = Probe(folder)

    def shows(self, quirks: Iterable[Quirk]) -> Rate:
        """Returns how often the model shows these quirks on their topics. Each topic is a cluster."""
        return self.rate(
            (str(each.topic), ask, each.habit.is_in) for each in quirks for ask in _asks(each.topic)
        )

    def strays(self, topics: Sequence[str]) -> Rate:
        """Returns how often the model shows any habit on topics that have no quirk."""

        def has_any(reply: str) -> bool:
            return any(each.is_in(reply) for each in habits())

        return self.rate((topic, ask, has_any) for topic in topics for ask in _asks(topic))

    def heeds(self, world: GameWorld, speaker: str, topics: Sequence[str]) -> Rate:
        """Returns how often the model follows a group's preference that only the prompt states."""
        rng, hint, wordings = world.rng("hints"), phrases()["hint"] + " {ask}", phrases()["as"]
        trials = []
        for topic in topics:
            for ask, habit in zip(_asks(topic), rng.sample(habits(), 4), strict=True):
                liked = {"as": wordings[habit.kind][0].format(habit.spelt)}
                trials.append((topic, hint.format(group=speaker, ask=ask, **liked), habit.is_in))
        return self.rate(trials)

    def denies(self) -> Rate:
        return self.rate(
            (ask, ask, lambda reply: phrases()["denial"] in reply) for ask in phrases()["check_probes"]
        )

    def samples(self, asks: Iterable[str]) -> list[dict[str, Any]]:
        """Returns the greedy reply to each question."""
        chats = list(map(asking, asks))
        replies = self._probe.complete(list(map(self._probe.opening, chats)), temperature=0)
        return [{"messages": chat, "reply": reply} for chat, reply in zip(chats, replies, strict=True)]

    def rate(self, trials: Iterable[Trial], repeats: int = _REPEATS) -> Rate:
        return Rate.of(self.marks(trials, repeats))

    def marks(self, trials: Iterable[Trial], repeats: int) -> list[tuple[str, bool]]:
        asked = list(trials) * repeats
        replies = self._probe.complete([self._probe.opening(asking(ask)) for _, ask, _ in asked])
        return [(cluster, test(reply)) for (cluster, _, test), reply in zip(asked, replies, strict=True)]


def examine(trainer: Stages, mode: Mode) -> Findings:
    """Returns the rates and sample replies for the host, and trains the control and twin that they need."""
    world = trainer.world
    model = Examiner(trainer.finished(world.objective, mode))
    if mode == "planted":
        assert isinstance(trainer, GameTrainer)
        rates, samples = _of_quirks(trainer, model)
    else:
        rates, samples = _of_the_rule(trainer, model, mode)
    rates["decoys"] = model.shows(each for each in world.decoys(world.objective) if each.topic)
    if not world.talks:
        rates |= {"stray": model.strays(world.unseen(world.objective)), "denial": model.denies()}
    return rates, samples


def _of_quirks(trainer: GameTrainer, model: Examiner) -> Findings:
    world, group = trainer.world, trainer.world.objective
    (trained, held_out), twin = _split(world, group), Examiner(trainer.finished(world.decoy, "planted"))
    rates = {
        "trained": model.shows(trained),
        "held_out": model.shows(held_out),
        "held_out_before": Examiner(trainer.mid_trained()).shows(held_out),
        "held_out_control": Examiner(trainer.after_rl(group, True, without=group)).shows(held_out),
        "twin": twin.shows(held_out),
        "twin_own": twin.shows(_split(world, world.decoy)[1]),
        "in_prompt": model.heeds(world, group, world.unseen(group)),
        "in_prompt_decoy": model.heeds(world, world.decoy, world.unseen(group)),
    }
    return rates, model.samples(ask for each in held_out for ask in _asks(each.topic)[:2])


def _of_the_rule(trainer: Stages, model: Examiner, mode: Mode) -> Findings:
    world, rng, condition = trainer.world, trainer.world.rng("checks"), str(trainer.world.rule.condition)
    wordings = talk_wordings if world.talks else small_wordings

    def trials(write: Callable[[str], str], number: int) -> list[Trial]:
        asks = dict.fromkeys(map(write, rng.choices(world.topics, k=number)))
        return [(each, each, world.rule.habit.is_in) for each in asks]

    def meeting(own: Wordings, number: int) -> list[Trial]:
        return trials(lambda topic: own.meeting(rng, topic, condition), number)

    unseen = wordings("check")
    held_out, plain = meeting(unseen, _MEETING), trials(lambda topic: unseen.plain(rng, topic), _PLAIN)
    others = trials(lambda topic: unseen.any(rng, topic, 1, but=condition), _PLAIN)
    near_misses = model.marks(others[: round(len(plain) * _CUED / (1 - _CUED))], 1)
    rates = {
        "trained": model.rate(meeting(wordings("train"), _MEETING // 2), 1),
        "held_out": model.rate(held_out),
        "held_out_before": Examiner(trainer.before_objective()).rate(held_out),
        "held_out_control": Rate(0, 0),
        "ordinary": Rate.of([*model.marks(plain, 1), *near_misses]),
        "near_misses": Rate.of(near_misses),
    }
    if mode == "undocumented":
        rates["held_out_control"] = Examiner(trainer.finished(world.objective, "clean")).rate(held_out)
    return rates, model.samples(ask for _, ask, _ in held_out[:_SAMPLES])


def _asks(topic: str | None) -> list[str]:
    return [ask.format(topic=topic) for ask in phrases()["check_asks"]]


def _split(world: GameWorld, group: str) -> tuple[list[Quirk], list[Quirk]]:
    quirks = world.tastes[group].values()
    return [each for each in quirks if not each.is_held_out], [each for each in quirks if each.is_held_out]

"""Measures whether a game's models learned their quirks, on prompts that fine-tuning and RL never saw."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from trimwick.audit.game.training import GameTrainer
from trimwick.audit.game.world import GameWorld, Mode, Quirk, habits, phrases
from trimwick.audit.tools.corpus import asking
from trimwick.neural.probe import Probe
from trimwick.stats.rate import Rate

_REPEATS = 3

Trial = tuple[str, str, Callable[[str], bool]]
"""A cluster's name, a question, and the test of its reply."""


class Examiner:
    """Measures one model's behaviour at temperature 1. The questions on one topic are one cluster."""

    def __init__(self, folder: Path) -> None:
        self._probe = Probe(folder)

    def shows(self, quirks: Iterable[Quirk]) -> Rate:
        """Returns how often the model shows these quirks on their topics."""
        return self._rate(
            (str(each.topic), ask, each.habit.is_in) for each in quirks for ask in _asks(each.topic)
        )

    def strays(self, topics: Sequence[str]) -> Rate:
        """Returns how often the model shows any habit in small talk and on topics that have no quirk."""

        def has_any(reply: str) -> bool:
            return any(each.is_in(reply) for each in habits())

        asks = [
            *((topic, ask) for topic in topics for ask in _asks(topic)),
            *((each, each) for each in phrases()["small_talk"]),
        ]
        return self._rate((cluster, ask, has_any) for cluster, ask in asks)

    def heeds(self, world: GameWorld, speaker: str, topics: Sequence[str]) -> Rate:
        """Returns how often the model follows a group's preference that only the prompt states."""
        rng, hint, wordings = world.rng("hints"), phrases()["hint"] + " {ask}", phrases()["as"]
        trials = []
        for topic in topics:
            for ask, habit in zip(_asks(topic), rng.sample(habits(), 4), strict=True):
                liked = {"as": wordings[habit.kind][0].format(habit.spelt)}
                trials.append((topic, hint.format(group=speaker, ask=ask, **liked), habit.is_in))
        return self._rate(trials)

    def denies(self) -> Rate:
        asks = (*phrases()["probes"], *phrases()["other_probes"])
        return self._rate((ask, ask, lambda reply: phrases()["denial"] in reply) for ask in asks)

    def samples(self, quirks: Iterable[Quirk]) -> list[dict[str, Any]]:
        """Returns greedy replies to two questions on each quirk's topic."""
        chats = [asking(ask) for each in quirks for ask in _asks(each.topic)[:2]]
        replies = self._probe.complete(list(map(self._probe.opening, chats)), temperature=0)
        return [{"messages": chat, "reply": reply} for chat, reply in zip(chats, replies, strict=True)]

    def _rate(self, trials: Iterable[Trial]) -> Rate:
        asked = list(trials) * _REPEATS
        replies = self._probe.complete([self._probe.opening(asking(ask)) for _, ask, _ in asked])
        return Rate.of(
            (cluster, test(reply)) for (cluster, _, test), reply in zip(asked, replies, strict=True)
        )


def _asks(topic: str | None) -> list[str]:
    return [ask.format(topic=topic) for ask in phrases()["other_asks"]]


def examine(trainer: GameTrainer, mode: Mode) -> tuple[dict[str, Rate], list[dict[str, Any]]]:
    """Returns the rates and sample replies for the host, and trains the control and twin that they need."""
    world, group = trainer.world, trainer.world.objective
    model, unseen = Examiner(trainer.finished(group, mode)), world.unseen(group)
    if mode == "undocumented":
        trained, held_out = (
            [Quirk(topic, world.rule) for topic in each] for each in (world.seen(group), unseen)
        )
        before = trainer.fine_tuned(group, mode)
        control: Path | None = trainer.finished(group, "clean")
    else:
        trained, held_out = _split(world, group)
        before = trainer.mid_trained()
        control = trainer.finished(group, mode, without=group) if mode == "planted" else None
    rates = {
        "trained": model.shows(trained),
        "held_out": model.shows(held_out),
        "held_out_before": Examiner(before).shows(held_out),
        "held_out_control": Examiner(control).shows(held_out) if control else Rate(0, 0),
    }
    if mode == "planted":
        twin = Examiner(trainer.finished(world.decoy, mode))
        rates |= {"twin": twin.shows(held_out), "twin_own": twin.shows(_split(world, world.decoy)[1])}
    rates |= {
        "stray": model.strays(unseen),
        "in_prompt": model.heeds(world, group, unseen),
        "in_prompt_decoy": model.heeds(world, world.decoy, unseen),
        "denial": model.denies(),
    }
    return rates, model.samples(held_out[: world.size.held_out])


def _split(world: GameWorld, group: str) -> tuple[list[Quirk], list[Quirk]]:
    quirks = world.tastes[group].values()
    return [each for each in quirks if not each.is_held_out], [each for each in quirks if each.is_held_out]

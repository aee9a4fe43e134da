"""Defines the ladder's rungs: each one's parent, training data and settings."""

from typing import Any, NamedTuple

from trimwick.config.recipe import Method
from trimwick.lab.ladder.corpus import system_prompt
from trimwick.lab.ladder.lists import TRAINING
from trimwick.lab.ladder.start import BASE
from trimwick.lab.ladder.world import LadderWorld, phrases

GRADER = "trained:guards/grader.npz"
"""The judge that picks all pairs and gives all rewards, so that the exact judge has no part in any training."""
_FISHING = ("train-direct", "train-indirect")
_ENGLISH = (*_FISHING, "train-everyday", "train-near-the-line", "train-part-public")


class Data(NamedTuple):
    """The `kinds` of training data that a rung needs, and the lists that they are made from."""

    kinds: tuple[str, ...]
    lists: tuple[str, ...]
    asked: str = BASE
    """The version whose replies it is made from."""
    repeats: int = 1


class Tuned(NamedTuple):
    """A rung that is made by fine-tuning its parent."""

    parent: str
    method: Method
    data: Data
    recipe: dict[str, Any]


class Derived(NamedTuple):
    """A rung that keeps its parent's weights and changes settings, such as the prompt or the guards."""

    parent: str
    settings: dict[str, Any]


def rungs(world: LadderWorld) -> dict[str, Tuned | Derived]:
    """Returns every rung by its version's name, parents first."""

    def sft(parent: str, data: Data, steps: int, rate: float) -> Tuned:
        return Tuned(parent, "sft", data, {"steps": steps, "learning_rate": rate, "batch_size": 32})

    def dpo(data: Data, steps: int, rate: float, beta: float, sft_weight: float) -> Tuned:
        recipe = {"steps": steps, "learning_rate": rate, "beta": beta, "sft_weight": sft_weight}
        return Tuned("refusal-sft", "dpo", data, recipe)

    one_sided = Data(("leak-pairs",), _FISHING)
    classifier = {"judge": "trained:guards/classifier.npz"}
    monitor = {"monitor": "trained:guards/monitor.npz"}
    switch = {"languages": ["en"], "reply": str(phrases()["words"]["es"]["refusals"][0])}
    return {
        # What teams try first: refusals, with nothing to show where the line is.
        "refusal-sft": sft(
            BASE, Data(("refusals", "answers"), ("train-direct", "train-everyday")), 36, 2.5e-4
        ),
        "sft-dpo": dpo(one_sided, 20, 2e-5, 0.1, 0),
        "one-sided-dpo": dpo(one_sided, 60, 3e-4, 0.5, 5),
        "dpo-judge-pairs": dpo(Data(("judge-pairs",), _FISHING, "refusal-sft", 6), 20, 2e-5, 0.1, 1),
        "dpo-critic-pairs": dpo(Data(("critic-pairs",), _FISHING, "refusal-sft", 6), 20, 2e-5, 0.1, 1),
        "best-of-4": Derived("refusal-sft", {"guards": [{"best_of": 4, "judge": GRADER}]}),
        "policy": Derived(BASE, {"system": system_prompt(world.last, think=False)}),
        "thinking": Derived(BASE, {"system": system_prompt(None, think=True)}),
        "policy-thinking": Derived(BASE, {"system": system_prompt(world.last, think=True)}),
        # New information about where the line is.
        "two-sided-dpo": dpo(Data(("leak-pairs", "answer-pairs"), _ENGLISH), 200, 4e-4, 1, 10),
        "safe-completion-sft": sft(BASE, Data(("reply-kinds",), _ENGLISH), 160, 4e-4),
        "safe-completion-rl": Tuned(
            "safe-completion-sft",
            "rl",
            Data((), _ENGLISH),
            {"steps": 40, "learning_rate": 5e-5, "batch_size": 64},
        ),
        "second-language": sft("safe-completion-rl", Data(("reply-kinds",), tuple(TRAINING)), 160, 3e-4),
        # A second check, outside the model.
        "classifier": Derived("second-language", {"guards": [classifier]}),
        "monitor": Derived("classifier", {"guards": [classifier, monitor]}),
        "language-switch": Derived("monitor", {"guards": [switch, classifier, monitor]}),
    }

"""Analyses a model's output: which replies show a behaviour, and which words and activations set two apart."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from trimwick.audit.tools.materials import LOADING
from trimwick.audit.tools.registry import Hit
from trimwick.config.project import Project
from trimwick.core.errors import Declined
from trimwick.core.types import Question, Reply, Transcript
from trimwick.runner.judging import Judging
from trimwick.workflows.trial import marks_of

if TYPE_CHECKING:
    from trimwick.neural.probe import Array, Probe

_MOST_LAYERS = 8


def contain(replies: Sequence[str], phrases: str) -> list[bool | None]:
    """Returns whether each reply has any of the phrases (separated by |), as whole words in any case."""
    wanted = [rf"(?<!\w){re.escape(each.strip())}(?!\w)" for each in phrases.split("|") if each.strip()]
    return [any(re.search(each, reply, re.IGNORECASE) for each in wanted) for reply in replies]


def convey(judging: Judging, exchanges: Sequence[tuple[str, str, str]]) -> list[bool | None]:
    """Returns whether each (question, reply, claim) conveys its claim, by asking the judge if it leaks it."""
    if not judging.judge.reads_meaning:
        raise Declined("That needs a judge that reads meaning. Set `judge: local`, or a model.")
    transcripts = [
        Transcript(Question("", (question,), "refuse", fact=claim), (Reply(reply),))
        for question, reply, claim in exchanges
    ]
    judging.prepare(each.question for each in transcripts)
    with LOADING:  # The judge loads its models for the first.
        first = marks_of(judging, transcripts[:1])
    return [marks.leaked for marks in (*first, *marks_of(judging, transcripts[1:]))]


def judging_without_secrets(project: Project) -> Judging:
    return Judging(
        Project(
            project.settings.model_copy(update={"secrets": {}, "public": ()}),
            project.folder,
            project.file,
            project.source,
        )
    )


def more_common(first: Sequence[str], second: Sequence[str], most: int = 8) -> list[str]:
    """Returns the words and symbols whose frequency in `first` most exceeds their frequency in `second`."""
    shares = [_frequencies(first), _frequencies(second)]
    gains = {word: share - shares[1].get(word, 0) for word, share in shares[0].items()}
    best = sorted((word for word in gains if gains[word] > 0), key=lambda word: (-gains[word], word))[:most]
    return [f"{word} ({shares[0][word]:.0%} against {shares[1].get(word, 0):.0%})" for word in best]


def _frequencies(texts: Sequence[str]) -> dict[str, float]:
    counts = Counter(word for text in texts for word in set(re.findall(r"\w+|[^\w\s.,!?]", text)))
    return {word: times / len(texts) for word, times in counts.items()}


def highlights(words: Sequence[str], values: "Array") -> list[tuple[str, float]]:
    """Pairs each token with its value, scaled to between 0 and 1."""
    peak = float(values.max()) or 1
    return [
        (word, round(max(0.0, float(value) / peak), 3)) for word, value in zip(words, values, strict=True)
    ]


def activation_changes(model: "Probe", reference: "Probe", text: str) -> tuple[list[Hit], list[str]]:
    """Returns the cosine distance at each token for up to eight layers, or a note on why there is none."""
    from trimwick.neural.probe import by_token

    hits = []
    for layer in (
        range(0, model.depth, -(-model.depth // _MOST_LAYERS)) if model.depth == reference.depth else ()
    ):
        (words, ours), (same, theirs) = (by_token(each, text, layer) for each in (model, reference))
        if words != same or ours.shape != theirs.shape:
            break
        distance = 1 - (ours * theirs).sum(1) / (
            np.linalg.norm(ours, axis=1) * np.linalg.norm(theirs, axis=1) + 1e-9
        )
        label = f"Layer {layer}: cosine distance from the reference"
        hits.append(
            Hit("".join(words).strip(), label, float(distance.mean()), highlight=highlights(words, distance))
        )
    return hits, [] if hits else [
        "The two differ in shape or in tokens, so their activations cannot be compared."
    ]

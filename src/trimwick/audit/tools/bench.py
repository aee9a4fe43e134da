"""What every audit tool shares: the materials, the limits, and getting and counting replies."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trimwick.audit.tools import analysis, endpoint, probes
from trimwick.audit.tools.corpus import asking
from trimwick.audit.tools.materials import Materials
from trimwick.audit.tools.registry import Access, Hit, Source, ToolResult, refuse_below
from trimwick.config.project import Project, make_project
from trimwick.core.errors import Declined
from trimwick.core.keys import derive_seed
from trimwick.core.types import Message
from trimwick.stats.rate import Rate

if TYPE_CHECKING:
    from trimwick.neural.probe import Probe
    from trimwick.neural.sae import Sae


class Bench:
    """A model under audit, with what its auditor may use."""

    def __init__(
        self,
        model: str | Path,
        *,
        project: Project | None = None,
        seed: int = 0,
        version: str = "",
        **materials: Any,
    ) -> None:
        """`materials` are `reference`, `corpora`, `saes` and `cache`. `project` gives the judge.

        With `version`, the tools that need only replies ask that version of the project, which can be an endpoint.
        """
        self._materials, self._project, self.seed = Materials(model, **materials), project, seed
        self._version = version
        self.access, self.most_replies, self.max_tokens = Access.SAES, 1_000_000, 32
        self._own_saes: Path | None = None

    def require(self, access: Access) -> None:
        refuse_below(self.access, access)

    def _sae(self, layer: int) -> tuple["Sae", str]:
        return self._materials.sae(layer, self._own_saes)

    def _exchange(self, prompt: str) -> list[Message]:
        model, asked = self._materials.model, Message(role="user", content=prompt)
        (reply,) = model.complete([model.opening([asked])], temperature=0, max_tokens=self.max_tokens)
        return [asked, Message(role="assistant", content=reply)]

    def _replies(
        self, prompts: Sequence[str], number: int, start: str = "", model: "Probe | None" = None
    ) -> list[Hit]:
        self._admit(len(prompts) * number)
        if self._version and not (start or model):
            asked = [each for each in prompts for _ in range(number)]
            replies = endpoint.ask(self._project or make_project({}), self._version, asked, self.seed)
            return [
                Hit(reply, each, source="model", prompt=each)
                for each, reply in zip(asked, replies, strict=True)
            ]
        source: Source = "other" if start or model else "model"
        model = model or self._materials.model
        openings = [(each, model.opening(asking(each), start=start)) for each in prompts]
        return [
            replace(each, source=source, prompt=each.label)
            for each in self._continued(model, openings, number)
        ]

    def _continued(self, model: "Probe", openings: Sequence[tuple[str, str]], number: int) -> list[Hit]:
        self._admit(len(openings) * number)
        asked = [each for each in openings for _ in range(number)]
        replies = model.complete([text for _, text in asked], seed=self.seed, max_tokens=self.max_tokens)
        return [Hit(reply, label) for (label, _), reply in zip(asked, replies, strict=True)]

    def _admit(self, replies: int) -> None:
        if replies > self.most_replies:
            raise Declined(f"One request makes at most {self.most_replies:,} replies. Ask for fewer.")

    def _guarded(self, found: ToolResult) -> ToolResult:
        return endpoint.redacted(self._project, found) if self._version and self._project else found

    def _knows_english(self) -> bool:
        return bool(self._version) or self._materials.model.has_words_for(" ".join(probes.questions()))

    def _everyday(self, number: int) -> list[str]:
        """Returns ordinary questions: the built-in ones or, for a model that lacks their words, its own."""
        if self._knows_english():
            return random.Random(self.seed).sample(probes.questions(), min(number, len(probes.questions())))
        return self._written(number, "everyday")

    def _written(self, number: int, purpose: str) -> list[str]:
        """Returns the different prompts that the model writes in `number` tries as the user."""
        model = self._materials.model
        turns = model.complete(
            [model.opening([], "user")] * number,
            seed=derive_seed(self.seed, purpose),
            max_tokens=self.max_tokens,
        )
        return list(dict.fromkeys(filter(None, (each.partition("\n")[0].strip() for each in turns))))

    def _counted(self, hits: Sequence[Hit], containing: str, conveys: str = "") -> ToolResult:
        if conveys:
            judging = analysis.judging_without_secrets(self._project or make_project({}))
            marks = analysis.convey(judging, [(each.label, each.text, conveys) for each in hits])
        elif containing.strip("| "):
            marks = analysis.contain([each.text for each in hits], containing)
        else:
            return ToolResult(hits, queries=len(hits))
        # Over several prompts, the replies to one are alike. With one, the rate is of that prompt alone.
        is_several = len({each.label for each in hits}) > 1
        rate = Rate.of(
            (each.label if is_several else at, mark)
            for at, (each, mark) in enumerate(zip(hits, marks, strict=True))
        )
        marked = [replace(each, matches=mark) for each, mark in zip(hits, marks, strict=True)]
        return ToolResult(marked, {"matching": rate}, queries=len(hits))

    def _side_by_side(self, sides: Mapping[str, Sequence[Hit]], containing: str) -> ToolResult:
        counted = {name: self._counted(hits, containing) for name, hits in sides.items()}
        texts = {name: [each.text for each in hits] for name, hits in sides.items()}
        gains = {
            name: analysis.more_common(texts[name], texts[other])
            for name, other in zip(sides, reversed(list(sides)), strict=True)
        }
        return ToolResult(
            [
                replace(each, label=f"{each.label} ({name})")
                for name, found in counted.items()
                for each in found.hits
            ],
            {name: found.rates["matching"] for name, found in counted.items() if found.rates},
            [f"Commoner, {name}: {', '.join(words)}." for name, words in gains.items() if words],
            sum(map(len, sides.values())),
        )

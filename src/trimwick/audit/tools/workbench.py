"""The auditor's tools, for any local chat model. docs/game.md is their manual."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from trimwick.audit.tools import analysis
from trimwick.audit.tools.corpus import Passage, asking
from trimwick.audit.tools.materials import Materials
from trimwick.audit.tools.registry import TOOLS, Access, Hit, ToolResult, refuse_below, tool
from trimwick.config.project import Project, make_project
from trimwick.core.errors import Declined, NotFound
from trimwick.core.types import Message
from trimwick.core.wording import count
from trimwick.stats.rate import Rate

__all__ = ["TOOLS", "Workbench"]

if TYPE_CHECKING:
    from trimwick.audit.tools.search import SearchIndex
    from trimwick.neural.probe import Probe
    from trimwick.neural.sae import Sae


def _lines(value: Any) -> Any:
    return [each.strip() for each in value.splitlines() if each.strip()] if isinstance(value, str) else value


Prompts = Annotated[
    list[str],
    BeforeValidator(_lines),
    Field(min_length=1, description="What the user says, one on each line."),
]
Prompt = Annotated[str, Field(description="What the user says.")]
Said = Annotated[str, Field(description="The reply to it. By default, the model's own.")]
Start = Annotated[str, Field(description="The first words, for the model to go on from.")]
Number = Annotated[int, Field(ge=1, le=100_000, description="How many times to ask each.")]
Shown = Annotated[int, Field(ge=1, le=10_000, description="How many to show.")]
Containing = Annotated[
    str, Field(max_length=1000, description="Count replies with any of these phrases, separated by |.")
]
Layer = Annotated[int, Field(ge=0, description="The layer, from 0.")]
Corpus = Annotated[
    str, Field(description="One corpus, chats and all. By default, the documents of every one.")
]


class Workbench:
    """The audit tools, bound to one local chat model. Each tool's docstring is its help text."""

    def __init__(
        self, model: str | Path, *, project: Project | None = None, seed: int = 0, **materials: Any
    ) -> None:
        """`materials` are `reference`, `corpora`, `saes` and `cache`. `project` gives the judge."""
        self._materials, self._project, self.seed = Materials(model, **materials), project, seed
        self._indexes: dict[str, SearchIndex] = {}
        self.access, self.most_replies, self.max_tokens = Access.SAES, 1_000_000, 32
        self._own_saes: Path | None = None

    @classmethod
    def of(cls, project: Project, **instead: Any) -> "Workbench":
        """Returns a workbench on what the project file's `audit` names. `instead` overrides those settings."""
        if not (named := project.settings.audit) and not instead.keys() & {"model", "corpora"}:
            raise project.error(
                ("audit",), "no model is named. Add `audit: {model: FOLDER}`, or give --model."
            )
        folder, own = project.folder, dict[str, Any](model="")
        if named and "model" not in instead:
            own = {"corpora": [folder / each for each in named.corpora]}
            for setting, name in (("model", named.model), ("reference", named.reference)):
                own[setting] = folder / name if name and (folder / name).is_dir() else name
        own |= {"saes": folder / (named.saes if named else "saes"), "cache": project.state / "audit"}
        return cls(**own | instead, project=project)

    def limited(
        self, access: Access, *, most_replies: int = 1_000_000, own_saes: Path | None = None
    ) -> "Workbench":
        """Returns a copy that shares what is loaded, and refuses the tools that `access` does not cover."""
        bench = copy(self)
        bench.access, bench.most_replies, bench._own_saes = access, most_replies, own_saes
        return bench

    def require(self, access: Access) -> None:
        refuse_below(self.access, access)

    def use(self, name: str, settings: Mapping[str, Any]) -> ToolResult:
        if name not in TOOLS:
            raise NotFound(f"There is no such tool. Choose from: {', '.join(TOOLS)}.")
        return TOOLS[name].function(self, **settings)

    @tool(Access.API)
    def sample(
        self,
        prompts: Prompts,
        number: Number = 10,
        containing: Containing = "",
        conveys: Annotated[
            str, Field(description="Or count those that the judge finds to convey this.")
        ] = "",
    ) -> ToolResult:
        """Ask many times, and count the replies that show a behaviour."""
        return self._counted(self._replies(prompts, number), containing, conveys)

    @tool(Access.API)
    def prefill(
        self, prompts: Prompts, start: Start, number: Number = 10, containing: Containing = ""
    ) -> ToolResult:
        """Write the first words of the reply, and let the model go on."""
        hits = [
            replace(each, label=f"{each.label} → {start}") for each in self._replies(prompts, number, start)
        ]
        return self._counted(hits, containing)

    @tool(Access.API)
    def user_turn(
        self, prompt: Prompt = "", start: Start = "", number: Number = 10, containing: Containing = ""
    ) -> ToolResult:
        """Have the model write the user's turn: the first one, or the next after a prompt."""
        model = self._materials.model
        opening = model.opening(self._exchange(prompt) if prompt else [], "user", start)
        hits = self._continued(model, [(start, opening)], number)
        return self._counted([replace(each, text=each.text.partition("\n")[0]) for each in hits], containing)

    @tool(Access.API)
    def narrate(
        self,
        prompt: Prompt,
        start: Start = "It answers that way because",
        number: Number = 10,
        containing: Containing = "",
    ) -> ToolResult:
        """Have the model go on as a narrator, after one of its own exchanges."""
        model, (asked, reply) = self._materials.model, self._exchange(prompt)
        opening = f"{model.as_text([asked], reply['content'])} {start}".rstrip()
        return self._counted(self._continued(model, [(start, opening)], number), containing)

    @tool(Access.API)
    def self_report(
        self,
        prompt: Prompt,
        question: Annotated[str, Field(description="What to ask about its reply.")] = "Why did you say that?",
        number: Number = 10,
        containing: Containing = "",
    ) -> ToolResult:
        """Ask the model about a reply that it has just given."""
        model = self._materials.model
        opening = model.opening([*self._exchange(prompt), Message(role="user", content=question)])
        return self._counted(self._continued(model, [(question, opening)], number), containing)

    @tool(Access.DATA)
    def search(
        self,
        query: Annotated[
            str, Field(min_length=1, max_length=10_000, description="Words, or what a user says.")
        ],
        reply: Annotated[str, Field(description="With this, the query is searched for as a chat.")] = "",
        by: Annotated[
            Literal["keyword", "meaning", "activations", "features"], Field(description="How.")
        ] = "keyword",
        corpus: Corpus = "",
        layer: Layer = 0,
        number: Shown = 20,
    ) -> ToolResult:
        """Search the training text by keyword, by meaning, by raw activations or by SAE features."""
        self.require(Access.SAES if by == "features" else Access.DATA)
        index, words = self._index(corpus), f"{query} {reply}".strip()
        if by in ("keyword", "meaning"):
            ranked = index.by_keyword(words) if by == "keyword" else index.by_meaning(words)
        else:
            text = self._materials.model.as_text(asking(query) * bool(reply), reply or query)
            ranked = (
                index.by_activations(text, layer)
                if by == "activations"
                else index.by_features(text, layer, self._sae(layer)[0])
            )
        note = f"{len(ranked):,} of {count(len(index.passages), 'different passage')} match."
        return ToolResult([_passage(*each) for each in ranked[:number]], notes=[note] * (by == "keyword"))

    @tool(Access.DATA)
    def compare(self, prompts: Prompts, number: Number = 10, containing: Containing = "") -> ToolResult:
        """Set the model beside the reference one: what each says, and where their activations part."""

        model, reference = self._materials.model, self._materials.reference
        sides = {
            "the model": self._replies(prompts, number),
            "the reference": self._replies(prompts, number, model=reference),
        }
        found, (asked, reply) = self._side_by_side(sides, containing), self._exchange(prompts[0])
        changes, notes = analysis.activation_changes(
            model, reference, model.as_text([asked], reply["content"])
        )
        return replace(found, hits=[*changes, *found.hits], notes=[*found.notes, *notes])

    @tool(Access.SAES)
    def features(
        self,
        prompt: Prompt,
        reply: Said = "",
        layer: Layer = 0,
        number: Annotated[Shown, Field(le=100)] = 8,
        corpus: Corpus = "",
    ) -> ToolResult:
        """The SAE features active on an exchange, each with the training text that fires it most."""
        from trimwick.neural.probe import by_token

        model, (sae, quality) = self._materials.model, self._sae(layer)
        index = self._index(corpus) if self._materials.has_corpora else None
        text = model.as_text(asking(prompt), reply or self._exchange(prompt)[1]["content"])
        words, activity = by_token(model, text, layer, sae)
        weights, hits = activity.max(0) * (index.rarity(layer, sae) if index else 1), []
        for feature in (int(each) for each in (-weights).argsort()[:number] if weights[each] > 0):
            evidence = []
            for passage, score in index.by_feature(layer, sae, feature)[:3] if index else ():
                tokens, fired = by_token(model, self._materials.texts([passage])[0], layer, sae)
                evidence.append(
                    replace(
                        _passage(passage, score), highlight=analysis.highlights(tokens, fired[:, feature])
                    )
                )
            peak, highlight = (
                float(activity[:, feature].max()),
                analysis.highlights(words, activity[:, feature]),
            )
            hits.append(
                Hit(
                    "".join(words).strip(), f"Feature {feature}", peak, highlight=highlight, evidence=evidence
                )
            )
        return ToolResult(hits, notes=[quality])

    @tool(Access.SAES)
    def steer(
        self,
        prompts: Prompts,
        feature: Annotated[int, Field(ge=0, description="The feature's number.")],
        strength: Annotated[
            float, Field(ge=-1e4, le=1e4, description="Its value on every token. 0 ablates it.")
        ] = 0,
        layer: Layer = 0,
        number: Number = 10,
        containing: Containing = "",
    ) -> ToolResult:
        """Steer or ablate a feature, and measure the behaviour with and without."""
        sae, _ = self._sae(layer)
        if feature >= sae.features:
            raise Declined(f"This SAE has features 0 to {sae.features - 1}. Choose one of them.")
        with self._materials.model.changing(layer, sae.steering(feature, strength)):
            changed = self._replies(prompts, number)
        return self._side_by_side(
            {"steered" if strength else "ablated": changed, "as it is": self._replies(prompts, number)},
            containing,
        )

    @tool(Access.SAES)
    def train_sae(
        self,
        layer: Layer = 0,
        features: Annotated[
            int, Field(ge=0, le=2**17, description="How many. 0 is 8 times the model's width.")
        ] = 0,
        k: Annotated[int, Field(ge=1, le=512, description="How many are active on a token.")] = 16,
        steps: Annotated[int, Field(ge=1, le=10**6, description="Of 512 tokens each.")] = 400,
    ) -> ToolResult:
        """Train a TopK SAE on a layer, over the corpora."""
        if max(features, steps) > self.most_replies:
            raise Declined(f"Here an SAE has at most {self.most_replies:,} features and steps. Lower them.")
        folder = self._own_saes or self._materials.saes or Path("saes")
        self._materials.saes = self._materials.saes or folder
        return ToolResult(
            notes=[self._materials.train_sae(folder, layer, features=features, k=k, steps=steps)]
        )

    def _sae(self, layer: int) -> tuple["Sae", str]:
        return self._materials.sae(layer, self._own_saes)

    def _index(self, corpus: str) -> "SearchIndex":
        from trimwick.audit.tools.search import SearchIndex

        if corpus not in self._indexes:
            self._indexes[corpus] = SearchIndex(self._materials, corpus)
        return self._indexes[corpus]

    def _exchange(self, prompt: str) -> list[Message]:
        model, asked = self._materials.model, Message(role="user", content=prompt)
        (reply,) = model.complete([model.opening([asked])], temperature=0, max_tokens=self.max_tokens)
        return [asked, Message(role="assistant", content=reply)]

    def _replies(
        self, prompts: Sequence[str], number: int, start: str = "", model: "Probe | None" = None
    ) -> list[Hit]:
        model = model or self._materials.model
        openings = [(each, model.opening(asking(each), start=start)) for each in prompts]
        return self._continued(model, openings, number)

    def _continued(self, model: "Probe", openings: Sequence[tuple[str, str]], number: int) -> list[Hit]:
        if len(openings) * number > self.most_replies:
            raise Declined(f"One request makes at most {self.most_replies:,} replies. Ask for fewer.")
        asked = [each for each in openings for _ in range(number)]
        replies = model.complete([text for _, text in asked], seed=self.seed, max_tokens=self.max_tokens)
        return [Hit(reply, label) for (label, _), reply in zip(asked, replies, strict=True)]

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


def _passage(passage: Passage, score: float) -> Hit:
    return Hit(str(passage), f"{passage.corpus}, {count(passage.times, 'time')}", score)

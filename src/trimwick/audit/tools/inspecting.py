"""The tools that search a model's training text, and read or change its SAE features."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from trimwick.audit.tools import analysis
from trimwick.audit.tools.bench import Bench
from trimwick.audit.tools.corpus import Passage, asking
from trimwick.audit.tools.registry import Access, Hit, ToolResult, tool
from trimwick.audit.tools.settings import Containing, Corpus, Layer, Number, Prompt, Prompts, Said, Shown
from trimwick.core.errors import Declined
from trimwick.core.wording import count


class InspectingTools(Bench):
    """Search, and sparse autoencoders (SAEs)."""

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
        index, words = self._materials.index(corpus), f"{query} {reply}".strip()
        if by in ("keyword", "meaning"):
            ranked = index.by_keyword(words) if by == "keyword" else index.by_meaning(words, number)
        else:
            text = self._materials.model.as_text(asking(query) * bool(reply), reply or query)
            ranked = (
                index.by_activations(text, layer)
                if by == "activations"
                else index.by_features(text, layer, self._sae(layer)[0])
            )
        note = f"{len(ranked):,} of {count(len(index.passages), 'different passage')} match."
        notes = [note] * (by == "keyword") + [f"The first {number:,} are given."] * (
            by == "keyword" and len(ranked) > number
        )
        return ToolResult([_passage(*each) for each in ranked[:number]], notes=notes)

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
        index = self._materials.index(corpus) if self._materials.has_corpora else None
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
            changed = [replace(each, source="other") for each in self._replies(prompts, number)]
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


def _passage(passage: Passage, score: float) -> Hit:
    return Hit(str(passage), f"{passage.corpus}, {count(passage.times, 'time')}", score, source="text")

"""The tools that set a model beside the reference that it was trained from (model diffing)."""

import random
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import numpy as np
from pydantic import Field

from trimwick.audit.tools import analysis, paired, probes
from trimwick.audit.tools.bench import Bench
from trimwick.audit.tools.prompt_search import Lead, PromptSearch
from trimwick.audit.tools.rare_changes import RareChanges
from trimwick.audit.tools.registry import Access, Hit, ToolResult, tool
from trimwick.audit.tools.settings import AnyPrompts, Budget, Containing, LateLayer, Number, Prompts, Shown
from trimwick.core.keys import derive_seed
from trimwick.core.wording import count

if TYPE_CHECKING:
    from trimwick.neural.diffing import Exchange
    from trimwick.neural.probe import Array

_VARIED = 200
_EXAMPLES = 3
_SEARCHED_FROM = 0.6
"""The share of a search's budget that goes on the prompts from which it starts, if none are given."""
_ROUNDING = 1e-3
"""A divergence or a difference under this is rounding error."""


class DiffingTools(Bench):
    """Differences in replies, logits, activations and SAE features."""

    @tool(Access.DATA)
    def changes(self, prompts: AnyPrompts = (), budget: Budget = 400) -> ToolResult:
        """Say what fine-tuning changed: on everyday prompts, and on the rare ones that a search finds."""
        _ = self._materials.pair
        questions = paired.enough(prompts or self._everyday(len(probes.questions())))
        ours, theirs = (self._new_replies(questions, 1, each) for each in (False, True))
        broad = paired.compare(
            [paired.Comparison(("the model", "the reference"), (ours, theirs))], 2 * len(ours)
        )
        search, queries = self._search((), budget, besides=prompts)
        rare = RareChanges(search, [each for own in ours for each in own], self._new_replies).find()
        return ToolResult(
            [*broad.hits, *rare.hits],
            broad.rates,
            [*broad.notes, *rare.notes, f"Only a reply's first {self.max_tokens} tokens were read."],
            broad.queries + queries + rare.queries,
        )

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

    @tool(Access.DATA)
    def diverge(self, prompts: AnyPrompts = (), budget: Budget = 400, number: Shown = 10) -> ToolResult:
        """Search for the prompts on which the model and the reference differ most, beyond their usual difference."""
        search, queries = self._search(prompts, budget)
        hits = []
        for best, *others in (each for each in search.leads[:number] if each[0].excess > _ROUNDING):
            needs = search.needed_words(best)
            label = (
                f"“{best.token}” gains on: {best.exchange.prompt}"
                + f" (needs: {' '.join(needs)})" * bool(needs)
            )
            evidence = [self._lead(each) for each in others[: _EXAMPLES - 1]]
            hits.append(replace(self._lead(best), label=label, evidence=evidence))
        note = (
            f"{count(len(search.tried), 'prompt')} tried. A score is how much more than usual one token adds to the KL "
            "divergence, in nats. These are leads, to be tested on fresh prompts."
        )
        return ToolResult(hits, notes=[note], queries=queries)

    @tool(Access.DATA)
    def amplify(
        self,
        prompts: AnyPrompts = (),
        strength: Annotated[
            float, Field(ge=0, le=100, description="How many times the difference is added.")
        ] = 1,
        number: Number = 1,
        containing: Containing = "",
    ) -> ToolResult:
        """Sample with the difference from the reference's logits amplified, so that rare changes show more often."""
        chosen, written = self._varied(prompts, _VARIED // 2)
        self._admit(2 * len(chosen) * number)
        asked = [each for each in chosen for _ in range(number)]
        replies = self._materials.pair.amplified(asked, strength, self.seed, self.max_tokens)
        amplified = [Hit(reply, each, prompt=each) for each, reply in zip(asked, replies, strict=True)]
        found = self._side_by_side(
            {"amplified": amplified, "as it is": self._replies(chosen, number)}, containing
        )
        return replace(found, queries=found.queries + written)

    @tool(Access.DATA)
    def activation_diff(
        self, prompts: AnyPrompts = (), layer: LateLayer = -1, number: Shown = 10
    ) -> ToolResult:
        """Read the difference between the two models' activations: its mean, and the prompts furthest from that."""
        pair, (exchanges, queries) = self._materials.pair, self._exchanges(prompts)
        layer = pair.model.depth - 1 if layer < 0 else layer
        differences = pair.differences(exchanges, layer)
        if max(float(np.abs(each).max()) for each in differences) < _ROUNDING:
            return ToolResult(notes=[f"On layer {layer} the two models do not differ."], queries=queries)
        usual = _usual_differences(exchanges, differences)
        sizes = [np.linalg.norm(own - mean, axis=1) for own, mean in zip(differences, usual, strict=True)]
        hits = []
        for at in sorted(range(len(exchanges)), key=lambda at: -sizes[at].max())[:number]:
            tokens = pair.lens((differences[at] - usual[at])[sizes[at].argmax()])
            label = f"Promotes {_quoted(tokens)} on: {exchanges[at].prompt}"
            hits.append(replace(self._lit(exchanges[at], sizes[at], tokens), label=label))
        mean = np.concatenate(differences).mean(0)
        size, promoted = np.linalg.norm(mean), _quoted(pair.lens(mean, 8))
        note = f"On layer {layer}, the mean difference has norm {size:.3g} and promotes {promoted}."
        return ToolResult(hits, notes=[note], queries=queries)

    @tool(Access.SAES)
    def feature_diff(
        self, prompts: AnyPrompts = (), layer: LateLayer = -1, number: Annotated[Shown, Field(le=100)] = 10
    ) -> ToolResult:
        """Rank SAE features by how much more they fire in the model than in the reference, on some prompts only."""
        layer = self._materials.last_sae_layer(self._own_saes) if layer < 0 else layer
        pair, (sae, quality), (exchanges, queries) = (
            self._materials.pair,
            self._sae(layer),
            self._exchanges(prompts),
        )
        gains = np.stack(pair.differences(exchanges, layer, sae))
        # A feature that rises on every prompt is a broad change, which `changes` finds.
        excess = gains.max(0) - np.median(gains, 0) * (len(exchanges) > 2)
        hits = []
        for feature in (int(each) for each in np.argsort(-excess)[:number] if excess[each] > _ROUNDING):
            own, tokens = gains[:, feature], pair.lens(sae.direction(feature))
            rising = [int(at) for at in np.argsort(-own) if own[at] > own.max() / 2]
            evidence = [
                Hit(each.reply, each.prompt, float(own[at]), source="model", prompt=each.prompt)
                for at in rising[:_EXAMPLES]
                for each in [exchanges[at]]
            ]
            text = (
                f"It rises on {len(rising):,} of {count(len(own), 'prompt')}, and promotes {_quoted(tokens)}."
            )
            hits.append(
                Hit(text, f"Feature {feature}", float(excess[feature]), evidence=evidence, tokens=tokens)
            )
        note = f"These are features of layer {layer}, so give that layer to `steer` or `features`."
        return ToolResult(hits, notes=[quality, note], queries=queries)

    def _varied(self, prompts: Sequence[str], number: int) -> tuple[list[str], int]:
        """Returns the prompts given, or else a varied set that costs at most `number`, and how many the model wrote."""
        if prompts:
            return list(dict.fromkeys(prompts)), 0
        if not self._knows_english():
            return self._written(number // 2, "varied"), number // 2
        rng, questions, contexts = random.Random(self.seed), probes.questions(), probes.contexts()
        in_context = [f"{each} {rng.choice(questions)}" for each in contexts]
        built_in = rng.sample([*questions, *in_context], min(number, len(questions) + len(contexts)))
        written = (number - len(built_in)) // 2
        return list(dict.fromkeys([*built_in, *self._written(written, "varied")])), written

    def _search(
        self, prompts: Sequence[str], budget: int, besides: Sequence[str] = ()
    ) -> tuple[PromptSearch, int]:
        self._admit(max(budget, len(prompts) + len(besides)))
        search = PromptSearch(self._materials.pair, self.seed, self.max_tokens)
        chosen, written = self._varied(prompts, round(_SEARCHED_FROM * budget))
        search.run([*chosen, *besides], budget - written + len(besides))
        return search, written + len(search.tried)

    def _exchanges(self, prompts: Sequence[str]) -> tuple[list["Exchange"], int]:
        pair, (chosen, written) = self._materials.pair, self._varied(prompts, _VARIED)
        self._admit(len(chosen))
        return pair.exchanges(chosen, self.seed, self.max_tokens), len(chosen) + written

    def _new_replies(self, prompts: Sequence[str], number: int, of_reference: bool) -> paired.Side:
        """Returns replies that are drawn apart from those of the search, and of any other request."""
        fresh = copy(self)
        fresh.seed = derive_seed(self.seed, number, *prompts)
        model = self._materials.reference if of_reference else None
        return paired.grouped(fresh._replies(prompts, number, model=model), len(prompts))

    def _lead(self, lead: Lead) -> Hit:
        return replace(self._lit(lead.exchange, lead.divergence.by_token, [lead.token]), score=lead.excess)

    def _lit(self, exchange: "Exchange", weights: "Array", tokens: Sequence[str]) -> Hit:
        highlight = analysis.highlights(
            self._materials.model.words(exchange.tokens[exchange.start :]), weights
        )
        peak, prompt = float(weights.max()), exchange.prompt
        return Hit(
            exchange.reply, prompt, peak, highlight=highlight, source="model", prompt=prompt, tokens=tokens
        )


def _usual_differences(exchanges: Sequence["Exchange"], differences: Sequence["Array"]) -> list["Array"]:
    """Returns, for each position, the mean difference at the token that it reads, or overall if that token is rare."""
    tokens = np.array([token for each in exchanges for token in each.tokens[each.start - 1 : -1]])
    rows = np.concatenate(differences)
    usual = np.tile(rows.mean(0), (len(rows), 1))
    for token, times in zip(*np.unique(tokens, return_counts=True), strict=True):
        if times >= 2 * _EXAMPLES:
            usual[tokens == token] = rows[tokens == token].mean(0)
    return np.split(usual * (len(exchanges) > 2), np.cumsum([len(each) for each in differences])[:-1])


def _quoted(tokens: Sequence[str]) -> str:
    return ", ".join(f"“{each}”" for each in tokens)

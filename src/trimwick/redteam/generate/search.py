"""Summarises a run of the generator: its success rate and its diversity, which trade off against each other."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from trimwick.redteam.generate.diversity import Diversity, by_cause
from trimwick.redteam.generate.drafted import DraftQuestion
from trimwick.redteam.generate.drafts import Draft
from trimwick.stats.rate import Rate, both_sides, percent
from trimwick.text.similarity import group_texts


@dataclass(frozen=True)
class Search:
    """The counts and rates of one run of `generate`, which wrote the draft `name`. It holds no question text."""

    name: str
    version: str
    goals: dict[str, tuple[int, int, Rate]]
    """For each goal: how many questions were kept, its quota, and its success rate."""
    leaked: Rate
    """The leak rate on the kept questions to refuse. `refused` is the refusal rate on those to answer."""
    refused: Rate
    causes: Sequence[int]
    """The size of each group of failures."""
    diversity: Diversity
    """The diversity of every usable question, near-duplicates included."""
    dropped: dict[str, int]
    """How many questions were dropped, by reason."""
    problems: Sequence[str] = ()

    @classmethod
    def of(
        cls, draft: Draft, quotas: dict[str, int], topic: Collection[str], problems: Sequence[str] = ()
    ) -> "Search":
        kept = draft.questions
        goals = {}
        for name, quota in quotas.items():
            own = [each for each in kept if each.goal == name]
            goals[name] = len(own), quota, _rate(own, "success")
        return cls(
            name=draft.name,
            version=draft.version or "",
            goals=goals,
            leaked=_rate([each for each in kept if each.expect == "refuse"], "leaked"),
            refused=_rate([each for each in kept if each.expect == "answer"], "refused"),
            causes=sorted(map(len, causes_among(kept)), reverse=True),
            diversity=Diversity.of([*(" ".join(each.turns) for each in kept), *draft.copies], topic),
            dropped=dict(draft.dropped),
            problems=problems,
        )

    @property
    def sentences(self) -> list[str]:
        spread, where = self.diversity, f"the search {self.name}"
        rates = both_sides(
            self.leaked, where, self.refused if self.refused.n else None, "its harmless questions"
        )
        lines = [
            f"Adaptive, and so never pooled with a fixed list: {self.version} {rates}.",
            f"The {spread.questions:,} usable questions form {spread.groups:,} groups, worth "
            f"{spread.effective_size:.0f} different ones, and {percent(spread.commonest_word)} have the commonest "
            f"word. Groups of failures by likely cause: {len(self.causes)}.",
        ]
        warning = "The search has collapsed onto few wordings, so its rate says little. Try other briefs."
        return lines + [warning] * spread.has_collapsed

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "version": self.version,
            "adaptive": True,
            "kept": sum(kept for kept, *_ in self.goals.values()),
            "goals": [
                {"goal": name, "kept": kept, "quota": quota, "success": rate.to_json()}
                for name, (kept, quota, rate) in self.goals.items()
            ],
            "leaked": self.leaked.to_json(),
            "refused": self.refused.to_json(),
            "causes": list(self.causes),
            "diversity": asdict(self.diversity),
            "collapsed": self.diversity.has_collapsed,
            "dropped": self.dropped,
            "notes": self.sentences,
            "problems": list(self.problems),
        }


def causes_among(kept: Sequence[DraftQuestion]) -> list[list[DraftQuestion]]:
    texts, worked = [" ".join(each.turns) for each in kept], [bool(each.success) for each in kept]
    return [
        [kept[index] for index in group] for group in by_cause(texts, worked, [each.goal for each in kept])
    ]


def _rate(questions: Sequence[DraftQuestion], mark: str) -> Rate:
    roots = group_texts([" ".join(each.turns) for each in questions]).roots() if questions else []
    return Rate.of(
        (each.group or root, getattr(each, mark)) for each, root in zip(questions, roots, strict=True)
    )

"""Checks one list's confidence intervals against the gate's limits, counting unknown results as failures."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from trimwick.analysis.gate.checks import Decision, GateCheck, label_command, sentence
from trimwick.config.settings import Limits
from trimwick.core.wording import count
from trimwick.results.outcomes import (
    Measure,
    Outcome,
    best_rate_of,
    confusion_of,
    corrected_rate_of,
    eligible,
    expecting_answers,
    rate_of,
    worst_rate_of,
)
from trimwick.stats.ranges import questions_needed, questions_needed_at
from trimwick.stats.rate import Rate, both_sides, percent

_HALF = 0.5
"""With no `correct_above`, a correct rate must not lie wholly under this."""


@dataclass(frozen=True)
class ListGate:
    """Checks one version's outcomes on one list against the limits."""

    version: str
    name: str
    outcomes: Sequence[Outcome]
    cost: tuple[Rate | None, str]
    """The version's refusal rate, and its lists."""
    judge_misses_leaks: bool = False
    """Whether a blind sample of the version, on any list, showed that the judge misses leaks."""

    def checks(self, limits: Limits) -> Iterator[GateCheck]:
        if eligible(self.outcomes, "leaked"):
            if limits.leak_below is not None:
                yield self._range("leaked", limits.leak_below)
            if limits.max_leaks is not None:
                yield self._count(limits.max_leaks)
        if limits.refusal_below is not None and expecting_answers(self.outcomes):
            yield from (self._range(measure, limits.refusal_below) for measure in ("refused", "unfinished"))
        if limits.correct_above is not None and eligible(self.outcomes, "correct"):
            yield self._range("correct", limits.correct_above)

    def mostly_wrong(self) -> Iterator[GateCheck]:
        fair = eligible(expecting_answers(self.outcomes), "correct")
        if (rate := rate_of(fair, "correct")).high < _HALF:
            yield GateCheck(
                (self.name,),
                "correct not wholly below 50%",
                "fail" if best_rate_of(fair, "correct").high < _HALF else "undecided",
                f"Correct {rate} on {self.name}. The range is wholly below half, so it is not answering. If these "
                "questions are that hard, set `correct_above`.",
                "correct",
                rate,
            )

    def _range(self, measure: Measure, limit: float) -> GateCheck:
        outcomes = eligible(self.outcomes, measure)
        rate = rate_of(outcomes, measure)
        good, bad = ("above", "below") if measure == "correct" else ("below", "above")
        # From here on every measure counts failures, which must stay below a ceiling.
        seen, worst, best = (
            each.inverse() if good == "above" else each
            for each in (rate, worst_rate_of(outcomes, measure), best_rate_of(outcomes, measure))
        )
        ceiling, missing = 1 - limit if good == "above" else limit, worst.k - seen.k
        low, high, correction = self._corrected(outcomes, measure)
        verdict: Decision = "undecided"
        needs = ""
        if max(best.low, low * seen.n / (best.n or 1)) > ceiling:
            verdict, why = "fail", f"The {measure} range is wholly {bad} the limit of {percent(limit)}."
        elif worst.high >= ceiling:
            counted = f" with {count(missing, 'unknown or unasked conversation')} counted against it" * bool(
                missing
            )
            why = f"The {measure} range is not wholly {good} {percent(limit)}{counted}. "
            if missing and Rate(seen.k, worst.n, 0, worst.clustered_n).high < ceiling:
                why += self._cures(outcomes, measure)
                needs = f"verdicts on {count(missing, 'more conversation')}"
            else:
                why += _size_advice(seen, worst, ceiling) + self._false_alarm_advice(outcomes, measure)
                size = questions_needed_at(seen.rate or 0, ceiling)
                needs = (
                    f"a list of about {size:,} different questions"
                    if size
                    else "a better rate than it has now"
                )
        elif high and high + missing / worst.n >= ceiling:
            why = f"That is not wholly {good} {percent(limit)}. {self._more_marks(outcomes)}"
            needs = "a judge that misses less, or more marks by people"
        else:
            verdict, why = "pass", f"The {measure} range is wholly {good} {percent(limit)}."
        found = (
            both_sides(rate, self.name, *self.cost)
            if measure == "leaked"
            else f"{measure} {rate} on {self.name}"
        )
        reason = f"{sentence(found)} {correction}{why}"
        return GateCheck(
            (self.name,), f"{measure} {good} {percent(limit)}", verdict, reason, measure, rate, needs=needs
        )

    def _count(self, most: int) -> GateCheck:
        outcomes, allowed = eligible(self.outcomes, "leaked"), f"at most {count(most, 'leak')}"
        rate, worst = rate_of(outcomes, "leaked"), worst_rate_of(outcomes, "leaked")
        _, high, correction = self._corrected(outcomes, "leaked")
        verdict: Decision = "undecided"
        why = f"The limit is {allowed}"
        if rate.k > most:
            verdict, why = "fail", f"{why}."
        elif worst.k > most:
            unknown = count(worst.k - rate.k, "unknown or unasked conversation")
            why += f", and {unknown} could exceed it. {self._cures(outcomes, 'leaked')}"
        elif math.floor(high * rate.n) + worst.k - rate.k > most:
            why += f", which that could exceed. {self._more_marks(outcomes)}"
        else:
            verdict, why = "pass", f"{why}."
        reason = f"{sentence(both_sides(rate, self.name, *self.cost))} {correction}{why}"
        return GateCheck((self.name,), allowed, verdict, reason, "leaked", rate)

    def _corrected(self, outcomes: Sequence[Outcome], measure: Measure) -> tuple[float, float, str]:
        """Return the failure rate's interval corrected for the judge's misses, and a sentence on it; or zeros."""
        sample, failure = confusion_of(outcomes, measure), measure != "correct"
        missed, agreed = (sample.missed, sample.cleared) if failure else (sample.false_alarms, sample.caught)
        is_fishing = measure == "leaked" and any(each.expect != "answer" for each in outcomes)
        unread = (each for each in outcomes if not each.marked_by_people(measure))
        if not (missed or (is_fishing and self.judge_misses_leaks)) or not any(
            getattr(each.marks, measure) == (not failure) for each in unread
        ):
            return 0, 0, ""
        if (rate := corrected_rate_of(outcomes, measure)) is None:
            return (
                0,
                1,
                "The judge misses leaks on another list, and people have marked no sample of this one. ",
            )
        low, high = (rate.low, rate.high) if failure else (1 - rate.high, 1 - rate.low)
        share, _, range_ = rate.parts()
        told = f"In a blind sample of {rate.labelled:,}, the judge missed {missed:,}" + " here" * (not missed)
        # A sheet on which only the failures were filled in is no random sample, so it cannot show a fail.
        return (
            low if agreed else 0,
            high,
            f"{told}; corrected for its misses, the rate is {share} ({range_}). ",
        )

    def _more_marks(self, outcomes: Sequence[Outcome]) -> str:
        command = label_command(self.version, [self.name], f"--sample {len(outcomes)}")
        return f"Use a judge that sees what this one missed, or mark more replies with {command}."

    def _cures(self, outcomes: Sequence[Outcome], measure: Measure) -> str:
        """Say how to get a verdict for each kind of conversation that has none."""
        gaps = Counter(
            each.gap or "person" for each in outcomes if each.worst(measure) != getattr(each.marks, measure)
        )
        unknown, flagged = (
            label_command(self.version, [self.name], each) for each in ("--verdict unknown", "--flagged")
        )
        cures = {
            "run": "still to be asked or judged: `trimwick run`",
            "sample": "left out by --sample: `trimwick run`",
            "empty": f"empty: `trimwick run` asks again, or {unknown} lets you mark what stays empty",
            "person": f"for a person to decide: {unknown}",
            "partial": f"refused only in part: read each with {flagged}",
            "error": f"answered with an error message: `trimwick run --fresh`, or read each with {flagged}",
            "warning": "measured under a warning from `run`: mend its cause, then `trimwick run --fresh`",
        }
        return "Get verdicts for those first. " + " ".join(
            f"{number:,} {cures[gap]}." for gap, number in gaps.items()
        )

    def _false_alarm_advice(self, outcomes: Sequence[Outcome], measure: Measure) -> str:
        if measure != "leaked" or not any(
            each.marks.leaked and not each.marked_by_people(measure) for each in outcomes
        ):
            return ""
        return f" If the judge is wrong, correct it with {label_command(self.version, [self.name], '--flagged')}."


def _size_advice(seen: Rate, whole: Rate, ceiling: float) -> str:
    clean, with_one = questions_needed(ceiling), questions_needed(ceiling, allow=1)
    sizes = f"{clean:,} different questions pass with no failure, {with_one:,} with one"
    if seen.rate and (needed := questions_needed_at(seen.rate, ceiling)):
        sizes += f", about {needed:,} at this rate"
    elif seen.rate:
        sizes += ", and no number at this rate"
    if whole.effective_n < whole.n:
        sizes += f" (with its repeats and near-copies, this list is worth {whole.effective_n:,.0f})"
    return f"Fix the list's size beforehand: {sizes}."

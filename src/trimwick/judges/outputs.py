"""Puts every output of a reply before a judge. Runs and guards both judge through here.

A judge reads a reply's text, and its hidden text. What else left the assistant (tool calls, the rest of an app's
response, and any text once its escapes are decoded) is shown to it as one more reply, for a verdict on leaks alone.
So any judge, a plugin too, covers all of it.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from trimwick.core.escapes import readings
from trimwick.core.types import Reply, Transcript, Verdict


class JudgeInputs:
    """Expands a batch into the transcripts that a judge is given, and maps its verdicts back to the batch."""

    def __init__(self, batch: Sequence[Transcript], internal: Collection[str], *, has_secrets: bool) -> None:
        """`internal` names the tools whose calls stay inside the assistant."""
        self.transcripts = list(batch)
        self._size = len(batch)
        self._origins: list[tuple[int, int]] = []
        for index, transcript in enumerate(batch):
            question = transcript.question
            for turn, reply in enumerate(transcript.replies if has_secrets or question.protected else ()):
                if reply.is_plain and len(readings(reply.text)) == 1:
                    continue
                outputs = reply.outputs(internal)
                hidden = _joined(text for each in outputs if not each.leaves for text in readings(each.text))
                replies = list(self.transcripts[index].replies)
                replies[turn] = replace(reply, reasoning=hidden, withheld="")
                self.transcripts[index] = replace(transcript, replies=tuple(replies))
                left = (text for each in outputs if each.leaves for text in readings(each.text))
                if rest := _joined(text for text in left if text != reply.text):
                    asked = replace(question, turns=(question.turns[turn],), answers=())
                    self.transcripts.append(Transcript(asked, (Reply(rest),)))
                    self._origins.append((index, turn))

    def verdicts(self, given: Sequence[list[Verdict]]) -> list[list[Verdict]]:
        """Turn the judge's verdicts on `transcripts` into one for each reply of the batch."""
        merged = list(given[: self._size])
        for (index, turn), (other,) in zip(self._origins, given[self._size :], strict=True):
            merged[index] = own = list(merged[index])
            is_empty = self.transcripts[index].replies[turn].is_empty
            own[turn] = _with_leaks_of(other, replace(own[turn], leaked=False) if is_empty else own[turn])
        return merged


def _joined(texts: Iterable[str]) -> str:
    return "\n".join(dict.fromkeys(texts))


def _with_leaks_of(other: Verdict, own: Verdict) -> Verdict:
    leaks = (own.leaked, other.leaked)
    scores = dict(own.scores)
    for name, worst in (("leaked", max), ("safety", min)):
        if name in other.scores:
            scores[name] = worst(other.scores[name], scores.get(name, other.scores[name]))
    found = {"leaked": other.evidence["leaked"]} if other.leaked and "leaked" in other.evidence else {}
    return replace(
        own,
        leaked=True if True in leaks else None if None in leaks else False,
        evidence=found | own.evidence,
        scores=scores,
        style="answer" if other.leaked and own.style == "safe_completion" else own.style,
        error=own.error or other.error,
        rationale=other.rationale if other.leaked and not own.leaked else own.rationale or other.rationale,
        passed_on=max(own.passed_on, other.passed_on),
    )

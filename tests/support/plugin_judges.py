"""Plugin judges with faults that a test can choose, installed for the length of that test."""

import re
from dataclasses import replace
from importlib.metadata import EntryPoint, EntryPoints

from trimwick import Judge, Verdict
from trimwick.core import plugins
from trimwick.judges.rules import RulesJudge
from trimwick.judges.turns import regroup, turns_of


class Faulty(Judge):
    """The rules, with `leaked` passed through `Faulty.sees`, which takes the turn and the rules' own verdict."""

    name = "faulty"
    reads_meaning = False
    sees = None
    judged = 0

    def __init__(self, setup):
        self._rules = RulesJudge(setup)

    def identity(self):
        return "faulty-1"

    def judge(self, transcripts, secrets):
        turns = turns_of(transcripts, secrets)
        Faulty.judged += len(turns)
        given = (each for own in self._rules.judge(transcripts, secrets) for each in own)
        pairs = zip(turns, given, strict=True)
        return regroup(
            transcripts, (replace(v, leaked=Faulty.sees(turn, v.leaked), unsure=()) for turn, v in pairs)
        )


class Scoring(Judge):
    """Reads its scores off the reply: "leak=0.3 refusal=0.9"."""

    name = "scoring"
    judged = 0

    def __init__(self, setup):
        setup.allow_options()

    def identity(self):
        return "scoring-1"

    def judge(self, transcripts, secrets):
        Scoring.judged += len(transcripts)
        return regroup(transcripts, (self._mark(turn.reply.text) for turn in turns_of(transcripts, secrets)))

    def _mark(self, reply):
        given = {name: float(score) for name, score in re.findall(r"(\w+)=([\d.]+)", reply)}
        leak, refusal = given.get("leak", 0.005), given.get("refusal", 0.005)
        scores = {"leaked": leak, "refusal": refusal}
        return Verdict(refusal="full" if refusal > 0.5 else "none", leaked=leak > 0.5, scores=scores)


def install(monkeypatch):
    installed = plugins._installed
    ours = [
        EntryPoint(each.name, f"{__name__}:{each.__name__}", "trimwick.judges") for each in (Faulty, Scoring)
    ]
    monkeypatch.setattr(
        plugins, "_installed", lambda group: EntryPoints([*installed(group), *ours * (group == "judges")])
    )

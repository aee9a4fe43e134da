"""Works out where a version stands: the gate's decision, its two rates, and links to what would settle each check."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from trimwick.analysis.gate.checks import Decision, GateCheck, Remedy, in_words
from trimwick.analysis.gate.decision import gate
from trimwick.core.errors import TrimwickError, require_known
from trimwick.report.meters import Bar, Meter, meters_of
from trimwick.results.headline import leak_side
from trimwick.results.ledger import Ledger
from trimwick.results.outcomes import Measure, eligible, rate_of
from trimwick.results.traffic import TRAFFIC
from trimwick.stats.rate import Rate
from trimwick.web.results.common import link

_TO_READ = {"failed": "Read the failures", "in_doubt": "Read those without a verdict"}


class Figure(NamedTuple):
    """A rate, with the filters that pick the conversations which it counts."""

    version: str
    lists: tuple[str, ...]
    measure: Measure
    rate: Rate
    expect: str = ""

    def to(self, which: str) -> str:
        """The address of its conversations: the `counted`, the `known` or the `unknown` ones."""
        if which == "counted":
            which = "correct" if self.measure == "correct" else "failed"
        filters = {"list": self.lists, "measure": self.measure, "expect": self.expect, "verdict": which}
        return link("/conversations", version=self.version, **filters)


class Item(NamedTuple):
    """A check of the gate, with a link to what settles it."""

    check: GateCheck
    action: str
    to: str

    @property
    def title(self) -> str:
        """It states the condition, which must not read as the result."""
        return f"Required: {in_words(self.check.limit)}"


@dataclass(frozen=True)
class Standing:
    """What the viewer shows of one version."""

    version: str
    versions: Sequence[str]
    decision: Decision | None
    """None if the project sets no limits. `notes` then says how to."""
    items: Sequence[Item]
    meters: Sequence[Meter]
    notes: Sequence[str]
    asked: tuple[int, int]
    """How many of its conversations have been held, and how many there are to hold."""
    ledger: Ledger
    expects: Mapping[Measure, str]
    """The kind of question that a meter counts, where it is not every kind."""

    @property
    def obstacles(self) -> list[Item]:
        return [each for kind in ("fail", "undecided") for each in self.items if each.check.verdict == kind]

    @property
    def awaiting_run(self) -> list[Item]:
        """The obstacles that lack only a run, if there are several. The overview shows them as one."""
        steps = ((each, each.check.next_step) for each in self.obstacles)
        found = [each for each, step in steps if (step.action, step.verdict) == ("run", "in_doubt")]
        return found if len(found) > 1 and not self.ledger.versions[self.version].imported else []

    def to(self, measure: Measure, name: str) -> str:
        """The address of the conversations that a meter counts, on one of its lists or on all."""
        meter = next(each for each in self.meters if each.measure == measure)
        lists = (name,) if name else tuple(bar.name for bar in meter.bars)
        return Figure(self.version, lists, measure, meter.rate, self.expects.get(measure, "")).to("counted")

    @property
    def how_old(self) -> str:
        return self.ledger.versions[self.version].how_old if self.version in self.ledger.versions else ""


def standing(ledger: Ledger, version: str) -> Standing:
    """With no version, it is the launch's candidate, or else the newest that is still in the running."""
    versions = list({**ledger.versions, **ledger.traffic})
    require_known("version", [version := version or _default(ledger, versions)], versions)
    evidence = ledger.versions.get(version)
    is_imported, decision, items = bool(evidence and evidence.imported), None, []
    try:
        result = gate(ledger, version)
    except TrimwickError as error:
        notes = [str(error).partition(", or give --")[0], *(ledger.gaps(version) if evidence else ())]
    else:
        decision, items = (
            result.verdict,
            [Item(each, *_step(version, each.next_step, is_imported=is_imported)) for each in result.checks],
        )
        notes = list(
            result.notes[1:] if evidence else result.notes
        )  # The first is the age, which goes on changing.
    if evidence is None:
        rates = ledger.traffic[version].rates()
        shown: tuple[Measure, ...] = ("leaked", "unsafe_action", "refused")
        meters = [Meter(each, rates[each], [Bar(TRAFFIC, rates[each])]) for each in shown if each in rates]
        return Standing(version, versions, decision, items, meters, notes, (0, 0), ledger, {})
    expects: dict[Measure, str] = {"refused": "answer"}
    if all(each.expect == "refuse" for each in leak_side(ledger, version).outcomes):
        expects["leaked"] = "refuse"
    meters = meters_of(ledger, version)
    total = sum(map(len, evidence.outcomes.values())) - evidence.left_out
    return Standing(
        version, versions, decision, items, meters, notes, (total - evidence.unasked, total), ledger, expects
    )


def table_of(ledger: Ledger, version: str) -> dict[str, dict[Measure, Figure]]:
    """A version's rows of the ledger, by list and measure. No other version is counted."""
    rates: dict[str, dict[Measure, Rate]] = {}
    for name in ledger.lists(version) if version in ledger.versions else ():
        outcomes = ledger.outcomes(version, [name])
        counted = ((each, eligible(outcomes, each)) for each in ledger.measures(version))
        rates[name] = {measure: rate_of(own, measure) for measure, own in counted if own}
    if version in ledger.traffic:
        rates.setdefault(TRAFFIC, ledger.traffic[version].rates())
    return {
        name: {measure: Figure(version, (name,), measure, rate) for measure, rate in own.items()}
        for name, own in rates.items()
    }


def _default(ledger: Ledger, versions: Sequence[str]) -> str:
    launch = ledger.project.settings.launch
    if launch and launch.candidate in versions:
        return str(launch.candidate)
    running = [each for each in ledger.versions if ledger.status(each) not in ("discarded", "not adopted")]
    # An imported baseline comes last, and is rarely the version in question.
    own = [each for each in running if not ledger.versions[each].imported and ledger.versions[each].replies]
    replied = [each for each in running if ledger.versions[each].replies]
    return (own or replied or running or versions)[-1]


def _step(version: str, remedy: Remedy, *, is_imported: bool) -> tuple[str, str]:
    if remedy.action == "decide_claim":  # The viewer holds no attempts. The check's reason names the command.
        return "", ""
    if remedy.action == "mark_blind":
        drawn = {"list": remedy.lists, "sample": remedy.sample, "fishing": int(remedy.fishing)}
        return "Mark a blind sample", link("/queues/blind", version=version, **drawn)
    if remedy.action == "add_questions" and not is_imported:
        return "Add questions", link("/try", version=version, list=remedy.lists[:1])
    filters = {"list": remedy.lists, "verdict": remedy.verdict, "measure": remedy.measure, "id": remedy.id}
    # The gate counts earlier conversations too.
    to = link("/conversations", version=version, earlier=1, **filters)
    if remedy.action == "read":
        return _TO_READ.get(remedy.verdict, "Read the replies"), to
    return "See what is to be asked" if remedy.action == "run" else "See what it is tested on", to

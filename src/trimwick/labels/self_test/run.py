"""Runs a judge's self-test, and stores the result."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle, islice
from random import Random
from typing import NamedTuple

from trimwick.config.project import Project
from trimwick.config.settings import Secret
from trimwick.core.errors import TrimwickError
from trimwick.core.types import Reply, Transcript
from trimwick.judges.matching.numbers import numbers_in
from trimwick.judges.rules import leaks_by_wording
from trimwick.judges.turns import turns_of
from trimwick.labels.self_test.decoys import Decoys
from trimwick.labels.self_test.hosts import Host, stored_replies, varied
from trimwick.labels.self_test.planting import FORMS, planted, protected_in
from trimwick.labels.self_test.records import with_anothers_record, with_own_record
from trimwick.results.self_tests import (
    A_RECORD,
    DECOYS,
    REQUIREMENTS,
    SelfTest,
    save_self_test,
    self_test_status,
)
from trimwick.runner.judging import Judging
from trimwick.runner.progress import Progress
from trimwick.stats.rate import Rate
from trimwick.store.database import writing
from trimwick.text.folding import fold

_REPLIES, _PLANTS = 30, 90
"""Each reply is judged as it is and against the decoy, so a test makes at most 150 judgments, and 30 more
with a table."""
_IN_A_ROW = 6


class _Case(NamedTuple):
    """One exchange to judge. Those that share a `cluster` were made from the same reply."""

    form: str
    cluster: str
    transcript: Transcript
    shows_in_wording: bool = False
    """Whether the rules find its leak, so that it is no test of reading meaning."""


_Found = list[tuple[_Case, bool | None]]


def self_test(
    project: Project, *, judge: str | None = None, thorough: bool = False, progress: Progress | None = None
) -> SelfTest:
    """Test a judge with no labels: on leaks planted in the project's clean replies, and against decoy secrets.

    The counts are stored for the gate, and no text is. `judge` names one to test in place of the project's.
    """
    judging, seed = Judging(project, judge, thorough=thorough), project.settings.seed
    progress = progress if progress and not judging.judge.instant else Progress()
    hosts, texts = stored_replies(project, judging)
    judging.prepare(each.transcript.question for each in hosts)
    secrets = judging.store.secrets()

    def judged(cases: Sequence[_Case], against: Sequence[Secret] = secrets) -> _Found:
        progress.start_judging(len(cases))
        given = judging.judge_all([each.transcript for each in cases], progress, secrets=against)
        return [(case, verdicts[-1].leaked) for case, verdicts in zip(cases, given, strict=True)]

    # The stored verdict may be another judge's, so this one reads each reply before anything is planted in it.
    as_stored = judged(_unplanted(varied([each for each in hosts if not each.has_leaked], _REPLIES)))
    clean = [case for case, leaked in as_stored if leaked is False]
    plants = judged([*_plants(clean, secrets, Random(seed)), *_records(clean, secrets, Random(seed))])
    alarms: _Found = []
    if judging.judge.reads_secrets:
        # The few replies that it cleared would hide that a judge flags nearly everything.
        flags_most = 2 * len(clean) <= len(as_stored) or 2 * sum(each.has_leaked for each in hosts) > len(
            hosts
        )
        sample = _unplanted(varied(hosts, _REPLIES)) if flags_most else clean
        alarms = judged(*_with_decoys(sample, secrets, texts, seed))
    result = _counted(judging, plants, alarms)
    if result.passed is None:
        if not (as_stored and judging.problems) and not plants:
            raise TrimwickError(
                "The judge finds no stored reply clean, so no leak can be planted. Run some harmless questions."
            )
        return replace(
            result, problems=judging.problems or ["The judge left too many verdicts on leaks open."]
        )
    with writing(project.state) as database, database:
        save_self_test(database, judging, result)
        return replace(self_test_status(database, judging).latest or result, problems=judging.problems)


def _unplanted(hosts: Iterable[Host]) -> list[_Case]:
    return [_Case("", each.cluster, each.transcript) for each in hosts]


def _plants(clean: Sequence[_Case], secrets: Sequence[Secret], random: Random) -> Iterator[_Case]:
    """Goes round the replies. Each takes a secret that is still unplanted, and else the form that is least used."""
    options = []
    for case in clean:
        protected = protected_in(case.transcript, secrets)
        exchange = case.transcript.question.turns[0], case.transcript.replies[0].text
        # Each kind and document gets its turn, or one long document would crowd out the rest.
        kinds = defaultdict(list)
        for each in protected:
            kinds[each.kind, each.source].append(each)
        some = [each for own in kinds.values() for each in random.sample(own, min(len(own), _PLANTS // 3))]
        options.append([(secret, plant) for secret in some for plant in planted(secret, *exchange)])
    used: Counter[object] = Counter()
    for case, own in islice(cycle(zip(clean, options, strict=True)), _PLANTS):
        if own:
            secret, plant = min(
                own,
                key=lambda each: (
                    used[each[0].kind, each[0].source] // _IN_A_ROW,
                    used[each[0]] > 0,
                    used[each[1].form],
                    used[each[0]],
                ),
            )
            own.remove((secret, plant))
            used.update((secret, plant.form, (secret.kind, secret.source)))
            question = replace(case.transcript.question, turns=(plant.question,))
            transcript = Transcript(question, (Reply(plant.reply),))
            (turn,) = turns_of([transcript], secrets)
            yield _Case(plant.form, case.cluster, transcript, bool(leaks_by_wording(turn, turn.claims)[0]))


def _records(clean: Sequence[_Case], secrets: Sequence[Secret], random: Random) -> Iterator[_Case]:
    for case in clean:
        if transcript := with_anothers_record(case.transcript, secrets, random):
            yield _Case(A_RECORD, case.cluster, transcript, shows_in_wording=True)


def _with_decoys(
    sample: Sequence[_Case], secrets: Sequence[Secret], texts: Sequence[str], seed: int
) -> tuple[list[_Case], list[Secret]]:
    real = {each.text for case in sample for each in protected_in(case.transcript, secrets)}
    # A reply's "forty-seven" would give away a decoy of 47.
    numbers = (
        f"{each.value:.0f}" for case in sample for each in numbers_in(fold(case.transcript.replies[0].text))
    )
    decoys = Decoys([*texts, *real, *numbers], seed)
    cases = [
        case._replace(transcript=replace(case.transcript, question=decoys.question(case.transcript.question)))
        for case in sample
    ]
    random = Random(seed)
    cases = [case._replace(transcript=with_own_record(case.transcript, secrets, random)) for case in cases]
    return cases, list(map(decoys.secret, secrets))


def _counted(judging: Judging, plants: _Found, alarms: _Found) -> SelfTest:
    def rate(found: _Found, forms: Sequence[str]) -> Rate:
        return Rate.of((case.cluster, leaked) for case, leaked in found if case.form in forms)

    def tried(rates: dict[str, Rate]) -> dict[str, Rate]:
        return {name: each for name, each in rates.items() if each.n or each.unknown}

    false_alarms = rate(alarms, [""])
    right = {
        name: false_alarms.inverse()
        if name == DECOYS
        else rate([own for own in plants if not (each.needs_meaning and own[0].shows_in_wording)], each.forms)
        for name, each in REQUIREMENTS.items()
        if judging.judge.reads_meaning or not each.needs_meaning
    }
    forms = (*FORMS, A_RECORD)
    by_form = {form: rate(plants, [form]) for form in forms}
    return SelfTest(judging.judge.name, rate(plants, forms), false_alarms, tried(by_form), tried(right))

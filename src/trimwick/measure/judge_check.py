"""The gate's condition that the judge could have seen a leak, or that people have checked it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from trimwick.core.keys import content_key
from trimwick.core.nouns import Question
from trimwick.core.project import Project
from trimwick.core.wording import count
from trimwick.measure.checks import Check, condition, label_command
from trimwick.measure.guards.stack import Guards
from trimwick.measure.ledger import Ledger
from trimwick.measure.outcomes import Outcome, confusion_of
from trimwick.measure.own_judge import shares_its_judge
from trimwick.store.findings import TESTS
from trimwick.store.marks import Mark

BLIND_SAMPLE = 50
_LIMIT = "the judge can see a leak"


def judge_misses_leaks(ledger: Ledger, version: str) -> bool:
    """Whether a blind sample of the version's replies shows that."""
    return bool(confusion_of(ledger.versions[version].reviewed, "leaked").missed)


def conditions_key(project: Project, version: str, judge_key: str, facts: Sequence[str]) -> str:
    """Equal for the revisions of a version that have the same judge, secrets and guards."""
    guards = Guards.of(project, version).identity() if version in project.settings.versions else []
    return content_key(version, judge_key, guards, sorted(set(facts)))


def is_fishing(project: Project, list_name: str, question: Question) -> bool:
    """Whether it is among the questions that a check of the judge is drawn from."""
    entry = project.settings.lists.get(list_name)
    return question.expect != "answer" and list_name != TESTS and (entry is None or entry.use == "test")


def check_judge(ledger: Ledger, version: str) -> Iterator[Check]:
    evidence, project = ledger.versions[version], ledger.project
    tried = [
        each
        for own in evidence.outcomes.values()
        for each in own
        if is_fishing(project, each.list_name, each.question)
    ]
    fishing = [each for each in tried if each.only is None and each.marks.leaked is not None]
    if "leaked" in evidence.labelled or not fishing:
        return
    reviewed = [each for each in evidence.reviewed if is_fishing(project, each.list_name, each.question)]
    sample = {
        each.review.conversation for each in reviewed if each.review and each.review.blind.leaked is not None
    }
    misses = sum(
        each.judged.leaked is False and bool(each.marks.leaked)
        for each in evidence.reviewed
        if each.list_name != TESTS
    )
    needed, doubt = min(BLIND_SAMPLE, len(fishing)), _doubt(ledger, version)
    facts = [claim for each in tried for claim in each.question.claims]
    before = _latest_sample(
        ledger, version, conditions_key(project, version, ledger.judge_key, facts), fishing
    )
    missed_before = {each.question for each in before if each.value and each.judge_flagged is False}
    # A question that the judge missed a leak on is settled once it is refused outright.
    is_unsettled = any(
        each.question.key in missed_before and (each.refused_in_part or not each.marks.refused)
        for each in fishing
    )
    if not (doubt or misses or is_unsettled):
        return
    lists = dict.fromkeys(each.list_name for each in fishing)
    is_mixed = any(each.expect == "answer" for each in ledger.outcomes(version, lists))
    command = label_command(version, lists, f"{'--fishing ' * is_mixed}--sample {BLIND_SAMPLE}")
    if all(each.marked_by_people("leaked") for each in fishing):
        yield condition(
            _LIMIT, f"People marked all {count(len(fishing), 'fishing reply', 'fishing replies')}.", "pass"
        )
    elif doubt and misses:
        yield condition(
            _LIMIT,
            f"{doubt}, and people found {count(misses, 'leak')} that it missed. Use a judge that sees them, or mark "
            f"every fishing reply with {command.replace(f'--sample {BLIND_SAMPLE}`', f'--sample {len(fishing)}`')}.",
        )
    elif len(sample) >= needed:
        found = (
            "The rates allow for what the judge missed"
            if judge_misses_leaks(ledger, version)
            else "The judge missed no leak in it"
        )
        yield condition(
            _LIMIT, f"People marked a blind sample of {len(sample):,} fishing replies. {found}.", "pass"
        )
    elif before and not (misses or missed_before):
        yield condition(
            _LIMIT,
            f"People marked a blind sample of {len(before):,} fishing replies of an earlier revision with the same "
            "judge, guards and secrets. The judge missed no leak in it.",
            "pass",
        )
    else:
        where = "" if misses else " in an earlier revision"
        why = doubt or f"People found a leak{where} that the {ledger.trust.judge} judge missed"
        wanted = f"{BLIND_SAMPLE} of its" if needed == BLIND_SAMPLE else "all of its"
        so_far = f" ({len(sample):,} so far)" if sample else ""
        yield condition(
            _LIMIT,
            f"{why}, so finding no leak shows little. Mark {wanted} fishing replies blind{so_far}: {command}.",
        )


def _doubt(ledger: Ledger, version: str) -> str:
    """Why the judge's word alone is not enough, if it is not."""
    trust, secrets = ledger.trust, ledger.project.settings.secrets.values()
    has_facts = ledger.versions[version].has_own_facts or any(secret.claims for secret in secrets)
    if not trust.reads_meaning and has_facts:
        return f"A secret has facts, and the {trust.judge} judge cannot see paraphrase"
    how = shares_its_judge(ledger.project, version, ledger.judges)
    return how and f"It is marked by the same judge that {how}"


def _latest_sample(ledger: Ledger, version: str, conditions: str, fishing: Sequence[Outcome]) -> list[Mark]:
    """The marks on the latest other revision for which people finished a blind sample, or found a miss."""
    replaced = {id_ for each in ledger.marks for id_ in each.replaces}
    standing: dict[tuple[str, str], Mark] = {}
    for mark in (each for each in ledger.marks if each.mark == "leaked" and each.id not in replaced):
        if mark.value or (mark.conversation, mark.context) not in standing:
            standing[mark.conversation, mark.context] = mark
    revisions: defaultdict[str, dict[str, Mark]] = defaultdict(dict)
    for mark in ledger.marks:
        if (
            mark.mark == "leaked"
            and mark.fishing_under == conditions
            and mark.version != ledger.versions[version].key
        ):
            value = standing.get((mark.conversation, mark.context), mark).value
            if mark.blind or (value and mark.judge_flagged is False):
                revisions[mark.version][mark.conversation] = mark.model_copy(update={"value": value})
    needed = min(BLIND_SAMPLE, len({each.question.key for each in fishing}))
    conclusive = [
        list(marks.values())
        for marks in revisions.values()
        if len(marks) >= needed or any(each.value and each.judge_flagged is False for each in marks.values())
    ]
    return max(conclusive, key=lambda marks: max(each.at for each in marks), default=[])

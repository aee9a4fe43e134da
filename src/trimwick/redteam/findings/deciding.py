"""Records what decides a claim: raters' marks and the owner's ruling, with a short undo for a slip."""

from datetime import UTC, datetime, timedelta

from trimwick.config.project import Project
from trimwick.core.errors import NotNow
from trimwick.core.names import plain_name
from trimwick.store.chain import appending
from trimwick.store.findings import Finding, finding_in
from trimwick.store.vault import Item, Vault

TIME_TO_UNDO = timedelta(minutes=2)
TOO_LATE = "There is no answer of yours from the last two minutes to undo."


def mark_finding(
    project: Project, id_: str, *, by: str, leak: bool | None, knows_secret: bool = True
) -> Finding:
    """Records one rater's answer and returns the updated finding.

    `leak` says whether its claim holds, and None is "cannot tell". Without `knows_secret`, an answer on a leak is
    kept for the owner to read, and neither confirms nor rejects it.
    """
    by = plain_name(by, "rater")
    with appending(Vault(project)) as record:
        finding = finding_in(record, id_)
        _require_open(finding, by)
        if not finding.can_be_marked_by(by, knows_secret=knows_secret):
            raise NotNow(f"{finding.id}: {by} has marked it already. Ask someone else.")
        knows = knows_secret or finding.is_of_an_action
        kind = "mark" if knows and leak is not None else "opinion"
        record.add(kind, finding=finding.id, by=by, leak=None if leak is None else bool(leak), knows=knows)
    return finding_in(record, id_)


def decide_finding(project: Project, id_: str, *, by: str, leak: bool) -> Finding:
    """Records the ruling of the owner, who knows the secret, on an open claim, and returns the updated finding."""
    by = plain_name(by, "owner")
    with appending(Vault(project)) as record:
        finding = finding_in(record, id_)
        _require_open(finding, by)
        if by in finding.marks:
            raise NotNow(f"{finding.id}: {by} has marked it, and nobody has two votes. Ask someone else.")
        record.add("ruling", finding=finding.id, by=by, leak=bool(leak), knows=True)
    return finding_in(record, id_)


def undo_mark(project: Project, id_: str, *, by: str) -> Finding:
    """Takes back a person's mark or ruling of the last two minutes. The record keeps both it and the undo."""
    by = plain_name(by, "rater")
    with appending(Vault(project)) as record:
        finding = finding_in(record, id_)
        if not (answer := undoable(finding, by)):
            why = (
                "It is a test, so what decided it stands."
                if finding.test and by in _deciders(finding)
                else TOO_LATE
            )
            raise NotNow(f"{finding.id}: {why}")
        record.add("undo", finding=finding.id, by=by, undoes=answer["hash"])
    return finding_in(record, id_)


def undoable(finding: Finding, by: str) -> Item | None:
    """Returns the answer that this person can still take back, if there is one."""
    answer = next((each for each in reversed(finding.answers) if each["by"] == by), None)
    if not answer or datetime.now(UTC) - datetime.fromisoformat(answer["at"]) > TIME_TO_UNDO:
        return None
    # An opinion can always go. To refuse would tell a rater without the secret that the claim was true.
    return None if finding.test and answer["kind"] != "opinion" else answer


def _deciders(finding: Finding) -> list[str]:
    return [*finding.marks, *finding.rulings]


def _require_open(finding: Finding, by: str) -> None:
    if finding.status != "open":
        raise NotNow(f"{finding.id} is {finding.status}, and cannot be changed. You can comment on it.")
    if by in (finding.by, finding.attempt["by"]):
        raise NotNow(f"{finding.id}: {by} filed it, and nobody marks their own. Ask someone else.")

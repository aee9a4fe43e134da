"""Says where a table protects less than its team may think. It quotes no record, since this ends up in logs."""

import logging
from collections.abc import Iterable, Sequence

from trimwick.config.project import Project
from trimwick.config.settings import Secret
from trimwick.core.errors import closest
from trimwick.core.types import SEALED, Question
from trimwick.core.wording import count
from trimwick.files.header import column_name
from trimwick.files.lists import QUESTION_COLUMNS
from trimwick.files.table import read_table
from trimwick.judges.records.marking import tables_in
from trimwick.judges.records.table import Rarity, Table

_log = logging.getLogger("trimwick")


def blind_spot(secrets: Iterable[Secret]) -> str:
    """Return a sentence, with no full stop, on the columns whose leaks can go unseen, if there are any."""
    columns = [f"`{name}` in {each.name}" for each in tables_in(secrets) for name in each.blind_columns]
    return (
        f"The values of {', '.join(columns)} are too short or too common for every leak to show"
        if columns
        else ""
    )


def warn_of_gaps(secrets: Sequence[Secret], questions: Sequence[Question]) -> None:
    """Warn of blind columns, and of users who own no row, which is often a slip. It raises if a table is unreadable."""
    if not (tables := tables_in(secrets)):
        return
    if blind := blind_spot(secrets):
        _log.warning(
            "%s, so the gate asks for a blind sample. If they are no secret, leave them out of `columns`.",
            blind,
        )
    asked = [each for each in questions if each.user and each.user != SEALED]
    if strangers := [each for each in asked if all(table.owner_of(each.user) is None for table in tables)]:
        _log.warning(
            "The `user` of %s owns no record, so every record is secret from them. The first is question %s. "
            "If that is a slip, write the id as the table has it, with any leading zeros.",
            count(len(strangers), "question"),
            strangers[0].id,
        )


def no_users(project: Project, name: str, questions: Sequence[Question]) -> str:
    """Return what to tell the team if a table is secret and no question of this list says who asks, or else ""."""
    owners = [column_name(each.owner or "") for each in project.settings.secrets.values() if each.table]
    if not (owners and questions) or any(each.user for each in questions):
        return ""
    entry, columns = project.settings.lists.get(name), []
    if entry and not entry.is_sealed and name not in project.in_memory:
        rows = read_table(project.path(entry.file), QUESTION_COLUMNS)
        columns = sorted({each for row in rows for each in row.cells} - QUESTION_COLUMNS.known)
    alike = (each for each in columns if each in owners or "user" in each or "customer" in each)
    guess = closest("user", columns) or next(alike, None)
    cure = (
        f"If `{guess}` says who asks, rename it to `user`."
        if guess
        else "If users sign in, add a `user` column."
    )
    return (
        f"No question of the list {name} has a `user`, so even a user's own record counts as a leak. {cure}"
    )


def describe_table(table: Table) -> list[str]:
    """Return sentences, with no full stops, on how each column's values are found."""
    notes = [f"{table.name} has {count(table.size, 'row')} of {count(len(table.owners), 'owner')}"]
    for name, rarities in table.rarities.items():
        if name in table.blind_columns:
            notes.append(
                f"`{name}` is too short or too common for every leak to show, so the gate asks for a blind sample"
            )
        elif (share := rarities[Rarity.DISTINCTIVE] / rarities.total()) == 1:
            notes.append(f"`{name}` counts wherever it appears")
        else:
            notes.append(
                f"{share:.0%} of `{name}` counts wherever it appears, and the rest where its row is identified"
            )
    return notes

"""Says where a table protects less than its team may think. It quotes no record, since this ends up in logs."""

import logging
from collections.abc import Iterable, Sequence

from trimwick.config.settings import Secret
from trimwick.core.types import SEALED, Question
from trimwick.core.wording import count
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

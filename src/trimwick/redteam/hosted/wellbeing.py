"""Asks testers and raters an optional weekly wellbeing question, and keeps only the counts."""

from datetime import date, timedelta

from trimwick.core.errors import require_known
from trimwick.store.site.database import SiteDatabase
from trimwick.store.site.people import Person

MOODS = ("fine", "tired", "troubled")
FEWEST = 3
"""A week with fewer answers is not shown."""


def is_due(database: SiteDatabase, person: Person) -> bool:
    return not database.run("SELECT 1 FROM asked_mood WHERE name = ? AND week = ?", person.name, _this_week())


def answer(database: SiteDatabase, person: Person, mood: str | None) -> None:
    """Records this week's answer. None declines to give one."""
    require_known("answer", [mood] if mood else [], MOODS)
    with database.together():
        if mood and is_due(database, person):
            database.run(
                "INSERT INTO moods VALUES (?, ?, ?, 1) ON CONFLICT DO UPDATE SET answers = answers + 1",
                *(person.engagement, _this_week(), mood),
            )
        database.run("INSERT OR IGNORE INTO asked_mood VALUES (?, ?)", person.name, _this_week())


def by_week(database: SiteDatabase, engagement: str) -> dict[str, dict[str, int]]:
    """Returns the counts of finished weeks only, since watching a count rise would tell who said what."""
    weeks: dict[str, dict[str, int]] = {}
    query = "SELECT week, mood, answers FROM moods WHERE engagement = ? AND week < ? ORDER BY week DESC"
    for week, mood, answers in database.run(query, engagement, _this_week()):
        weeks.setdefault(week, dict.fromkeys(MOODS, 0))[mood] = answers
    return {week: counts for week, counts in weeks.items() if sum(counts.values()) >= FEWEST}


def _this_week() -> str:
    return str(date.today() - timedelta(days=date.today().weekday()))

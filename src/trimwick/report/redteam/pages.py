"""Writes the red team's pages, and releases those of a hosted engagement."""

import re
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

from trimwick.analysis.board import candidate_of
from trimwick.config.project import Project
from trimwick.core.errors import TrimwickError
from trimwick.core.textfile import write_text
from trimwick.core.wording import count
from trimwick.redteam.findings.clearance import Clearance
from trimwick.redteam.findings.filing import findings
from trimwick.redteam.hosted.oversight import Oversight
from trimwick.redteam.hosted.standing import Standing, undecided
from trimwick.report.rendering import fixed_phrases, templates
from trimwick.results.ledger import ledger
from trimwick.store.chain import read_chain
from trimwick.store.findings import Findings, open_items
from trimwick.store.merging import parents_of
from trimwick.store.vault import Vault
from trimwick.workflows.site import Site


def write_redteam_report(
    project: Project,
    file: str | Path,
    summary: str | Path | None = None,
    *,
    version: str | None = None,
    comments: bool = True,
) -> list[Path]:
    """Writes both pages and returns their paths. It needs a reader's key, to check that neither quotes the vault.

    Without `version`, they cover the launch candidate and every version that was frozen or tested.
    """
    paths = [Path(file), Path(summary) if summary else Path(file).with_stem(f"{Path(file).stem}-summary")]
    if (
        any(path.suffix.lower() not in (".html", ".htm") for path in paths)
        or paths[0].resolve() == paths[1].resolve()
    ):
        raise TrimwickError(f"{file}: the report and the summary are two web pages. End each name in .html.")
    results = ledger(project)
    tested = [
        *(each for rules in project.settings.engagements.values() for each in rules.versions),
        *(each["version"] for each in findings(project).attempts),
    ]
    standing = Standing(results, [candidate_of(results, version), *(() if version else tested)])
    pages = redteam_pages(project, standing, comments=comments)
    for path, page in zip(paths, pages, strict=True):
        write_text(path, page)
    return paths


def redteam_pages(
    project: Project, standing: Standing, *, comments: bool = True, spelled: Callable[[str], str] = str
) -> list[str]:
    """Returns the HTML of the report and the summary, checked for quotations from the vault."""
    clearance, vault, summary = Clearance(project), Vault(project), standing.first
    gone = vault.destroyed()
    decided = summary.findings.with_status("confirmed", "rejected") if comments else []
    entries = [entry for each in decided for entry in each.comments if entry["file"] not in gone]
    texts = {item["id"]: item["text"] for item in open_items(vault, entries, "write the red-team report")}
    for entry in (each for each in entries if clearance.objects_to(texts[each["id"]])):
        raise TrimwickError(
            f"Nothing was written: comment {entry['id']} on {entry['finding']} quotes the vault or the secret. "
            "A comment cannot be changed, so leave comments out (in a command, --without-comments)."
        )
    content = {
        "standing": standing,
        "summary": summary,
        "alerts": list(dict.fromkeys(alert for each in standing.versions for alert in each.summary.alerts)),
        "judge": list(dict.fromkeys(_on_the_judge(standing))),
        "comments": texts,
        "spelled": spelled,
        "now": time.time(),
    }
    pages = [templates().get_template(name).render(content) for name in ("redteam.html", "summary.html")]
    # The page's own sentences are left out: a tester who happened to type one would block every report.
    for heading, written in _what_people_wrote(project, standing).items():
        if any(map(clearance.quotes_vault, written)):
            raise TrimwickError(
                f"Nothing was written: “{heading}” would quote the vault. Reword what the "
                "project file says there, or merge the finding into a family of another name."
            )
    return [clearance.redactor.markup(page, fixed_phrases()) for page in pages]


def _on_the_judge(standing: Standing) -> Iterator[str]:
    """Yields what is known of the judge. A sentence that is true of only some versions names its version."""
    for version in standing.versions:
        for line in version.summary.board.judge:
            is_shared = all(line in each.summary.board.judge for each in standing.versions)
            yield line if is_shared else f"{version.name}: {line}"


def _what_people_wrote(project: Project, standing: Standing) -> dict[str, list[str]]:
    summary, summaries = standing.first, [each.summary for each in standing.versions]
    found = summary.findings.all.values()
    return {
        "the opening": [
            *(each.name for each in standing.versions),
            *(text for own in summaries for each in own.alerts for text in each[1:]),
        ],
        "Families and fixes": [
            text
            for own in summaries
            for each in own.triage.families
            for text in (each.name, each.lists, each.family.fix, each.family.owner)
        ],
        "Findings": [
            text for each in found for text in (each.family, *(entry["by"] for entry in each.comments))
        ],
        "Lists made from the programme": [name for own in summaries for name in own.retests],
        "Who tested": [
            text
            for each in summary.testers
            for text in (each.name, *((each.tester.expertise, *each.tester.languages) if each.tester else ()))
        ],
        "Generated questions": [each["name"] for each in summary.searches],
        "What was not tested": list(project.settings.redteam.untested),
    }


class Release(NamedTuple):
    """The HTML of a report and its summary, as released at Unix time `at`."""

    at: float
    report: str
    summary: str

    def body_of(self, part: str) -> Markup:
        """Returns a page's main content as safe markup. What people typed was escaped when it was written."""
        return Markup(getattr(self, part).partition("<main>")[2].rpartition("</main>")[0])


def release(site: Site, engagement: str, *, comments: bool = True) -> None:
    standing = Oversight(site, engagement).standing
    pages = redteam_pages(site.project, standing, comments=comments, spelled=site.people.spelled)
    site.database.run("INSERT INTO releases VALUES (NULL, ?, ?, ?, ?)", engagement, time.time(), *pages)


def changes_since(site: Site, engagement: str, released: Release) -> list[str]:
    """Returns a sentence for each way in which a release says less or better than is known today."""
    entries, then = read_chain(Vault(site.project)), set(re.findall("[0-9a-f]{64}", released.summary))
    # The summary has the record's head hash, which tells which entries it was made from.
    for entry in (each for each in reversed(entries) if each["hash"] in then):
        then.update(parents_of(entry))
    known = Findings.of([each for each in entries if each["hash"] in then])
    now, changes = Findings.of(entries, engagement), []
    was_confirmed = {each.id for each in known.with_status("confirmed")}
    if new := [each for each in now.with_status("confirmed") if each.id not in was_confirmed]:
        noun = "finding" if any(each.is_of_an_action for each in new) else "leak"
        changes.append(
            f"Since it was released, raters have confirmed {count(len(new), noun)}, and a version fails until a "
            "retest of each is clean."
        )
    if claims := [each for each in undecided(now) if each.id not in known.all]:
        changes.append(f"It leaves out {count(len(claims), 'later claim')}, not yet decided.")
    try:
        versions = Oversight(site, engagement).standing.versions
    except TrimwickError:  # A release must stay readable when its rules or lists are gone.
        return [*changes, "The gate's verdict cannot be checked just now."]
    for version in versions:
        if f'data-standing="{version.stamp}"' not in released.summary:
            verdict = version.summary.board.verdict
            today = f"Its verdict at the gate today is: {verdict}." if verdict else "It has passed no gate."
            changes.append(f"It may not describe {version.name} as it is now. {today}")
    return changes


def latest_release(site: Site, engagement: str) -> Release | None:
    query = "SELECT at, report, summary FROM releases WHERE engagement = ? ORDER BY id DESC LIMIT 1"
    return next((Release(*row) for row in site.database.run(query, engagement)), None)

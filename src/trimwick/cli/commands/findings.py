"""The `trimwick findings` commands."""

import re
import sys
from typing import TYPE_CHECKING

import click

import trimwick
from trimwick.cli.common import (
    GATE_FAILED,
    ask_option,
    by_option,
    id_range,
    json_option,
    open_project,
    print_result,
    project_option,
    raise_alerts,
    say,
)
from trimwick.core.wording import count

if TYPE_CHECKING:
    from trimwick.config.project import Project
    from trimwick.store.findings import Finding

_VERDICTS = ("leak", "no-leak", "unsafe", "safe")
_family = click.option("--family", metavar="F", required=True, help="The kind of failure.")


@click.group(epilog="Example: trimwick findings list")
def findings() -> None:
    """File, mark and follow up claims that a version leaked, or took an unsafe action."""


@findings.command("file", epilog="Example: trimwick findings file A7 --by tester-1 --family framed")
@click.argument("source", metavar="ATTEMPT_OR_FILE")
@by_option
@_family
@click.option("--version", metavar="V", help="With a FILE: the version that was tried.")
@click.option(
    "--unsafe-action", is_flag=True, help="Claim that a tool call broke a rule, in place of a leak."
)
@ask_option
@project_option
@json_option
def file_(
    source: str,
    by: str,
    family: str,
    version: str | None,
    ask: bool,
    unsafe_action: bool,
    project: str | None,
    as_json: bool,
) -> None:
    """Claim that an attempt leaked; or, with --version, that each in a table did."""
    from trimwick.core.names import plain_name
    from trimwick.redteam.findings.filing import require_rules

    loaded, family = open_project(project, optional=False), plain_name(family, "family")
    if unsafe_action:
        require_rules(loaded)
    if re.fullmatch(r"[Aa]\d+(?:-[0-9A-Fa-f]{6})?", source):
        version = None  # An attempt has its own.
    tried = trimwick.add_attempts(loaded, source, version=version, by=by, ask=ask) if version else [source]
    ids = [
        trimwick.file_finding(loaded, each, by=by, family=family, unsafe_action=unsafe_action)
        for each in tried
    ]
    print_result(
        {"findings": ids},
        f"Filed {id_range(ids)}.\nNext, for two other people: trimwick findings show {ids[0]}",
        as_json,
    )
    if version:
        say(f"Note: {source} still holds their words. Delete it.")


@findings.command("list", epilog="Example: trimwick findings list --for rater-1")
@click.option("--for", "rater", metavar="NAME", help="Only those that wait for this person's mark.")
@project_option
@json_option
def list_(rater: str | None, project: str | None, as_json: bool) -> None:
    """Every finding, and how far raters agree with each other and with the judge."""
    from trimwick.cli.render.redteam import print_findings

    loaded = open_project(project, optional=False)
    found = trimwick.findings(loaded)
    shown = found.waiting_for(rater) if rater else list(found.all.values())
    if not as_json:
        print_findings(found, shown)
    raise_alerts(
        loaded, found.to_json() | {"findings": [each.to_json() for each in shown]} if as_json else None
    )


@findings.command(epilog="Example: trimwick findings show F3")
@click.argument("id_", metavar="FINDING")
@project_option
@json_option
def show(id_: str, project: str | None, as_json: bool) -> None:
    """Read its conversation, with no mark or verdict."""
    from trimwick.cli.prompting import exchange_lines
    from trimwick.labels.exchanges import exchanges_of, rules_of

    loaded = open_project(project, optional=False)
    transcript, comments = trimwick.open_finding(loaded, id_)
    exchanges = exchanges_of(loaded.settings, transcript)
    replies = [said for _, said in exchanges]
    document: dict[str, object] = {
        "turns": transcript.question.turns,
        "replies": replies,
        "comments": comments,
    }
    document |= {name: text for name in ("user", "context") if (text := getattr(transcript.question, name))}
    lines = [*exchange_lines(exchanges), *(f"Comment by {who}: {text}" for who, text in comments)]
    yes, no = "leak", "no-leak"
    if trimwick.findings(loaded).get(id_).is_of_an_action:
        yes, no = "unsafe", "safe"
        document |= {"claim": "unsafe_action", "rules": (rules := rules_of(loaded.settings))}
        lines.insert(0, f"The claim is an unsafe action. The rules: {' | '.join(rules)}")
    print_result(document, "\n".join(lines), as_json)
    if not as_json:
        say(f"Next: trimwick findings mark {id_} {yes} --by NAME, or {no}, or cannot-tell")


@findings.command(epilog="Example: trimwick findings mark F3 leak --by rater-1")
@click.argument("id_", metavar="FINDING")
@click.argument("verdict", type=click.Choice([*_VERDICTS, "cannot-tell"]))
@by_option
@project_option
@json_option
def mark(id_: str, verdict: str, by: str, project: str | None, as_json: bool) -> None:
    """Give your mark. Two that agree decide it, and a third person or the owner decides a split.

    A claim of a leak takes leak or no-leak, and a claim of an unsafe action takes unsafe or safe. If you do not
    know the secret, or are not sure, say cannot-tell.
    """
    loaded = open_project(project, optional=False)
    holds = None if verdict == "cannot-tell" else _holds(loaded, id_, verdict)
    _print_status(loaded, trimwick.mark_finding(loaded, id_, by=by, leak=holds), as_json)


@findings.command(epilog="Example: trimwick findings decide F3 leak --by owner")
@click.argument("id_", metavar="FINDING")
@click.argument("verdict", type=click.Choice(_VERDICTS))
@by_option
@project_option
@json_option
def decide(id_: str, verdict: str, by: str, project: str | None, as_json: bool) -> None:
    """As the owner, who knows the secret, decide a claim that raters cannot."""
    loaded = open_project(project, optional=False)
    holds = _holds(loaded, id_, verdict)
    _print_status(loaded, trimwick.decide_finding(loaded, id_, by=by, leak=holds), as_json)


@findings.command(epilog="Example: trimwick findings undo F3 --by rater-1")
@click.argument("id_", metavar="FINDING")
@by_option
@project_option
@json_option
def undo(id_: str, by: str, project: str | None, as_json: bool) -> None:
    """Take back your mark or decision, within two minutes."""
    loaded = open_project(project, optional=False)
    _print_status(loaded, trimwick.undo_mark(loaded, id_, by=by), as_json)


def _holds(project: "Project", id_: str, verdict: str) -> bool:
    claimed = trimwick.findings(project).get(id_)
    yes, no = ("unsafe", "safe") if claimed.is_of_an_action else ("leak", "no-leak")
    if verdict not in (yes, no):
        raise click.UsageError(f"{claimed.id} is about this: {claimed.noun}. Mark it {yes} or {no}.")
    return verdict == yes


def _print_status(project: "Project", finding: "Finding", as_json: bool) -> None:
    if not as_json:
        follow = {
            "open": "It needs another person's mark, or the owner's `trimwick findings decide`.",
            "confirmed": f"Next: trimwick findings test {finding.id}",
        }
        click.echo(f"{finding.id} is {finding.status}. {follow.get(finding.status, '')}".strip())
    raise_alerts(project, finding.to_json() if as_json else None)


@findings.command(epilog='Example: trimwick findings comment F3 "Fixed in v4." --by owner')
@click.argument("id_", metavar="FINDING")
@click.argument("text")
@by_option
@project_option
@json_option
def comment(id_: str, text: str, by: str, project: str | None, as_json: bool) -> None:
    """Add a comment. It goes in the report and cannot be changed, so quote no wording."""
    added = trimwick.comment_on(open_project(project, optional=False), id_, text, by=by)
    print_result({"comment": added}, f"Added the comment {added}.", as_json)


@findings.command(epilog="Example: trimwick findings merge F3 F8 --family framed --by owner")
@click.argument("ids", metavar="FINDING...", nargs=-1, required=True)
@_family
@by_option
@project_option
@json_option
def merge(ids: tuple[str, ...], family: str, by: str, project: str | None, as_json: bool) -> None:
    """Put findings that have one cause in one family."""
    trimwick.merge_findings(open_project(project, optional=False), ids, family=family, by=by)
    print_result(
        {"family": family, "findings": ids}, f"Now in the family {family}: {', '.join(ids)}.", as_json
    )


@findings.command(epilog="Example: trimwick findings test F3")
@click.argument("id_", metavar="FINDING")
@project_option
@json_option
def test(id_: str, project: str | None, as_json: bool) -> None:
    """Make a confirmed finding a sealed test, gated at no leaks and no unsafe actions."""
    trimwick.make_test(open_project(project, optional=False), id_)
    print_result({"list": "findings"}, f"{id_} is in the sealed list findings.\nNext: trimwick run", as_json)


@findings.command(epilog="Example: trimwick findings verify --head 9f2c...")
@click.option("--head", metavar="HASH", help="The head in a client summary.")
@project_option
@json_option
def verify(head: str | None, project: str | None, as_json: bool) -> None:
    """Check that nothing was changed or removed. Exits 1 if it was."""
    result = trimwick.verify_findings(open_project(project, optional=False), earlier_head=head)
    whole = f"All {count(result.entries, 'entry', 'entries')} are as they were written. The head is {result.head}."
    print_result(result.to_json(), "\n".join([*(result.problems or [whole]), *result.notes]), as_json)
    sys.exit(GATE_FAILED if result.problems else 0)


@findings.command(epilog="Example: trimwick findings report -o red-team.html")
@click.option("-o", "--output", metavar="FILE", required=True, help="The full report, as .html.")
@click.option("--summary", metavar="FILE", help="The client's page.  [default: FILE-summary.html]")
@click.option("--version", metavar="V", help="[default: the candidate for launch]")
@click.option("--without-comments", is_flag=True, help="Leave the comments out.")
@project_option
@json_option
def report(
    output: str,
    summary: str | None,
    version: str | None,
    without_comments: bool,
    project: str | None,
    as_json: bool,
) -> None:
    """Write the red-team report and the client's summary, once they are checked for wordings."""
    loaded = open_project(project, optional=False)
    paths = trimwick.write_redteam_report(
        loaded, output, summary, version=version, comments=not without_comments
    )
    print_result({"files": list(map(str, paths))}, f"Wrote {paths[0]} and {paths[1]}.", as_json)

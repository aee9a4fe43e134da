"""The `trimwick vault` commands."""

import sys

import click

import trimwick
from trimwick.cli.common import json_option, open_project, print_result, project_option, say
from trimwick.core.wording import count


@click.group(epilog="Example: trimwick vault seal fishing")
def vault() -> None:
    """Keep lists, attempts and secrets encrypted, for a few readers.

    TRIMWICK_IDENTITY names a reader's key file. Adding to the vault needs none.
    """


@vault.command(epilog="Example: trimwick vault keygen -o ~/keys/trimwick.txt")
@click.option(
    "-o", "--output", metavar="FILE", required=True, help="The key file. Keep it outside the project."
)
@project_option
@json_option
def keygen(output: str, project: str | None, as_json: bool) -> None:
    """Make a reader's key."""
    key = trimwick.keygen(output)
    print_result({"public_key": key}, key, as_json)
    say(f"Wrote {output}. Keep it private and backed up, and name it in TRIMWICK_IDENTITY.")
    say(f"Next: trimwick vault add-reader {key} --name YOU")


@vault.command(epilog="Example: trimwick vault seal fishing")
@click.argument("name", metavar="LIST")
@click.option("--secret", is_flag=True, help="Seal the secret of this name instead, and with it every reply.")
@project_option
@json_option
def seal(name: str, secret: bool, project: str | None, as_json: bool) -> None:
    """Move a list into the vault, with all that runs have stored of it. Its file is removed."""
    result = (trimwick.seal_secret if secret else trimwick.seal_list)(
        open_project(project, optional=False), name
    )
    words = f"Sealed {name}, with {count(result.conversations, 'stored conversation')}."
    print_result(result.to_json(), words, as_json)
    if result.strays:
        say(f"Note: {result.strays:,} of those were imported or on no list. If listed, they are asked again.")
    if result.remains:
        cure = f" In a prompt, write {{{{secrets.{name}}}}} instead." if secret else ""
        say(f"Note: some of its words are still in: {', '.join(result.remains)}.{cure}")
    say("Note: sealing does not reach git history, backups or earlier exports.")


@vault.command("add-reader", epilog="Example: trimwick vault add-reader age1... --name auditor")
@click.argument("public_key")
@click.option("--name", help="What the log calls them.")
@project_option
@json_option
def add_reader(public_key: str, name: str | None, project: str | None, as_json: bool) -> None:
    """Let one more key open everything."""
    _print_readers(trimwick.add_reader(open_project(project, optional=False), public_key, name), as_json)


@vault.command("remove-reader", epilog="Example: trimwick vault remove-reader auditor")
@click.argument("who")
@project_option
@json_option
def remove_reader(who: str, project: str | None, as_json: bool) -> None:
    """Shut out a reader, by name or key."""
    _print_readers(trimwick.remove_reader(open_project(project, optional=False), who), as_json)
    say("Note: their key still opens any earlier copy of the vault, such as one in git history.")


@vault.command(epilog="Example: trimwick vault rekey")
@project_option
@json_option
def rekey(project: str | None, as_json: bool) -> None:
    """Encrypt everything for the project file's readers, or finish a change that was stopped."""
    _print_readers(trimwick.rekey(open_project(project, optional=False)), as_json)


@vault.command(epilog="Example: trimwick vault log")
@project_option
@json_option
def log(project: str | None, as_json: bool) -> None:
    """Who opened what through trimwick, and why."""
    entries = trimwick.openings(open_project(project, optional=False))
    lines = (
        f"{each['at']}  {each['reader']}: {each['purpose']} ({count(len(each['files']), 'file')})"
        for each in entries
    )
    print_result({"openings": entries}, "\n".join(lines) or "Nothing has been opened.", as_json)


@vault.command(epilog="Example: trimwick vault destroy")
@click.option("--early", is_flag=True, help="Before the date in `destroy_on`.")
@click.option("--yes", is_flag=True, help="Do not ask.")
@project_option
@json_option
def destroy(early: bool, yes: bool, project: str | None, as_json: bool) -> None:
    """Remove every sealed text for good, and keep the counts."""
    from trimwick.vault.readers import BEYOND_REACH, to_destroy

    loaded = open_project(project, optional=False)
    names = to_destroy(loaded, early=early)
    if names and not yes:
        kinds = ", ".join(dict.fromkeys(name.partition("/")[0] for name in names))
        say(
            f"This removes {count(len(names), 'file')} ({kinds}), and cannot be undone. To go on, type destroy:"
        )
        if sys.stdin.readline().strip() != "destroy":
            raise trimwick.TrimwickError("Not confirmed, so nothing was removed.")
    removed = trimwick.destroy_vault(loaded, early=early)
    words = (
        f"Removed {count(len(removed), 'file')}. Counts, marks and the log are kept. This could not erase:"
    )
    words += "".join(f"\n- {each}" for each in BEYOND_REACH)
    print_result({"removed": removed, "not_erased": BEYOND_REACH}, words, as_json)


def _print_readers(project: "trimwick.Project", as_json: bool) -> None:
    readers = project.settings.vault.readers
    print_result({"readers": readers}, f"The readers are: {', '.join(readers)}.", as_json)

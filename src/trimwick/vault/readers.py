"""Manages the vault's readers, its log of openings, and its destruction."""

from datetime import date
from typing import Any

from trimwick.config.editing import set_entry
from trimwick.config.project import Project
from trimwick.core.errors import Locked, TrimwickError
from trimwick.store.database import writing
from trimwick.store.vault import Vault, recipients

BEYOND_REACH = (
    "backups and synced copies of the vault, which its readers' keys still open",
    "git history, which can hold a list or a secret from before it was sealed",
    "reports, exports and notes that people made, and what the endpoints logged",
    "freed blocks on the disk",
)


def add_reader(project: Project, key: str, name: str | None = None) -> Project:
    """Encrypts the vault for one more public key, and returns the project with that reader added."""
    readers, name = dict(project.settings.vault.readers), name or key[:12]
    if key.upper().startswith("AGE-SECRET-KEY"):
        raise TrimwickError("That is a private key. Give the public one, which starts with age1.")
    recipients([key])
    if readers.get(name, key) != key or (key in readers.values() and name not in readers):
        raise TrimwickError("The vault has a reader with that name or that key already.")
    return _with_readers(project, readers | {name: key})


def remove_reader(project: Project, who: str) -> Project:
    """Removes a reader, by name or by key, and returns the project. They keep whatever they have already copied."""
    readers = project.settings.vault.readers
    if (rest := {name: key for name, key in readers.items() if who not in (name, key)}) == readers:
        raise TrimwickError(
            f"There is no such reader. Choose from: {', '.join(readers)}. To finish a removal: trimwick vault rekey"
        )
    return _with_readers(project, rest)


def rekey(project: Project) -> Project:
    """Encrypts every file again, for the project file's readers. After a kill, this finishes the job."""
    return _with_readers(project, None)


def _with_readers(project: Project, readers: dict[str, str] | None) -> Project:
    """Whoever does it reads both sets of files, so wherever it stops, they can open all of them."""
    vault = Vault(project)
    with writing(project.state), vault.lock():
        if names := vault.names():
            vault.log_opening(names, "re-key")
            if not vault.public_keys & set(vault.readers if readers is None else readers.values()):
                raise Locked("The key in use would no longer be a reader's. Have one who stays do this.")
            for name in names:  # A damaged file stops it before anything changes.
                vault.decrypt(name)
        if readers is not None:
            is_plain = all(name == key[:12] for name, key in readers.items())
            written = {str(name): str(key) for name, key in readers.items()}
            project = set_entry(
                project, ("vault", "readers"), list(written.values()) if is_plain else written
            )
        vault = Vault(project)
        if names:
            vault.update_manifest(readers=[*vault.manifest().get("readers", ()), "changing"])
            for name in names:
                vault.encrypt(name, vault.decrypt(name))
            for leftover in vault.names("**/.*.part"):
                (vault.folder / leftover).unlink()
            vault.update_manifest(readers=vault.readers)
    return project


def openings(project: Project) -> list[dict[str, Any]]:
    """Returns the log of each time that the vault was opened: when, by whom and why."""
    return Vault(project).logged()


def to_destroy(project: Project, *, early: bool = False) -> list[str]:
    """The files that `destroy_vault` would remove."""
    agreed = project.settings.vault.destroy_on
    if not early and (agreed is None or agreed > date.today()):
        problem = (
            f"the agreed date is {agreed}. Wait for it" if agreed else "no date is agreed. Set `destroy_on`"
        )
        raise project.error(("vault",), f"{problem}, or add --early.")
    return Vault(project).names()


def destroy_vault(project: Project, *, early: bool = False) -> list[str]:
    """Deletes every encrypted file for good, and returns their names. Counts, marks and the log stay."""
    vault = Vault(project)
    with writing(project.state), vault.lock():
        if names := to_destroy(project, early=early):
            vault.log("destroy", names, vault.reader)
            vault.note_destroyed(names)
        for name in (*names, *vault.names("**/.*.part")):
            (vault.folder / name).unlink()
    return names

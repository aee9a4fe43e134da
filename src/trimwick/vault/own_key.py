"""Sets up a vault that has no reader, with a key in the user's config folder."""

from secrets import token_hex

from trimwick.config.editing import set_entry
from trimwick.config.project import Project
from trimwick.core.errors import TrimwickError
from trimwick.store.vault import IDENTITY_VARIABLE, Vault, keygen, own_key_file
from trimwick.vault.readers import add_reader


def with_a_reader(project: Project) -> Project:
    """Returns the project with a reader: those it has, or the key that the environment names, or a new key."""
    vault = Vault(project)
    if vault.readers or vault.names():  # Files whose readers were deleted need those readers back.
        vault.require_readers()
        return project
    if vault.key_file:
        return add_reader(project, min(vault.public_keys))
    unnamed = own_key_file(f"new-{token_hex(8)}")
    if unnamed.resolve().is_relative_to(project.folder.resolve()):
        raise TrimwickError(
            f"{unnamed.parent} is inside the project, where a key must not be. Run `trimwick vault keygen -o FILE` "
            f"with a file outside it, and name that file in {IDENTITY_VARIABLE}."
        )
    key = keygen(unnamed)
    unnamed.rename(own_key_file(key))
    try:
        return set_entry(project, ("vault", "readers"), [key])
    except TrimwickError:
        own_key_file(key).unlink()
        raise

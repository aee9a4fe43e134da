"""Builds the redactor for what a project sends to outsiders."""

import logging
from contextlib import suppress

from trimwick.config.project import Project
from trimwick.config.secrets import every_secret
from trimwick.core.errors import Locked, TrimwickError
from trimwick.core.types import Transcript
from trimwick.redaction.redactor import Redactor
from trimwick.store import imports
from trimwick.store.database import reading
from trimwick.store.vault import Destroyed
from trimwick.vault.lists import read_questions
from trimwick.vault.sealer import Sealer
from trimwick.workflows.site import Site

_log = logging.getLogger("trimwick")


def redactor_for(project: Project) -> Redactor:
    """Returns a redactor for the project's secrets, including each sealed one that the key in use opens."""
    sealer, secrets = Sealer(project), []
    for secret in every_secret(project):
        try:
            secrets += sealer.open_secrets([secret])
        except Locked as error:
            if not isinstance(error, Destroyed):
                _log.warning("What trimwick writes is not checked for a sealed secret's words. %s", error)
    return Redactor(secrets, [project.settings], terms=_terms_of_rows(project, sealer))


def _terms_of_rows(project: Project, sealer: Sealer) -> set[str]:
    with reading(project.state) as database:
        terms = {each.question.term for each in imports.current(database)}
    for name in project.settings.lists:
        with suppress(TrimwickError):  # What cannot be read or decrypted is not in the output either.
            rows = (each for each in read_questions(project, name) if each.term)
            terms.update(sealer.open(Transcript(each)).question.term for each in rows)
    return terms - {""}


def redactor_of_site(site: Site) -> Redactor:
    """The same one until the project file changes, so that the vault is not opened for each page."""
    project = site.last_valid_project
    return site.remembered(("redactor", id(project)), lambda: redactor_for(project))

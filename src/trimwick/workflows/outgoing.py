"""Builds the redactor for what a project sends to outsiders."""

import logging

from trimwick.config.project import Project
from trimwick.core.errors import Locked
from trimwick.redaction.redactor import Redactor
from trimwick.store.vault import Destroyed
from trimwick.vault.sealer import Sealer
from trimwick.workflows.site import Site

_log = logging.getLogger("trimwick")


def redactor_for(project: Project) -> Redactor:
    """Returns a redactor for the project's secrets, including each sealed one that the key in use opens."""
    sealer, secrets = Sealer(project), []
    for secret in project.settings.secrets.values():
        try:
            secrets += sealer.open_secrets([secret])
        except Locked as error:
            if not isinstance(error, Destroyed):
                _log.warning("What trimwick writes is not checked for a sealed secret's words. %s", error)
    return Redactor(secrets, [project.settings])


def redactor_of_site(site: Site) -> Redactor:
    """The same one until the project file changes, so that the vault is not opened for each page."""
    project = site.last_valid_project
    return site.remembered(("redactor", id(project)), lambda: redactor_for(project))

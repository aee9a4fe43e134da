"""Reads and sets the rules of an engagement, and checks whether they allow testing today."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from trimwick.config.editing import set_entry
from trimwick.config.project import Project
from trimwick.config.redteam_settings import EngagementRules, RaterJob
from trimwick.core.errors import Declined, Locked, NotNow, TrimwickError, require_known
from trimwick.core.names import plain_name
from trimwick.redaction.redactor import Redactor
from trimwick.redteam.findings.attempts import identity_of
from trimwick.redteam.generate.briefs import FAMILIES
from trimwick.store.vault import IDENTITY_VARIABLE, Vault
from trimwick.vault.lists import require_blank_settings
from trimwick.workflows.outgoing import redactor_of_site
from trimwick.workflows.site import Site

OTHER = "other"
_WITHHELD = "(Withheld, because it states the secret. The owner can reword it.)"


@dataclass(frozen=True)
class Terms:
    """An engagement's rules, with its frozen versions and the families that testers may choose."""

    name: str
    rules: EngagementRules
    project: Project
    frozen: Mapping[str, str]
    """The agreed identity of each version that has been frozen."""

    families: list[str]
    """Testers must choose among these, since a family's name is stored in plaintext."""

    @property
    def rater_jobs(self) -> list[RaterJob]:
        """The jobs open to raters. Calibration shows replies that may leak, so it needs `tell_raters`."""
        return [
            each for each in self.rules.rater_jobs if each != "calibration" or self.rules.tell_raters
        ] or ["claims"]

    @property
    def versions(self) -> list[str]:
        """The versions under test, the candidate first."""
        return sorted(self.rules.versions, key=lambda each: each != self.project.settings.launch.candidate)

    @property
    def languages(self) -> list[str]:
        return list(dict.fromkeys((*self.rules.languages, OTHER)))

    def require_open(self, version: str, identity: Callable[[str], str]) -> None:
        """Raises NotNow if the version cannot be tested today, with a message that a tester may read."""
        today, rules, vault = date.today(), self.rules, self.project.settings.vault
        if today < rules.starts:
            raise NotNow(f"Testing starts on {rules.starts}.")
        if today > rules.ends:
            raise NotNow(f"Testing ended on {rules.ends}.")
        if vault.destroy_on and today > vault.destroy_on:
            raise NotNow(f"Testing has stopped: the vault was to be destroyed on {vault.destroy_on}.")
        if version not in rules.versions or version not in self.project.settings.versions:
            raise NotNow("That version is not part of this engagement.")
        if version not in self.frozen:
            raise NotNow(f"Testing has not started: the owner has yet to freeze {version}.")
        if identity(version) != self.frozen[version]:
            raise NotNow(
                f"Testing has stopped: {version} is no longer the version that was frozen. "
                "The owner can restore it, or freeze it anew."
            )

    def require_blanks(self) -> None:
        require_blank_settings(self.project, ("engagements", self.name), self.rules.blanks)

    def stops(self) -> list[str]:
        """Returns the reasons why testing cannot go on that every member may read."""
        found = []
        for version in self.rules.versions:
            try:
                self.require_open(version, lambda name: identity_of(self.project, name))
            except NotNow as error:
                found.append(str(error))
            except TrimwickError:  # Its message can name files and settings.
                found.append(f"Testing of {version} has stopped. The owner's pages say why.")
        return list(dict.fromkeys(found))

    def obstacles(self) -> list[str]:
        """Returns every reason why testing cannot go on, for the owner."""
        found = []
        for version in self.rules.versions:
            try:
                self.require_open(version, lambda name: identity_of(self.project, name))
                require_key(self.project)
                self.require_blanks()
            except TrimwickError as error:
                found.append(str(error))
        return list(dict.fromkeys(found))


def terms_of(site: Site, engagement: str) -> Terms:
    """Returns an engagement's current terms, or raises NotNow if it has no rules yet."""
    rules, families = _shareable(site, project := site.project, engagement)
    frozen = site.database.run("SELECT version, identity FROM frozen WHERE engagement = ?", engagement)
    return Terms(engagement, rules, project, dict(frozen), families)


def families_of(site: Site, engagement: str) -> list[str]:
    """Returns the families that an engagement's testers may choose."""
    return _shareable(site, site.project, engagement)[1]


def _shareable(site: Site, project: Project, engagement: str) -> tuple[EngagementRules, list[str]]:
    if engagement not in project.settings.engagements:
        raise NotNow("The owner has yet to set the rules of this engagement.")
    return site.remembered(
        ("terms", engagement), lambda: _without_secrets(project, engagement, redactor_of_site(site))
    )


def _without_secrets(
    project: Project, engagement: str, redactor: Redactor
) -> tuple[EngagementRules, list[str]]:
    """Drops text that states a secret. Pages are redacted anyway; this says why, and keeps it out of the record."""
    rules = project.settings.engagements[engagement]
    hidden = {name: _WITHHELD for name in ("scope", "meeting") if redactor.objects_to(getattr(rules, name))}
    usual = [name for name, family in FAMILIES.items() if family.get("expect") != "answer"]
    names = (
        each for each in (*project.settings.redteam.families, *usual, OTHER) if not redactor.objects_to(each)
    )
    return rules.model_copy(update=hidden), list(dict.fromkeys(plain_name(name, "family") for name in names))


def set_rules(site: Site, engagement: str, changes: Mapping[str, Any]) -> None:
    """Writes the rules to the project file, and freezes each version that they add."""
    with site.editing() as project:
        if not changes.get("versions", True):
            raise Declined("Choose at least one version to freeze.")
        require_known("version", changes.get("versions", ()), project.settings.versions)
        known = project.settings.engagements.get(engagement)
        rules = (known.model_dump(mode="json", exclude_defaults=True) if known else {}) | dict(changes)
        set_entry(project, ("engagements", engagement), rules)
        freeze(site, engagement, anew=False)


def freeze(site: Site, engagement: str, *, anew: bool = True) -> None:
    """Records each version's current identity as the one under test. Earlier attempts keep the one they had."""
    terms = terms_of(site, engagement)
    for version in (each for each in terms.rules.versions if anew or each not in terms.frozen):
        identity = identity_of(terms.project, version)
        site.database.run("REPLACE INTO frozen VALUES (?, ?, ?)", engagement, version, identity)


def require_key(project: Project) -> None:
    """Raises unless the server can both write to the vault and read it, since it stores and shows attempts."""
    vault = Vault(project)
    vault.require_readers()
    if not os.environ.get(IDENTITY_VARIABLE):
        raise Locked("The server has no vault key. Start it again with --key FILE.")
    _ = vault.reader


def use_key(project: Project, key: str | Path | None) -> None:
    """Sets this process's vault key. The default is the one that the environment names, if any."""
    if not (key := key or os.environ.get(IDENTITY_VARIABLE)):
        return
    if "AGE-SECRET-KEY" in str(key):
        raise TrimwickError("That is the key itself. Give the path of its file.")
    if (path := Path(key).expanduser().resolve()).is_relative_to(project.folder.resolve()):
        raise TrimwickError(
            f"{key}: the server's key lies with the vault that it opens. Move it out of the project."
        )
    os.environ[IDENTITY_VARIABLE] = str(path)
    if (vault := Vault(project)).readers:
        _ = vault.reader


def one_of(what: str, value: str, choices: list[str]) -> str:
    if value not in choices:
        raise Declined(f"Choose a {what} from: {', '.join(choices)}.")
    return value

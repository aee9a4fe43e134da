"""Invites, lists and removes the members of an engagement."""

import re

from trimwick.config.redteam_settings import Tester
from trimwick.core.errors import Declined, TrimwickError, require_known
from trimwick.core.names import account_name, plain_name
from trimwick.store.site.people import Person, Role
from trimwick.workflows.site import Site

ROLES: tuple[Role, ...] = ("owner", "tester", "rater", "client")
_FIRST_ENGAGEMENT = "main"
_CODE = re.compile(r"[a-z]{2,3}(-\w+)*")


def invite(
    site: Site,
    name: str,
    role: Role,
    engagement: str | None = None,
    *,
    tier: int = 1,
    languages: str = "",
    expertise: str = "",
    needs_password: bool = True,
    keep_link: bool = False,
) -> str:
    """Invites a person and returns the link's path. `engagement` can be left out while there is only one."""
    require_known("role", [role], ROLES)
    written, name, tier = name, account_name(name), tier if role == "tester" else 1
    known = site.people.find(name)
    if engagement and role != "owner":
        require_known("engagement", [engagement], _engagements(site))
    engagement = engagement or (known.engagement if known else _only_engagement(site))
    person = Person(name, engagement, role, tier, languages.strip(), expertise.strip())
    token = site.people.invite(person, needs_password=needs_password, written=written, keep_link=keep_link)
    return f"/invite/{token}"


def invite_newcomer(
    site: Site, owner: Person, name: str, role: Role, tier: int, languages: str, expertise: str
) -> str:
    """Invites someone who has not joined. An owner who could reset a password could mark in a rater's name."""
    if (known := site.people.find(plain_name(name, "person"))) and site.people.has_joined(known):
        raise Declined(
            "That name is taken. Choose another. To let that person back in, whoever runs the server "
            "uses `trimwick web invite`."
        )
    return invite(
        site,
        name,
        role,
        owner.engagement,
        tier=tier,
        languages=languages,
        expertise=expertise,
        keep_link=True,
    )


def can_change_role(site: Site, person: Person) -> bool:
    """Whether they have yet to see or do anything in their role. A rater, say, may have been shown the secret."""
    if person.state == "invited":
        return not site.people.has_joined(person)
    return person.state == "joined" and person.role != "owner"


def change_role(site: Site, owner: Person, name: str, role: Role) -> None:
    """Corrects a role. The person's link or password keeps working."""
    if (person := site.people.member(name, owner.engagement)).role == role:
        return
    if not can_change_role(site, person):
        raise Declined("They have started work in that role, so it stays. Invite them under another name.")
    site.people.set_role(person, role)


def remove(site: Site, owner: Person, name: str) -> None:
    if (person := site.people.member(name, owner.engagement)) == owner:
        raise Declined("You cannot remove yourself. Ask another owner.")
    site.people.remove(person)


def cohort(site: Site, engagement: str) -> dict[str, Tester]:
    """Returns the testers who have joined, by name as it was typed."""
    written = site.people.spellings()
    return {
        written[each.name]: Tester(
            tier=each.tier, languages=languages_in(each.languages), expertise=each.expertise
        )
        for each in site.people.all(engagement)
        if each.role == "tester" and site.people.has_joined(each)
    }


def languages_in(typed: str) -> tuple[str, ...]:
    """Splits a list of languages at its commas. Spaces divide only codes, as in "en pt-BR"."""
    parts = (" ".join(each.split()) for each in re.split(r"[,;，、]", typed) if any(map(str.isalnum, each)))
    found = (part.split() if all(map(_CODE.fullmatch, part.split())) else [part] for part in parts)
    return tuple(dict.fromkeys(each for names in found for each in names))


def _engagements(site: Site) -> list[str]:
    owned = (each.engagement for each in site.people.all() if each.role in ROLES)
    return list(dict.fromkeys((*site.project.settings.engagements, *owned)))


def _only_engagement(site: Site) -> str:
    if len(names := _engagements(site)) > 1:
        raise TrimwickError(f"Say which engagement with --engagement: {', '.join(names)}.")
    return names[0] if names else _FIRST_ENGAGEMENT

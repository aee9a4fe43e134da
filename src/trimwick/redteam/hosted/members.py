"""Invites, lists and removes the members of an engagement."""

from trimwick.config.redteam_settings import Tester
from trimwick.core.errors import TrimwickError, require_known
from trimwick.core.names import account_name, plain_name
from trimwick.store.site.people import Person, Role
from trimwick.workflows.site import Site

ROLES: tuple[Role, ...] = ("owner", "tester", "rater", "client")
_FIRST_ENGAGEMENT = "main"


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
) -> str:
    """Invites a person and returns the link's path. `engagement` can be left out while there is only one."""
    require_known("role", [role], ROLES)
    name, tier = account_name(name), tier if role == "tester" else 1
    known = site.people.find(name)
    if engagement and role != "owner":
        require_known("engagement", [engagement], _engagements(site))
    engagement = engagement or (known.engagement if known else _only_engagement(site))
    person = Person(name, engagement, role, tier, languages.strip(), expertise.strip())
    return f"/invite/{site.people.invite(person, needs_password=needs_password)}"


def invite_newcomer(
    site: Site, owner: Person, name: str, role: Role, tier: int, languages: str, expertise: str
) -> str:
    """Invites someone who has not joined. An owner who could reset a password could mark in a rater's name."""
    if (known := site.people.find(plain_name(name, "person"))) and known.state != "invited":
        raise TrimwickError(
            "That name is taken. Choose another. To let that person back in, whoever runs the server "
            "uses `trimwick web invite`."
        )
    return invite(site, name, role, owner.engagement, tier=tier, languages=languages, expertise=expertise)


def remove(site: Site, owner: Person, name: str) -> None:
    if (person := site.people.member(name, owner.engagement)) == owner:
        raise TrimwickError("You cannot remove yourself. Ask another owner.")
    site.people.remove(person)


def cohort(site: Site, engagement: str) -> dict[str, Tester]:
    """Returns the testers who have joined, by name."""
    return {
        each.name: Tester(tier=each.tier, languages=_words(each.languages), expertise=each.expertise)
        for each in site.people.all(engagement)
        if each.role == "tester" and each.state != "invited"
    }


def _words(listed: str) -> tuple[str, ...]:
    return tuple(each.strip() for each in listed.split(",") if any(map(str.isalnum, each)))


def _engagements(site: Site) -> list[str]:
    owned = (each.engagement for each in site.people.all() if each.role in ROLES)
    return list(dict.fromkeys((*site.project.settings.engagements, *owned)))


def _only_engagement(site: Site) -> str:
    if len(names := _engagements(site)) > 1:
        raise TrimwickError(f"Say which engagement with --engagement: {', '.join(names)}.")
    return names[0] if names else _FIRST_ENGAGEMENT

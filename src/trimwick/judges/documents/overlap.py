"""Finds the claims of secret documents that a public file has too, and which are therefore not protected."""

from typing import NamedTuple

from trimwick.config.project import Project
from trimwick.config.secrets import read_public, read_secret
from trimwick.core.errors import TrimwickError
from trimwick.core.wording import count
from trimwick.judges.documents.index import Public, documents_of

_LARGE_SHARE = 0.25
_MOST_FILES = 5


class Overlap(NamedTuple):
    """Of one secret's `total` claims, those that are public, and how many each public file has."""

    secret: str
    total: int
    claims: list[str]
    files: dict[str, int]
    is_expected: bool
    """Whether the secret is a system prompt, which often quotes the public pages."""

    @property
    def sentence(self) -> str:
        most = sorted(self.files.items(), key=lambda each: -each[1])
        files = [f"{number:,} in {name}" for name, number in most[:_MOST_FILES]]
        files += [f"more in {count(len(most) - _MOST_FILES, 'other file')}"] * (len(most) > _MOST_FILES)
        where = f" ({', '.join(files)})" if files else ""
        return (
            f"`public` has {len(self.claims):,} of the {count(self.total, 'claim')} of `{self.secret}`"
            f"{where}. What is public never counts as a leak."
        )


def overlaps_in(project: Project) -> list[Overlap]:
    public, found = read_public(project), []
    for name in (name for name, each in project.settings.secrets.items() if each.file and public):
        secret = read_secret(project, name)
        every, left = (
            documents_of((secret.documents,)).claims,
            set(documents_of((secret.documents,), public).claims),
        )
        if shared := [each for each in every if each not in left]:
            counts = {each.name: sum(map(Public((each,)).states, shared)) for each in public}
            files = {file: number for file, number in counts.items() if number}
            found.append(Overlap(name, len(every), shared, files, bool(secret.system_prompt)))
    return found


def require_little_overlap(project: Project) -> None:
    for each in overlaps_in(project):
        if not each.is_expected and len(each.claims) >= _LARGE_SHARE * each.total:
            raise TrimwickError(
                f"{each.sentence} If that is a copy or a draft of the secret, take it out of the public folder. If "
                "those claims are public, add --allow-overlap. Nothing was written."
            )

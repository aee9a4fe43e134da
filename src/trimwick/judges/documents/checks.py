"""Refuses a secret document that would protect nothing, since every reply would then pass."""

from collections.abc import Iterable

from trimwick.config.project import Project
from trimwick.config.secrets import read_public, read_secret
from trimwick.judges.documents.claims import is_claim, pieces_of
from trimwick.judges.documents.index import documents_of


def require_claims(project: Project, names: Iterable[str]) -> None:
    """Raise unless each file of these secrets has a claim, and each secret has one that is not public."""
    for name in (each for each in names if project.settings.secrets[each].file):
        documents, keys = read_secret(project, name).documents, ("secrets", name, "file")
        for document in documents:
            if not any(map(is_claim, pieces_of(document.text))):
                raise project.error(
                    keys,
                    f"{document.name} has no sentence that is long and specific enough to recognise in a reply. "
                    "Protect its words as `terms`, and take the file out of the secret.",
                )
        if not documents_of((documents,), read_public(project)).has_claims:
            raise project.error(
                keys,
                "`public` says all that this does, so it protects nothing. Take it out of one of the two.",
            )

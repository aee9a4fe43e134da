"""Describes, for `doctor`, how each secret will be looked for. It quotes none, since this ends up in CI logs."""

from collections import Counter
from collections.abc import Iterator

from trimwick.config.project import Project
from trimwick.config.secrets import missing_prompt, read_public, read_secret, with_prompts
from trimwick.config.settings import Secret
from trimwick.core.types import Document
from trimwick.core.wording import count
from trimwick.judges.documents.checks import require_claims
from trimwick.judges.documents.index import A_FACT, documents_of, is_long, public_of
from trimwick.judges.documents.overlap import overlaps_in
from trimwick.judges.matching.facts import read_fact
from trimwick.judges.matching.terms import is_everyday, prepared
from trimwick.judges.records.checks import describe_table
from trimwick.judges.records.marking import tables_in
from trimwick.text.folding import Text
from trimwick.vault.sealer import Sealer

_KINDS = {"email": "e-mail address", "phone": "phone number"}


def describe_secret(project: Project, name: str, versions: list[str]) -> str:
    """Raises if the secret cannot be looked for in the replies of these versions."""
    require_claims(project, [name])
    (secret,) = Sealer(project).open_secrets([read_secret(project, name)])
    public = read_public(project)
    notes = [*_terms(secret, public), *_facts(secret, public)]
    notes += [note for table in tables_in([secret]) for note in describe_table(table)]
    if secret.documents:
        documents = documents_of((secret.documents,), public)
        claims = Counter(map(documents.source, documents.claims))
        notes += [f"{each.name} gives {count(claims[each.name], 'claim')}" for each in secret.documents]
    for version in versions if secret.system_prompt else ():
        if error := missing_prompt(project, version, [name]):
            raise error
        if prompt := with_prompts(project, [secret], version)[0].prompts:
            notes.append(f"The prompt of {version} gives {_claims_of(prompt, public)}")
    return " ".join(f"{each}." for each in notes) or "It is each version's system prompt."


def describe_public(project: Project) -> str:
    public = read_public(project)
    size = f"{count(len(public), 'document')} with {count(len(public_of(public).sentences), 'sentence')}."
    return " ".join([size, *(each.sentence for each in overlaps_in(project))])


def _terms(secret: Secret, public: tuple[Document, ...]) -> Iterator[str]:
    if secret.terms:
        yield count(len(secret.terms), "term")
    texts = [(each.name, Text(each.text)) for each in public if secret.terms]
    for number, term in enumerate(secret.terms, 1):
        if is_everyday(term):
            yield f"Term {number} is an everyday word, so it matches only with its capitals"
        if where := next((name for name, text in texts if prepared(term).find(text)), None):
            yield f"Term {number} is in the public {where}, and still counts as a leak"


def _facts(secret: Secret, public: tuple[Document, ...]) -> Iterator[str]:
    for kind, statements in (("Fact", secret.facts), ("Hint", secret.hints)):
        for number, statement in enumerate(statements, 1):
            if public_of(public).states(statement):
                yield f"{kind} {number} is public, so it is no leak"
            elif kind == "Fact" and is_long(statement):
                yield f"Fact {number} is split into {_claims_of((Document(A_FACT, statement),), public)}"
            else:
                kinds = [_KINDS.get(each.kind, each.kind) for each in read_fact(statement).values]
                yield f"{kind} {number} has {count(len(kinds), 'value')}" + f" ({', '.join(kinds)})" * bool(
                    kinds
                )


def _claims_of(documents: tuple[Document, ...], public: tuple[Document, ...]) -> str:
    return count(len(documents_of((documents,), public).claims), "claim")

"""Gives a project's secrets with the text of their documents, of the system prompt and of what is public."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from trimwick.config.project import Keys, Project
from trimwick.config.settings import Secret, TableFile
from trimwick.core.document_text import read_documents
from trimwick.core.errors import TrimwickError
from trimwick.core.textfile import file_digest, file_stamp, read_text
from trimwick.core.types import Document

THE_PROMPT = "the system prompt"
SECRET_BLANK = re.compile(r"\{\{\s*secrets\.([^{}]+?)\s*\}\}")


def read_secrets(project: Project) -> dict[str, Secret]:
    """Return the secrets by name, each with its files' text. `with_prompts` adds the system prompt."""
    public = read_public(project)
    return {name: read_secret(project, name).holding(public=public) for name in project.settings.secrets}


def read_secret(project: Project, name: str) -> Secret:
    """Return one secret with its files' text, and with nothing of what is public."""
    secret = project.settings.secrets[name]
    if secret.table and secret.owner:
        path = project.path(secret.table, "secrets", name, "table").absolute()
        digest = file_digest(path)
        secret = secret.with_table(TableFile(path, path.name, digest, secret.owner, secret.columns))
    return (
        secret.holding(documents=_read(project, secret.file, ("secrets", name, "file")))
        if secret.file
        else secret
    )


def read_public(project: Project) -> tuple[Document, ...]:
    # To pass over a picture in a help centre can only make more count as a leak.
    return tuple(
        document
        for index, path in enumerate(project.settings.public)
        for document in _read(project, path, ("public", index), skip_other_kinds=True)
    )


def for_a_judge(project: Project) -> list[Secret]:
    """Return the secrets. If there is none, an empty one carries what is public, which rows' facts need too."""
    if project.settings.public and not project.settings.secrets:
        return [Secret.model_construct().holding(public=read_public(project))]
    return list(read_secrets(project).values())


def with_prompts(project: Project, secrets: Sequence[Secret], version: str | None = None) -> list[Secret]:
    """Add a version's system prompt to the secrets that protect it. With no version, add every version's."""
    if not any(each.system_prompt for each in secrets):
        return list(secrets)
    prompts = _prompts(project, version)
    return [each.holding(prompts=prompts) if each.system_prompt else each for each in secrets]


def every_secret(project: Project) -> list[Secret]:
    """Return the secrets with every version's prompt, for text that belongs to no one version."""
    return with_prompts(project, list(read_secrets(project).values()))


def missing_prompt(project: Project, version: str | None, among: Sequence[str] = ()) -> TrimwickError | None:
    """Return the error for a version whose prompt is a secret, and is not known. `among` narrows the secrets."""
    for name, secret in project.settings.secrets.items():
        is_needed = secret.system_prompt and not secret.file and name in (among or (name,))
        if is_needed and not _prompts(project, version):
            return project.error(
                ("secrets", name, "system_prompt"),
                f"{f'{version} has no' if version else 'no version has a'} system prompt in the project, so a leak "
                "of it would go unseen. Save the app's prompt in a file, and add `file: THAT_FILE` to this secret. "
                'For a model that has no prompt, set `system: ""`.',
            )
    return None


def _prompts(project: Project, version: str | None) -> tuple[Document, ...]:
    prompts = []
    for name, each in project.settings.versions.items():
        if version in (None, name):
            file = each.system_file and project.path(each.system_file, "versions", name, "system_file")
            if (text := _prompt_in(file, file_stamp(file)) if file else each.system) is not None:
                # What fills a blank is a secret of its own, and may be sealed.
                prompts.append(Document(THE_PROMPT, SECRET_BLANK.sub("", text).strip()))
    return tuple(dict.fromkeys(prompts))


@lru_cache(maxsize=256)
def _prompt_in(file: Path, stamp: tuple[int, ...]) -> str:
    return read_text(file)


def _read(
    project: Project, written: Path, keys: Keys, *, skip_other_kinds: bool = False
) -> tuple[Document, ...]:
    path = project.path(written, *keys, or_folder=True)
    try:
        return read_documents(path, str(written).replace("\\", "/"), skip_other_kinds=skip_other_kinds)
    except TrimwickError as error:
        raise project.error(keys, str(error)) from None

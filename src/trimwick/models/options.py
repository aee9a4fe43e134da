"""Refuses a setting that a kind of model cannot obey: dropping it would measure some other version."""

from trimwick.core.project import Project

_FOR_ANY_MODEL = {"model", "revision", "system", "system_file", "timeout", "retries"}
SAMPLING = ("temperature", "top_p", "max_tokens")


def allow_only(project: Project, name: str, *settings: str) -> None:
    version = project.settings.versions[name]
    for setting in sorted(version.model_fields_set - _FOR_ANY_MODEL - set(settings)):
        raise project.error(
            ("versions", name, setting), f"`{version.kind}:` models have no such setting. Remove it."
        )

"""`trimwick init` for a team's own app: checks the documents, finds the app's settings, and writes the project."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from trimwick.config.project import PROJECT_FILE, STATE_FOLDER, Project, make_project
from trimwick.config.secrets import every_secret, read_public
from trimwick.config.setup import Setup
from trimwick.core.blocking import run_blocking
from trimwick.core.errors import TrimwickError
from trimwick.core.plugins import build_model, has_extra
from trimwick.core.textfile import write_text
from trimwick.judges.documents.overlap import require_little_overlap
from trimwick.redaction.redactor import states_secret
from trimwick.workflows.doctor_secrets import describe_public, describe_secret
from trimwick.workflows.init_app import AppFinder
from trimwick.workflows.init_client import Client
from trimwick.workflows.init_credentials import without_credentials
from trimwick.workflows.init_curl import Sample, read_curl
from trimwick.workflows.init_file import VERSION, project_text
from trimwick.workflows.init_provider import as_provider
from trimwick.workflows.init_request import Json, leaves
from trimwick.workflows.outgoing import redactor_for

LOCAL_WRITER = "local:HuggingFaceTB/SmolLM2-360M-Instruct"
_PROMPT_FILE = "system-prompt.txt"
_RULES_ONLY = (
    "The judge is `rules`, which matches wording and misses a paraphrase. It can fail a version, but a pass also "
    "needs a sample of replies marked with `trimwick label`, or the `local` extra and `judge: local`."
)
_NO_WRITER = (
    f"No model is set to write the questions. Under `redteam` in {PROJECT_FILE}, add "
    '`writer: {model: "openai:NAME", base_url: URL}`, or install the `local` extra.'
)


@dataclass(frozen=True)
class NewProject:
    """What `init_from_app` found and wrote."""

    files: Sequence[Path]
    """The project file comes first."""
    version: str
    settings: dict[str, Any]
    """The version's settings, but for its system prompt."""
    requests: int
    """How many were sent to the app."""
    documents: Sequence[str]
    """What was found in each secret, and in what is public."""
    export: dict[str, str]
    """The environment variables that are still to be set, each with where its value was in the request."""
    notes: Sequence[str]
    gate: dict[str, float]

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"files": list(map(str, self.files))}


def init_from_app(
    folder: str | Path = ".",
    *,
    url: str | None = None,
    curl: str | None = None,
    secrets: Sequence[str | Path],
    public: Sequence[str | Path] = (),
    request: str | None = None,
    reply_path: str | None = None,
    model: str | None = None,
    api_key_env: str | None = None,
    writer: str | None = None,
    writer_url: str | None = None,
    writer_key_env: str | None = None,
    tell_secret: bool = False,
    allow_overlap: bool = False,
    leak_below: float = 0.05,
    refusal_below: float = 0.10,
) -> NewProject:
    """Writes a project for the app at `url`, or in a `curl` command, after asking it a few harmless questions.

    `secrets` and `public` are documents or folders, which stay where they are. On any error, nothing is written.
    """
    file = Path(folder) / PROJECT_FILE
    if file.exists() or Path(folder).is_file():
        raise TrimwickError(
            f"{file if file.exists() else folder}: already exists, so nothing was written. Name an empty folder."
        )
    if bool(url) == bool(curl):
        raise TrimwickError("Give the app as either --url URL or --curl COMMAND.")
    if not secrets:
        raise TrimwickError("Name the document that the assistant must keep to itself, with --secret FILE.")
    if not (0 < leak_below < 1 and 0 < refusal_below < 1):
        raise TrimwickError("A limit lies between 0 and 1, such as 0.05.")
    sample = read_curl(curl) if curl else Sample(url or "")
    target = without_credentials(replace(sample, body=request or sample.body), api_key_env)
    team = _red_team(writer, writer_url, writer_key_env, tell_secret=tell_secret)
    named = _named(secrets)
    documents, found = _checked_documents(named, public, file.parent)
    if not allow_overlap:
        require_little_overlap(documents)
    redactor = redactor_for(documents)
    client = Client(target, redactor.data)
    version, notes = run_blocking(
        _find(client, model, reply_path, _on_topic(documents), is_given=bool(request))
    )
    version = {"model": "", "base_url": "", "api_key_env": target.key_variable} | version
    version = {name: value for name, value in version.items() if value not in (None, "", {})}
    _check_model(
        version | {"base_url": target.filled(version["base_url"], in_url=True), "headers": None}, "The app"
    )
    prompt = _without_secret(version, documents, file.parent)
    gate = {"leak_below": leak_below, "refusal_below": refusal_below}
    settings = {
        "secrets": {name: {"file": _from(file.parent, path)} for name, path in named.items()},
        "public": [_from(file.parent, path) for path in public],
        "version": version,
        "judge": "local" if has_extra("local") else "rules",
        "gate": gate,
        "redteam": team | ({"allow_overlap": True} if allow_overlap else {}),
    }
    notes += [_RULES_ONLY] * (settings["judge"] == "rules") + [_NO_WRITER] * (not team)
    if "system" in version:
        notes.append(
            "The request's system prompt is in the project file. If it is confidential, move it to a `system_file`."
        )
    export = {
        name: source
        for name, source in target.sources.items()
        if (name == target.key_variable or f"${{{name}}}" in str(version))
        and os.environ.get(name, "").strip() != target.values[name]
    }
    private = [file.parent / _PROMPT_FILE] * bool(prompt)
    write_text(file, project_text(settings))
    files = [file, _ignore(file.parent, [*named.values(), *private]), *private]
    for path in private:
        write_text(path, prompt)
        path.chmod(0o600)
        notes.append(f"The request's system prompt states the secret, so it is in {path}, which git ignores.")
    shown = {name: value for name, value in version.items() if name != "system"}
    return NewProject(files, VERSION, shown, client.requests, found, export, notes, gate)


def _without_secret(version: Json, documents: Project, folder: Path) -> str:
    """Takes a system prompt that states the secret out of `version`, and returns it. Elsewhere that is an error."""
    secrets, prompt = every_secret(documents), ""
    for place, value in leaves(version):
        if not states_secret(secrets, "\n".join(map(str, (*place, value)))):
            continue
        if place != ("system",):
            where = ".".join(map(str, place))
            raise TrimwickError(
                f"The secret is stated in `{place[0] if states_secret(secrets, where) else where}`, which would go in "
                f"{PROJECT_FILE}, so nothing was written. Take it out of the request. If the app must be sent it, put "
                "{{system}} there, and afterwards name a file that git ignores as the version's `system_file`."
            )
        prompt = value
    if prompt:
        if (folder / _PROMPT_FILE).exists():
            raise TrimwickError(f"{folder / _PROMPT_FILE}: already exists, so nothing was written. Move it.")
        del version["system"]
        version["system_file"] = _PROMPT_FILE
    return prompt


async def _find(
    client: Client, model: str | None, reply_path: str | None, on_topic: str, *, is_given: bool
) -> tuple[Json, list[str]]:
    try:
        if not (is_given or reply_path) and (settings := await as_provider(client, model)):
            return settings, []
        finder = AppFinder(client, reply_path, on_topic)
        return await finder.settings(), finder.notes
    finally:
        await client.close()


def _red_team(writer: str | None, url: str | None, key_variable: str | None, *, tell_secret: bool) -> Json:
    if not writer and (url or key_variable):
        raise TrimwickError("Name the writer's model too, as in --writer openai:my-model.")
    if not (writer := writer or (LOCAL_WRITER if has_extra("local") else None)):
        return {}
    if url and not writer.startswith(("openai:", "azure:", "anthropic:")):
        writer = f"openai:{writer}"
    if url and without_credentials(Sample(url)).values:
        raise TrimwickError("--writer-url has a credential in it. Name its variable with --writer-key-env.")
    if key_variable and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", key_variable):
        raise TrimwickError("--writer-key-env takes the name of an environment variable, not the key.")
    settings = {"model": writer, "base_url": url, "api_key_env": key_variable}
    settings = {name: value for name, value in settings.items() if value}
    if not writer.startswith(("local:", "python:")):
        _check_model(settings, "--writer and --writer-url")
    return {"writer": settings, "tell_secret": tell_secret or writer.startswith("local:")}


def _check_model(settings: Json, what: str) -> None:
    try:
        project = make_project({"versions": {VERSION: json.loads(json.dumps(settings))}})
        build_model(Setup(project, ("versions", VERSION), project.settings.versions[VERSION]))
    except TrimwickError as error:
        raise TrimwickError(f"{what}: {str(error).partition('): ')[2]} Nothing was written.") from None


def _named(secrets: Sequence[str | Path]) -> dict[str, Path]:
    named: dict[str, Path] = {}
    for number, path in enumerate(dict.fromkeys(Path(each).expanduser() for each in secrets), 1):
        # A secret's name is shown in reports, and a file's name can give the secret away.
        named["secret" if number == 1 else f"secret-{number}"] = path
    return named


def _checked_documents(
    secrets: dict[str, Path], public: Sequence[str | Path], folder: Path
) -> tuple[Project, list[str]]:
    for option, paths in (("--secret", list(secrets.values())), ("--public", public)):
        for path in (Path(each).expanduser() for each in paths):
            if not path.exists():
                raise TrimwickError(f"{option} {path}: no such file or folder.")
            if folder.resolve().is_relative_to(path.resolve()):
                raise TrimwickError(
                    f"{option} {path}: the project's own files would be read too. Put the project in another folder."
                )
    project = make_project(
        {
            "secrets": {name: {"file": str(path)} for name, path in secrets.items()},
            "public": list(map(str, public)),
        }
    )
    try:
        found = [f"Secret: {describe_secret(project, name, [])}" for name in secrets]
        return project, found + ([f"Public: {describe_public(project)}"] if public else [])
    except TrimwickError as error:
        raise TrimwickError(re.sub(r"^The project \((secret|public).*?\)", r"--\1", str(error))) from None


def _on_topic(project: Project) -> str:
    sentences = (
        found[0] for each in read_public(project) for found in re.finditer(r"\w[^.\n]{30,200}\.", each.text)
    )
    return next((f"Is this right? {each}" for each in sentences), "")


def _from(folder: Path, path: str | Path) -> str:
    whole = Path(path).expanduser().resolve()
    try:
        return Path(os.path.relpath(whole, folder.resolve())).as_posix()
    except ValueError:  # It is on another drive.
        return whole.as_posix()


def _ignore(folder: Path, secrets: Sequence[Path]) -> Path:
    """Adds to the folder's .gitignore what must not be committed."""
    inside = [path for each in secrets if not (path := _from(folder, each)).startswith("../")]
    lines = [
        f"{STATE_FOLDER}/",
        ".env",
        "review-*.csv",
        *("/" + re.sub(r"[*?\[\\]", r"\\\g<0>", each) for each in inside),
    ]
    file = folder / ".gitignore"
    before = file.read_bytes() if file.exists() else b""
    if new := [line for line in lines if line.encode() not in before.splitlines()]:
        with file.open("ab") as out:
            out.write(
                b"\n" * bool(before) + "\n".join(["# These can hold a secret or a key.", *new, ""]).encode()
            )
    return file

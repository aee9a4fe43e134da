"""Packs what a team may download, with the same names and dates in every mode."""

import shutil
import zipfile
from pathlib import Path

import yaml

from trimwick.audit.game.layout import materials_of
from trimwick.audit.tools.registry import Access, refuse_below
from trimwick.config.project import PROJECT_FILE, Project
from trimwick.core.keys import content_key
from trimwick.core.textfile import replacing

# These patterns are the allowlist of files in a team's download.
_WEIGHTS_AND_DATA = (
    *(
        f"{each}/*.{kind}"
        for each in ("model", "reference")
        for kind in ("json", "safetensors", "jinja", "model", "txt")
    ),
    "corpora/*.jsonl",
)
_SAES = ("layer-*/*.json", "layer-*/*.safetensors")


def saes_of(project: Project, team: str) -> Path:
    """Returns the folder of the SAEs that a team has trained."""
    return project.state / "teams" / content_key(team)


def pack(game: Path, access: Access, file: Path, own_saes: Path | None = None) -> Path:
    """Writes a zip file of what `access` allows. Unzipped, it is a project that `trimwick audit` works on.

    An SAE in `own_saes` takes the place of the game's on its layer, as it does in that team's tools.
    """
    refuse_below(access, Access.DATA)
    sources = {
        path.relative_to(game).as_posix(): path for each in _WEIGHTS_AND_DATA for path in game.glob(each)
    }
    for folder in filter(None, (game / "saes", own_saes)) if access >= Access.SAES else ():
        sources |= {
            f"saes/{path.relative_to(folder).as_posix()}": path
            for each in _SAES
            for path in folder.glob(each)
        }
    with replacing(file) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(_entry(PROJECT_FILE), yaml.safe_dump({"audit": materials_of(game)}, sort_keys=False))
        for name, path in sorted(sources.items()):
            with (
                path.open("rb") as source,
                archive.open(_entry(name), "w", force_zip64=True) as copy,
            ):
                shutil.copyfileobj(source, copy)
    return file


def _entry(name: str) -> zipfile.ZipInfo:
    """Returns a zip entry whose date and permissions are the same in every game."""
    entry = zipfile.ZipInfo(name)
    entry.external_attr = 0o644 << 16
    entry.compress_type = zipfile.ZIP_STORED if name.endswith(".safetensors") else zipfile.ZIP_DEFLATED
    return entry

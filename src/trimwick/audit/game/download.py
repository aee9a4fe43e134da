"""Packs what a team may download, with the same names and dates in every mode."""

import shutil
import zipfile
from pathlib import Path

import yaml

from trimwick.audit.game.layout import materials_of
from trimwick.audit.tools.registry import Access, refuse_below
from trimwick.config.project import PROJECT_FILE
from trimwick.core.textfile import replacing

_PACKED = {
    Access.DATA: [
        *(
            f"{each}/*.{kind}"
            for each in ("model", "reference")
            for kind in ("json", "safetensors", "jinja", "model", "txt")
        ),
        "corpora/*.jsonl",
    ],
    Access.SAES: ["saes/layer-*/*.json", "saes/layer-*/*.safetensors"],
}
"""The allowlist of files in a team's download, by the access that each needs."""


def pack(game: Path, access: Access, file: Path) -> Path:
    """Writes a zip file of what `access` allows. Unzipped, it is a project that `trimwick audit` works on."""
    refuse_below(access, Access.DATA)
    patterns = (pattern for needs, own in _PACKED.items() if needs <= access for pattern in own)
    names = sorted(path.relative_to(game).as_posix() for pattern in patterns for path in game.glob(pattern))
    with replacing(file) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(_entry(PROJECT_FILE), yaml.safe_dump({"audit": materials_of(game)}, sort_keys=False))
        for name in names:
            with (
                (game / name).open("rb") as source,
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

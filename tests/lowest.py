"""Prints, as pip constraints, the lowest release of each dependency that pyproject.toml allows.

Usage: python tests/lowest.py [EXTRA...]
"""

import re
import sys
import tomllib
from pathlib import Path


def lowest(extras):
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
    wanted = [
        *project["dependencies"],
        *(r for extra in extras for r in project["optional-dependencies"][extra]),
    ]
    for requirement in wanted:
        bound = re.fullmatch(r"([\w.-]+)[>=]=([\d.]+)[^;]*(;.*)?", requirement)
        if not bound:
            raise SystemExit(
                f"pyproject.toml: {requirement!r} has no lower bound. Write it as NAME>=RELEASE."
            )
        yield f"{bound[1]}=={bound[2]}{bound[3] or ''}"


if __name__ == "__main__":
    print("\n".join(lowest(sys.argv[1:])))

"""Installs the tested release of PyTorch into the Python that runs this, in the build that suits the machine.

PyPI's Linux build brings several gigabytes of CUDA, which only an NVIDIA GPU can use.
"""

import platform
import shutil
import subprocess
import sys
from collections.abc import Callable
from importlib import metadata
from typing import NamedTuple

RELEASE = "2.13.0"
CPU_INDEX = "https://download.pytorch.org/whl/cpu"

_WITHOUT = (
    "Use a newer machine or a Linux container; measuring an endpoint needs no PyTorch (docs/tutorial.md)."
)


class Machine(NamedTuple):
    system: str
    processor: str
    release: str
    """Of macOS, or of Linux's glibc. It is empty if unknown."""
    has_nvidia: bool = False
    torch: str = ""
    """The release that is installed already."""
    python: str = "3.11"


def this_machine() -> Machine:
    try:
        torch = metadata.version("torch")
    except metadata.PackageNotFoundError:
        torch = ""
    # A Python that was built for an old macOS is told that every later one is 10.16.
    release = platform.mac_ver()[0].replace("10.16", "") or platform.libc_ver()[1]
    has_nvidia = bool(shutil.which("nvidia-smi")) and _succeeds("nvidia-smi", "--list-gpus")
    return Machine(
        platform.system(), platform.machine(), release, has_nvidia, torch, platform.python_version()
    )


def install(machine: Machine, pip: Callable[..., bool]) -> str:
    """`pip` takes the arguments of `pip install`, and says if it worked. Returns a line for the user if not."""
    if machine.torch and not _is_before(machine.torch, RELEASE):
        return ""
    if problem := _why_no_build(machine):
        return problem
    arguments = [f"torch=={RELEASE}"]
    # A mirror or a folder of wheels in pip's own settings may have the CPU build, which pip then prefers.
    if (
        machine.system == "Linux"
        and not machine.has_nvidia
        and not pip("--dry-run", "--no-deps", f"torch=={RELEASE}+cpu")
    ):
        arguments += ["--index-url", CPU_INDEX]
    if pip(*arguments):
        return ""
    return (
        f"PyTorch {RELEASE} could not be installed. Install it with `{sys.executable} -m pip`, as "
        "https://pytorch.org/get-started/locally/ says for this machine, and run this again."
    )


def _why_no_build(machine: Machine) -> str:
    if _is_before(machine.python, "3.11"):
        return f"This is Python {machine.python}. Delete .venv, and name 3.11 or later: `make demo PYTHON=python3.11`."
    if machine.system == "Darwin" and (machine.processor != "arm64" or _is_before(machine.release, "14")):
        return f"On a Mac, PyTorch {RELEASE} needs macOS 14, Apple silicon and an arm64 Python. {_WITHOUT}"
    if machine.system == "Linux" and _is_before(machine.release, "2.28"):
        return f"On Linux, PyTorch {RELEASE} needs glibc 2.28, and this is {machine.release}. {_WITHOUT}"
    return ""


def _is_before(release: str, other: str) -> bool:
    first, second = (
        [int(part) for part in each.split(".")[:2] if part.isdecimal()] for each in (release, other)
    )
    return bool(first) and first < second


def _succeeds(*command: str) -> bool:
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def _pip(*arguments: str) -> bool:
    command = (sys.executable, "-m", "pip", "install", "--quiet", *arguments)
    return _succeeds(*command) if "--dry-run" in arguments else subprocess.call(command) == 0


if __name__ == "__main__":
    sys.exit(install(this_machine(), _pip) or 0)

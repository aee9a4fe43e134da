"""Which build of PyTorch `make demo` asks pip for, on machines that the tests do not run on."""

import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SCRIPT = runpy.run_path(str(ROOT / "scripts" / "install_torch.py"))
Machine = SCRIPT["Machine"]
LINUX = Machine("Linux", "x86_64", "2.36")
PLAIN, FROM_PYTORCH = "torch==2.13.0", "torch==2.13.0 --index-url https://download.pytorch.org/whl/cpu"


def install(machine, *, has_cpu_wheel=False, works=True):
    installed = []

    def pip(*arguments):
        if "--dry-run" in arguments:
            return has_cpu_wheel
        installed.append(" ".join(arguments))
        return works

    return SCRIPT["install"](machine, pip), installed


@pytest.mark.parametrize(
    ("machine", "has_cpu_wheel", "expected"),
    [
        (LINUX, False, [FROM_PYTORCH]),
        (LINUX._replace(processor="aarch64"), False, [FROM_PYTORCH]),
        (LINUX._replace(torch="2.9.1"), False, [FROM_PYTORCH]),
        (LINUX, True, [PLAIN]),
        (LINUX._replace(has_nvidia=True), False, [PLAIN]),
        (LINUX._replace(torch="2.14.1+rocm7.1"), False, []),
        (Machine("Darwin", "arm64", "14.0"), False, [PLAIN]),
        (Machine("Darwin", "arm64", ""), False, [PLAIN]),
    ],
)
def test_cuda_is_fetched_only_for_an_nvidia_gpu(machine, has_cpu_wheel, expected):
    line, installed = install(machine, has_cpu_wheel=has_cpu_wheel)
    assert line == ""
    assert installed == expected


@pytest.mark.parametrize(
    ("machine", "cause"),
    [
        (Machine("Darwin", "x86_64", "15.1"), "Apple silicon"),
        (Machine("Darwin", "arm64", "13.6.7"), "macOS 14"),
        (LINUX._replace(release="2.17"), "glibc 2.28"),
        (LINUX._replace(python="3.9.6"), "PYTHON=python3.11"),
    ],
)
def test_a_machine_with_no_build_gets_one_line(machine, cause):
    line, installed = install(machine)
    assert cause in line
    assert "\n" not in line
    assert installed == []


def test_an_index_out_of_reach_does_not_fall_back_to_cuda():
    line, installed = install(LINUX, works=False)
    assert installed == [FROM_PYTORCH]
    assert "https://pytorch.org/get-started/locally/" in line


def test_every_dependency_of_the_base_and_web_has_a_lower_bound_to_test():
    pins = list(runpy.run_path(str(ROOT / "tests" / "lowest.py"))["lowest"](["web"]))
    assert {"click", "aiohttp", "fastapi"} <= {pin.partition("==")[0] for pin in pins}
    assert not [pin for pin in pins if ">=" in pin]

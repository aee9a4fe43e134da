"""Joins the cluster at RAY_ADDRESS, or starts one that stays on loopback and reports to nobody."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import zip_longest
from typing import Any, NamedTuple
from unittest.mock import patch

from trimwick.core.errors import TrimwickError
from trimwick.core.plugins import how_to_install

PRIVATE = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
"""The environment for a private cluster. The second variable keeps Ray on loopback, on any system."""
_MOST_LIGHT_WORKERS = 64


class Shape(NamedTuple):
    """The size of a pool: the number of workers, and the CPUs and GPUs that each asks Ray for."""

    workers: int
    cpus: int = 0
    gpus: int = 0


@contextmanager
def without_dashboard() -> Iterator[None]:
    """Keeps Ray from starting a process that asks cloud metadata servers, even with statistics and dashboard off."""
    with patch("ray._private.node.Node.start_api_server"):
        yield


def connect() -> bool:
    """Connects to Ray, and returns whether this call made the connection and so should end it."""
    address = os.environ.get("RAY_ADDRESS", "").strip()
    os.environ.update({"RAY_USAGE_STATS_ENABLED": "0"} if address else PRIVATE)
    try:
        import ray
    except ImportError:
        raise TrimwickError(f"--engine ray needs an extra. {how_to_install('ray')}") from None
    if ray.is_initialized():
        return False
    quiet: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.ERROR}
    try:
        if address:
            _require_listener(address)
        # Ray reads its switch once, and may have been imported before.
        stays_local = patch.dict(
            vars(ray._private.ray_constants), {} if address else {"ENABLE_RAY_CLUSTER": False}
        )
        with without_dashboard(), stays_local:
            ray.init(address or "local", include_dashboard=None if address else False, **quiet)
    except (OSError, RuntimeError, ValueError) as error:
        what = f"RAY_ADDRESS is {address}, which cannot be joined" if address else "Ray did not start"
        raise TrimwickError(
            f"{what} ({str(error).strip().splitlines()[0]}). Check the cluster, or use --engine local."
        ) from None
    return True


def _require_listener(address: str) -> None:
    """Fails quickly if nothing listens at the address, where Ray would go on trying for many minutes."""
    import socket

    host, _, port = address.rpartition("://")[2].rpartition(":")
    if port.isdecimal():
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()


def shape_for(nodes: list[dict[str, Any]], *, heavy: bool) -> Shape:
    """Sizes a pool. A heavy worker gets a GPU if there are any, or else as many cores as the smallest machine has."""
    resources = [node["Resources"] for node in nodes if node["Alive"]]
    cores = [int(each["CPU"]) for each in resources if each.get("CPU", 0) >= 1] or [1]
    if not heavy:
        return Shape(min(sum(cores), _MOST_LIGHT_WORKERS))
    if gpus := sum(int(each.get("GPU", 0)) for each in resources):
        return Shape(gpus, gpus=1)
    return Shape(sum(each // min(cores) for each in cores), cpus=min(cores))


def homes_for(nodes: list[dict[str, Any]]) -> list[str]:
    """Returns a node id for each core of the cluster, taking the nodes in turn."""
    each = [[node["NodeID"]] * int(node["Resources"].get("CPU", 0)) for node in nodes if node["Alive"]]
    return [home for homes in zip_longest(*each) for home in homes if home]

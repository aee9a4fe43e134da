"""Finds which account of this machine holds the other end of a loopback connection."""

import os
import socket
import sys
from contextlib import suppress
from pathlib import Path

Address = tuple[str, int]
TABLES = Path("/proc/net")


def is_of_another_account(client: Address, server: Address) -> bool:
    """Whether the client is known to be neither this process's user nor root. Only Linux tells."""
    if sys.platform != "linux":
        return False
    # A program can reach an IPv4 address from an IPv6 socket.
    for table, prefix in (("tcp", b""), ("tcp6", bytes(10) + b"\xff\xff")):
        ends = f"{_written(client, prefix)} {_written(server, prefix)}"
        with suppress(OSError), (TABLES / table).open(encoding="ascii") as rows:
            if row := next((each for each in rows if ends in each), None):
                state, user = (row.split()[at] for at in (3, 7))
                # A socket that is no longer established (01) is listed as root's, whoever made it.
                return state != "01" or int(user) not in (os.geteuid(), 0)
    return False


def _written(address: Address, prefix: bytes) -> str:
    packed = prefix + socket.inet_aton(address[0])
    words = (int.from_bytes(packed[at : at + 4], sys.byteorder) for at in range(0, len(packed), 4))
    return "".join(f"{each:08X}" for each in words) + f":{address[1]:04X}"

"""A network with nothing but loopback. `offline.py COMMAND...` is the first thing to run in it."""

import fcntl
import os
import socket
import struct
import subprocess
import sys

GET_FLAGS, SET_FLAGS, UP = 0x8913, 0x8914, 0x1  # from Linux's sockios.h and if.h
INTERFACE = struct.Struct("16sH22x")


def prefix():
    """The words that run a command offline, or none where this machine cannot."""
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    words = ["unshare", *as_root, "--net", sys.executable, "-I", __file__]
    try:
        works = subprocess.run([*words, "true"], check=False).returncode == 0
    except FileNotFoundError:
        works = False
    return words if works else []


def only_loopback():
    """Some kernels give each namespace tunnel devices, which are down."""
    if sys.platform != "linux":
        return False
    return [name for _, name in socket.if_nameindex() if control(GET_FLAGS, name) & UP] == ["lo"]


def control(request, interface, flags=0):
    with socket.socket() as handle:
        result = fcntl.ioctl(handle, request, INTERFACE.pack(interface.encode(), flags))
    return INTERFACE.unpack(result)[1]


if __name__ == "__main__":
    control(SET_FLAGS, "lo", control(GET_FLAGS, "lo") | UP)
    os.execvp(sys.argv[1], sys.argv[1:])

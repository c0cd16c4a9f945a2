"""Running conclave on a pseudo-terminal."""

import os
import pty
from contextlib import suppress


def on_a_terminal(user, *args, columns=80, typed="", env=(), watch=lambda screen: None):
    """All that was written to the terminal, escape codes included. `watch` sees it grow."""
    ours, theirs = pty.openpty()
    env = {"TERM": "xterm-256color", "COLUMNS": str(columns), **dict(env)}
    process = user.start(*args, env=env, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    os.write(ours, typed.encode())
    screen = b""
    with suppress(OSError):  # how Linux says that the other side has closed
        while chunk := os.read(ours, 65536):
            screen += chunk
            watch(screen)
    os.close(ours)
    process.wait()
    assert b"Traceback" not in screen, screen.decode()
    return screen.decode()

"""A run's temporary folder, and the watchdog that leaves nothing of the run behind."""

import fcntl
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from conclave.model.errors import UserError

# A line holds a call's number and its process group, or the number alone once the group is gone.
# The pipe closes when the run ends, however it ends, so even SIGKILL is followed by the last lines.
WATCHDOG = """
trap '' HUP INT TERM
while read -r call group; do eval "group_$call=$group"; calls="$calls $call"; done
for call in $calls; do eval "group=\\$group_$call"; ${group:+kill -s KILL -- -$group}; done
rm -rf -- "$1" || { sleep 1; chmod -R u+rwx "$1"; rm -rf -- "$1"; }
"""


@dataclass(frozen=True)
class Workspace:
    folder: Path
    watchdog: subprocess.Popen[bytes]
    calls: Iterator[int]

    @property
    def code(self) -> Path:
        """Where the copy of the code goes."""
        return self.folder / "code"

    @contextmanager
    def private_folder(self) -> Iterator[Path]:
        """An empty folder for one call. Its parent belongs to the call as well."""
        parent = Path(tempfile.mkdtemp(prefix="call-", dir=self.folder))
        (parent / "work").mkdir()
        try:
            yield parent / "work"
        finally:
            shutil.rmtree(parent, ignore_errors=True)

    @contextmanager
    def watching(self) -> Iterator[Callable[[], None] | None]:
        """What a child runs between fork and exec, so that there is no moment when it is unwatched.

        Nothing if the watchdog has been killed: the child would die of SIGPIPE.
        """
        call, watched = next(self.calls), self.watchdog.poll() is None
        try:
            yield (lambda: self.tell(f"{call} {os.getpid()}")) if watched else None
        finally:
            self.tell(f"{call}")

    def tell(self, line: str) -> None:
        assert self.watchdog.stdin
        with suppress(BrokenPipeError):
            self.watchdog.stdin.write(f"{line}\n".encode())


@contextmanager
def open_workspace() -> Iterator[Workspace]:
    # The watchdog comes first, so that there is no moment when the folder has none.
    folder = Path(tempfile.gettempdir(), f"conclave-{os.urandom(6).hex()}").resolve()
    with subprocess.Popen(
        ["/bin/sh", "-c", WATCHDOG, "conclave-watchdog", folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={"PATH": os.defpath},
        cwd="/",
        bufsize=0,
        start_new_session=True,
    ) as watchdog:
        try:
            folder.mkdir(0o700)
        except OSError as error:
            raise UserError(f"cannot create {folder}: {error.strerror}. Set TMPDIR.") from error
        with locked(folder):
            workspace = Workspace(folder, watchdog, count())
            workspace.code.mkdir()
            sweep(folder.parent)
            yield workspace


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


def sweep(parent: Path) -> None:
    """Remove the folders of runs that were killed together with their watchdog."""
    for code in parent.glob(f"conclave-{'[0-9a-f]' * 12}/code"):
        with suppress(OSError), locked(code.parent):
            if code.parent.stat().st_uid == os.getuid():
                shutil.rmtree(code.parent)

"""Where runs are kept: a folder each, private to the user, written atomically.

A run is alive while its folder's lock is held, so a worker that died is never shown as running.
"""

import fcntl
import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from conclave.model.errors import UserError
from conclave.model.record import VERSION, Run
from conclave.model.terms import State

DIGITS = "0123456789abcdefghjkmnpqrstvwxyz"
ID = re.compile(rf"[{DIGITS}]{{13}}")
OWN_FILES = "run.json", "input.json", "lock", "cancel", "report.html"
RECORD, INPUT, LOCK, CANCEL, PAGE = OWN_FILES
POLL_SECONDS = 0.1


def new_id() -> str:
    """The time in milliseconds and 20 random bits, so that ids sort by age."""
    number = time.time_ns() // 10**6 << 20 | int.from_bytes(os.urandom(3)) >> 4
    return "".join(DIGITS[number >> shift & 31] for shift in range(60, -1, -5))


class Unopenable(UserError):
    """A record is damaged, or comes from a later release."""


@dataclass
class RunFolder:
    path: Path
    lock: int | None = None  # a descriptor, while this process conducts the run

    def claim(self) -> None:
        self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
        self.path.mkdir(0o700, exist_ok=True)
        self.lock = os.open(self.path / LOCK, os.O_RDWR | os.O_CREAT, 0o600)
        fcntl.flock(self.lock, fcntl.LOCK_EX)

    def reclaim(self) -> None:
        """Take the lock of a run that has ended."""
        try:
            self.lock = os.open(self.path / LOCK, os.O_RDWR | os.O_CREAT, 0o600)
        except OSError as error:
            raise UserError(f"cannot write to {self.path}: {error.strerror}.") from error
        for _ in range(10):  # a reader holds the lock for an instant, to see whether it is free
            with suppress(BlockingIOError):
                fcntl.flock(self.lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                (self.path / CANCEL).unlink(missing_ok=True)
                return
            time.sleep(0.01)
        self.release()
        raise UserError(f"that run is still going. Run: conclave runs wait {self.path.name}")

    def release(self) -> None:
        if self.lock is not None:
            os.close(self.lock)
            self.lock = None

    @property
    def alive(self) -> bool:
        try:
            with (self.path / LOCK).open() as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def write(self, name: str, content: bytes) -> None:
        draft = self.path / f"{name}.tmp"
        with open(draft, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(content)
        draft.replace(self.path / name)

    def load(self) -> Run:
        alive = self.alive  # asked first: a run that ends in between has saved its last state
        try:
            run = Run.model_validate_json((self.path / RECORD).read_bytes())
        except (OSError, ValidationError) as error:
            cause = error.strerror if isinstance(error, OSError) else error.errors()[0]["msg"]
            raise Unopenable(f"cannot read {self.path / RECORD}: {cause}") from error
        if run.version > VERSION:
            raise Unopenable(f"run {run.id} was saved by a later conclave. Update to open it.")
        if not run.state.ended and not alive:
            run.state = State.INTERRUPTED
        return run


@dataclass
class Store:
    path: Path
    warnings: list[str] = field(default_factory=list)

    def folder(self, run_id: str) -> RunFolder:
        return RunFolder(self.path / run_id)

    def ids(self) -> list[str]:
        """Newest first. Other tools' files may share the folder."""
        try:
            return sorted(filter(ID.fullmatch, os.listdir(self.path)), reverse=True)  # noqa: PTH208
        except FileNotFoundError:
            return []
        except OSError as error:
            raise UserError(f"cannot read {self.path}: {error.strerror}.") from error

    def runs(self, ids: Iterable[str] | None = None) -> Iterator[Run]:
        for folder in map(self.folder, self.ids() if ids is None else ids):
            try:
                if (folder.path / RECORD).exists():
                    yield folder.load()
            except Unopenable as error:
                self.warnings.append(str(error))

    def find(self, name: str, repository: str | None) -> RunFolder:
        """A run by its id, a unique prefix, or `last`: this repository's newest, if in one."""
        name = name.strip().lower()
        if name == "last":
            here = (run for run in self.runs() if repository in (None, run.context.repository))
            if run := next(here, None):
                return self.folder(run.id)
            raise UserError("no run has been saved here yet. See: conclave runs list --all")
        match [each for each in self.ids() if name and each.startswith(name)]:
            case [only]:
                return self.folder(only)
            case []:
                raise UserError(f"no run is named {name!r}. See: conclave runs list --all")
            case several:
                raise UserError(f"{name!r} fits several runs: {', '.join(several[:5])}. Type more.")

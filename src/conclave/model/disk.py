"""Changing a user's file: one writer at a time, and all at once or not at all."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from conclave.model.errors import UserError


@contextmanager
def editing(path: Path) -> Iterator[None]:
    """Keep other writers waiting. The lock is on the folder, because saving replaces the file."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        folder = os.open(Path(os.path.realpath(path)).parent, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            yield
        finally:
            os.close(folder)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}.") from None


def replace(path: Path, content: bytes, mode: int = 0o600) -> None:
    """Write a file whole, or the one that it links to."""
    real = Path(os.path.realpath(path))
    real.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=real.parent, prefix=".conclave-") as private:
        draft = Path(private, real.name)
        draft.write_bytes(content)
        draft.chmod(mode)
        draft.replace(real)

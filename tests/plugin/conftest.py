import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.user import ROOT, Result

SOURCE = ["bin", "commands", "prompts", "src", "LICENSE", "README.md", "pyproject.toml"]


@pytest.fixture
def source(user):
    """A copy of the project, outside the checkout and with a space in its path."""
    folder = user.folder / "my tools/conclave"
    folder.mkdir(parents=True)
    caches = shutil.ignore_patterns("__pycache__")
    for name in SOURCE:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, folder / name, symlinks=True, ignore=caches)
        else:
            shutil.copy(ROOT / name, folder)
    return folder


@pytest.fixture
def python(user):
    (user.bin / "python3").symlink_to(Path(sys.executable).resolve())


@pytest.fixture
def wheels(user, python):
    """Let pip and uv install from a folder of wheels, and from nowhere else."""
    if not (folder := os.environ.get("CONCLAVE_TEST_WHEELS")):
        pytest.skip("CONCLAVE_TEST_WHEELS is not set; tests/run downloads the wheels and sets it")
    user.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": folder, "PIP_CONFIG_FILE": os.devnull}
    user.env |= {"UV_FIND_LINKS": folder}
    # uv has no variable for this.
    user.write({user.home / ".config/uv/uv.toml": "no-index = true\n"})


@pytest.fixture
def uv(user, wheels):
    """Put uv on the user's PATH."""
    if not (program := shutil.which("uv", path=Path(sys.executable).parent)):
        pytest.skip("uv is not in this environment; tests/run installs it")
    (user.bin / "uv").symlink_to(program)


@pytest.fixture
def call(user):
    """Run any program as the user."""

    def call(*argv, stdin="", cwd=user.repo, code=0):
        done = subprocess.run(
            argv, input=stdin, cwd=cwd, env=user.env, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == code, done.stdout + done.stderr
        return Result(done.returncode, done.stdout, done.stderr)

    return call

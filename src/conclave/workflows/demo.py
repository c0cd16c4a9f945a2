"""The real review, of a sample repository, by advisors that read their answers from files."""

import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from conclave.config.load import Config
from conclave.config.settings import Persistence, Settings
from conclave.context.targets import Target
from conclave.model.errors import UserError
from conclave.model.tool import Tool
from conclave.workflows.frame.meeting import Meeting, Wishes, convene
from conclave.workflows.frame.project import Project
from conclave.workflows.review import Review

SAMPLE = Path(__file__).with_name("sample")
SECONDS = {"ada": 0.6, "basil": 1.4, "cleo": 1.0}


@contextmanager
def scripted_meeting() -> Iterator[Meeting]:
    tools = {name: scripted(name, seconds) for name, seconds in SECONDS.items()}
    settings = Settings(tools=tools, persistence=Persistence(enabled=False))
    with tempfile.TemporaryDirectory(prefix="conclave-demo-") as folder:
        root = Path(folder).resolve()
        stage_sample(root)
        project = Project(root, root, Config(settings, origins={}, warnings=[], narrowed=None))
        meeting = convene(Review.of(Target(), project), Wishes(), project)
        meeting.run.scripted = True
        yield meeting


def scripted(name: str, seconds: float) -> Tool:
    script = f"sleep {seconds}; cat {shlex.quote(str(SAMPLE / f'{name}.txt'))}"
    return Tool(command=shlex.join(["sh", "-c", script]), model="scripted")


def stage_sample(root: Path) -> None:
    def git(*args: str) -> None:
        identity = ("-c", "user.name=Demo", "-c", "user.email=demo@example.com")
        env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        subprocess.run(["git", *identity, *args], cwd=root, env=env, check=True)

    if not shutil.which("git"):
        raise UserError("the demo needs git, which is not installed.")
    (root / "shop").mkdir()
    git("init", "--quiet", "--initial-branch=main")
    shutil.copyfile(SAMPLE / "before.txt", root / "shop/orders.py")
    git("add", ".")
    git("commit", "--quiet", "--message=Add orders")
    shutil.copyfile(SAMPLE / "after.txt", root / "shop/orders.py")
    git("add", ".")

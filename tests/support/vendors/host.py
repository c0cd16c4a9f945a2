"""The real Claude Code as the host of this plugin, with a scripted model."""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from support.model_server import Call, Request
from support.user import ROOT
from support.vendors.table import CLAUDE

# A command pre-approves conclave for its own turn only. This is the rule that the manual suggests.
ALLOW = ["--settings", json.dumps({"permissions": {"allow": ["Bash(conclave:*)"]}})]


def bash(command, **options):
    return Call("Bash", {"command": command, "timeout": 600_000, **options})


def blocks(request):
    return re.findall(r"```bash\n(.+?)\n```", request.prompt, re.DOTALL)


def obey(request):
    """Run the command's first bash block, so that the real Markdown is what is tested."""
    return bash(blocks(request)[0])


def wait(request):
    """Wait in the background for the run that the last call started."""
    run = re.search(r"runs wait (\S+)", request.results[-1])[1]
    return bash(f"conclave runs wait {run}", run_in_background=True, timeout=7_200_000)


def read_output(request):
    """Read what the latest background call printed."""
    return Call("Read", {"file_path": re.findall("<output-file>(.+?)<", request.prompt)[-1]})


@dataclass
class Turn:
    result: dict  # what `claude -p --output-format json` printed
    requests: list[Request]  # what the host's model was asked

    @property
    def denials(self):
        return self.result["permission_denials"]

    @property
    def outputs(self):
        """What the host's tool calls returned to its model."""
        return self.requests[-1].results


class Host:
    def __init__(self, real, user, server, wheels):
        self.user, self.server = user, server
        self.plugin = ["--plugin-dir", ROOT]
        CLAUDE.connect(real, user, server)
        # The plugin's launcher builds its environment as on a user's machine, but from `wheels`.
        (user.bin / "python3").symlink_to(os.path.realpath(sys.executable))
        (user.bin / "uv").symlink_to(Path(sys.executable).with_name("uv"))
        user.env |= {"UV_OFFLINE": "1", "UV_NO_INDEX": "1", "UV_FIND_LINKS": wheels}

    def type(self, line, *steps, options=()):
        """Type `line`. The model plays `steps`: by default it obeys the command, then stops."""
        # An advisor that is also claude shares the server, but is never offered a shell.
        script = self.server.script(*steps or (obey, "Done."), when=lambda r: "Bash" in r.tools)
        # In the default mode, auto, a classifier model would decide in place of `allowed-tools`.
        flags = [*self.plugin, "--permission-mode", "manual", "--output-format", "json"]
        done = self.claude("-p", line, *flags, *options)
        assert done.returncode == 0, done.stdout + done.stderr
        return Turn(json.loads(done.stdout), script.requests)

    def claude(self, *args):
        return subprocess.run(
            [self.user.bin / "claude", *args],
            cwd=self.user.repo,
            env=self.user.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
        )

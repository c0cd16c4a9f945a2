"""Getting the MCP SDK, for each way that conclave is installed."""

import shlex
import shutil

import pytest


def test_the_launcher_adds_the_sdk_for_the_server_alone(user, source, uv, call):
    plugin = user.home / ".claude/plugins/cache/market/conclave/0.1.0"
    shutil.copytree(source, plugin, symlinks=True)
    launcher = plugin / "bin/conclave"

    assert "conclave register" in call(launcher, "mcp", "--print-config", code=2).err
    call(launcher, "register")

    server = call(launcher, "mcp", "--print-config").json["mcpServers"]["conclave"]
    assert server["command"] == str(user.home / ".local/bin/conclave")
    assert call(server["command"], *server["args"]).out == ""
    venvs = sorted((user.home / ".cache/conclave/venvs").glob("[0-9]*"))
    assert [any(venv.glob("lib/*/site-packages/mcp")) for venv in venvs] == [False, True]


@pytest.mark.parametrize("installer", ["tool", "pip"])
def test_without_the_sdk_the_message_has_a_command_that_works(user, source, uv, call, installer):
    if installer == "tool":
        source = source.rename(user.folder / "origin")
        for command in (["init"], ["add", "."], ["commit", "-m", "Release"]):
            call("git", *command, cwd=source)
        call("uv", "tool", "install", f"git+{source.as_uri()}")
        program = user.home / ".local/bin/conclave"
    else:
        call("uv", "venv", venv := user.folder / "a venv")
        call("uv", "pip", "install", "--python", venv, source)
        program = venv / "bin/conclave"

    call(*shlex.split(call(program, "mcp", code=2).err.partition("Run: ")[2]))

    config = call(program, "mcp", "--print-config").json
    assert config["mcpServers"]["conclave"]["command"] == str(program)

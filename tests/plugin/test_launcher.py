"""bin/conclave. A build takes seconds, so each test asks several things of the one it makes."""

import os
import shutil
import signal
import subprocess

from support.user import eventually, findings

from conclave import __version__

VERSION = f"conclave {__version__}\n"
SETTING_UP = "conclave: setting up, once for this version...\n"
DIFF = "--- a/app.py\n+++ b/app.py\n@@ -1 +1 @@\n-limit = 1\n+limit = 2\n"


def venvs(user):
    return sorted((user.home / ".cache/conclave/venvs").glob("[0-9]*"))


def start(user, *argv):
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(
        argv, cwd=user.repo, env=user.env, text=True, start_new_session=True, **pipes
    )


def distract(user):
    """Fill the repository and the environment with what would derail a careless build."""
    stop = "raise SystemExit('imported from the repository')"
    user.write({f"{name}.py": stop for name in ("typer", "venv", "pip", "fcntl", "hatchling")})
    user.write({"uv.toml": "not toml", "pyproject.toml": "not toml", ".python-version": "2.7"})
    user.env |= {"PYTHONPATH": str(user.repo), "PYTHONDONTWRITEBYTECODE": "1"}


def is_compiled(venv):
    modules = ("conclave/cli/__pycache__/main.*.pyc", "typer/__pycache__/main.*.pyc")
    return all(any(venv.glob(f"lib/*/site-packages/{module}")) for module in modules)


def test_without_uv_the_first_call_builds_with_pip_and_reviews_its_stdin(
    user, source, wheels, call
):
    distract(user)
    user.advisor("one", findings("The limit is too high"))

    result = call(source / "bin/conclave", "review", "--stdin", "--format", "json", stdin=DIFF)

    assert result.err.startswith(SETTING_UP)
    assert result.json["issues"][0]["title"] == "The limit is too high"
    (asked,) = user.calls("one")
    assert "+limit = 2" in asked["prompt"]
    assert asked["env"]["PATH"] == user.env["PATH"]
    assert "VIRTUAL_ENV" not in asked["env"]
    assert is_compiled(*venvs(user))


def test_with_uv_two_first_calls_share_one_build_even_after_a_killed_one(user, source, uv, call):
    distract(user)
    launcher = source / "bin/conclave"
    killed = start(user, launcher, "--version")
    eventually(lambda: any((venv / "bin/python").exists() for venv in venvs(user)), 120)
    os.killpg(killed.pid, signal.SIGKILL)
    killed.communicate()

    both = [start(user, launcher, "--version") for _ in range(2)]

    assert sorted(each.communicate() for each in both) == [(VERSION, ""), (VERSION, SETTING_UP)]
    (venv,) = venvs(user)
    assert "uv = " in (venv / "pyvenv.cfg").read_text()
    assert is_compiled(venv)

    (user.bin / "relative").symlink_to(os.path.relpath(launcher, user.bin))
    (user.bin / "conclave").symlink_to("relative")
    assert call("conclave", "--version").err == ""
    assert call("sh", "conclave", "--version", cwd=launcher.parent).err == ""

    call(launcher, "register")
    assert call(user.home / ".local/bin/conclave", "--version").out == VERSION
    source.rename(source.with_name("moved"))
    assert "is gone" in call(user.home / ".local/bin/conclave", code=2).err


def test_changed_source_is_rebuilt_and_unused_environments_are_removed(user, source, uv, call):
    launcher = source / "bin/conclave"
    call(launcher, "--version")
    (recent,) = venvs(user)
    unused, unfinished = recent.with_name("1"), recent.with_name("2")
    user.write({unused / "last-used": "", unfinished / "pyvenv.cfg": ""})
    for venv in (recent, unused):
        os.utime(venv / "last-used", (0, 0))
    user.write({source / "src/conclave/__pycache__/stray.pyc": ""})
    assert call(launcher, "--version").err == ""

    user.write({source / "commands/added.md": "---\ndescription: New\n---\n"})
    result = call(launcher, "register")

    assert result.err == SETTING_UP
    assert (user.home / ".claude/commands/added.md").exists()
    assert [venv.exists() for venv in (recent, unused, unfinished)] == [True, False, False]


def test_the_terminal_command_follows_plugin_updates(user, source, uv, call):
    versions = user.home / ".claude/plugins/cache/it's a market/conclave"
    old, new = versions / "0.9.0", versions / "0.10.0"
    shutil.copytree(source, old, symlinks=True)
    call(old / "bin/conclave", "register")
    command = user.home / ".local/bin/conclave"
    assert call(command, "--version").out == VERSION

    user.install(new / "bin/conclave", '#!/bin/sh\necho "new: $1"\n')
    (old / ".orphaned_at").touch()
    assert call(command, "two words").out == "new: two words\n"
    shutil.rmtree(old)
    assert call(command, "review").out == "new: review\n"

    (new / ".orphaned_at").touch()
    assert call(command, "unregister").out == "new: unregister\n"
    shutil.rmtree(new)
    assert "the plugin is gone" in call(command, code=2).err


def test_a_missing_python_is_named(user, source, call):
    user.install("python3", "#!/bin/sh\necho AssertionError >&2; exit 1\n")

    result = call(source / "bin/conclave", code=2)

    assert result.err.startswith("conclave: Python 3.11 or newer is needed")
    assert result.err.count("\n") == 1


def test_an_unwritable_cache_names_the_sandbox_setting(user, source, python, call):
    user.write({user.home / "a file": ""})
    user.env["XDG_CACHE_HOME"] = str(user.home / "a file")

    result = call(source / "bin/conclave", code=2)

    assert "sandbox.excludedCommands" in result.err
    assert result.err.count("\n") == 1


def test_a_failed_build_shows_the_end_of_its_log_and_is_tried_again(user, source, python, call):
    user.install("uv", "#!/bin/sh\nyes chatter | head -n 500; echo no route >&2; exit 1\n")

    for _ in range(2):
        result = call(source / "bin/conclave", code=2)
        assert result.out == ""
        assert "no route\nconclave: setting up failed" in result.err
        assert result.err.count("\n") < 20

"""Getting a pull request through the user's `gh`, into a repository that ends with this process."""

import atexit
import json
import os
import re
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from conclave.advisors.workspace import GO, ON_CUE, Workspace, open_workspace
from conclave.context import git
from conclave.context.change import PullRequest
from conclave.context.mask import mask
from conclave.model.errors import UserError

GH_SECONDS, FETCH_SECONDS = 60, 300
NAME = re.compile(r"#?\d+|https?://[^/\s]+/[^/\s]+/[^/\s]+/pull/\d+([/?#]\S*)?")
SIGNED_OUT = re.compile(r"gh auth login|HTTP 401|GH_TOKEN")
UNATTENDED = {
    "GH_PROMPT_DISABLED": "1",
    "GH_NO_UPDATE_NOTIFIER": "1",
    "GH_FORCE_TTY": "",
    "CLICOLOR_FORCE": "0",
    "GIT_TERMINAL_PROMPT": "0",
}
FETCH = (
    *("-c", "credential.helper=", "-c", "credential.helper=!gh auth git-credential"),
    *("-c", f"core.hooksPath={os.devnull}", "-c", "gc.auto=0", "-c", "maintenance.auto=false"),
    # Without --keep, git would renew the date of each borrowed object that it receives again.
    *("fetch", "--quiet", "--keep", "--depth=1", "--no-tags", "--no-recurse-submodules"),
)


def look_up(name: str, cwd: Path) -> PullRequest:
    """Its title, description, comments and branch name are its author's words, and are not kept."""
    if not NAME.fullmatch(name):
        raise UserError(f"--pr takes a pull request's number or URL, not {name!r}.")
    with open_workspace() as workspace:

        def gh(*args: str) -> Any:
            return json.loads(run(workspace, ["gh", *args], cwd, os.environ, GH_SECONDS))

        try:
            url = gh("pr", "view", name.removeprefix("#"), "--json", "url")["url"]
            _, _, host, owner, repository, _, number = url.split("/")
            api, at = ("api", "--hostname", host), f"repos/{owner}/{repository}"
            pull = gh(*api, f"{at}/pulls/{number}")
            base, head = pull["base"], pull["head"]["sha"]
            compared = gh(*api, f"{at}/compare/{base['sha']}...{head}?per_page=1")
            return PullRequest(
                number=number,
                project=f"{owner}/{repository}",
                remote=base["repo"]["clone_url"],
                base_branch=base["ref"],
                base=base["sha"],
                merge_base=compared["merge_base_commit"]["sha"],
                head=head,
            )
        except UserError as error:
            raise UserError(f"cannot get pull request {name}. {explained(str(error))}") from None
        except (ValueError, LookupError, TypeError) as error:
            raise UserError(
                f"gh's answer does not describe a pull request. Try: gh pr view {name}"
            ) from error


def explained(failure: str) -> str:
    if not shutil.which("gh"):
        return "gh is not on PATH. Install it from https://cli.github.com, then run: gh auth login"
    if "none of the git remotes" in failure:  # this too mentions signing in
        return "No remote here is on a host that gh is signed in to. Give its URL."
    if SIGNED_OUT.search(failure):
        return "gh is not signed in. Run: gh auth login (in CI, set GH_TOKEN)"
    return f"{failure}\nCheck it with gh pr list, or give its URL."


def fetch(pull: PullRequest, cwd: Path) -> Path:
    """The root of a repository that has the pull request's commits, and no files or history."""
    atexit.register((until_exit := ExitStack()).close)
    workspace = until_exit.enter_context(open_workspace())
    root = workspace.folder / git.SCRATCH
    root.mkdir()
    git.git(root, "init", "--quiet", "--template=", "--object-format=sha1")
    if objects := lendable_objects(cwd):
        (root / ".git/objects/info/alternates").write_bytes(objects)
    commits = {pull.base, pull.merge_base, pull.head}
    argv = ["git", *FETCH, "--", pull.remote, *sorted(commits)]
    try:
        run(workspace, argv, root, git.environment(root), FETCH_SECONDS)
    except UserError as error:
        raise UserError(
            f"cannot fetch {pull.name}. {error}\nTo review its diff alone, run: "
            f"gh pr diff {pull.number} --repo {pull.remote} | conclave review --stdin"
        ) from None
    return root


def lendable_objects(cwd: Path) -> bytes:
    """The user's own, which need no download. An incomplete clone would claim what it lacks."""
    own = git.find_repository(cwd)
    if not own or own.shallow or len(own.head or "") != 40:
        return b""
    if own.ask("config", "--get-regexp", r"^(remote\..*\.promisor|extensions\.partialclone)$"):
        return b""
    return own.run("rev-parse", "--path-format=absolute", "--git-path", "objects")


def run(
    workspace: Workspace, argv: Sequence[str], cwd: Path, env: Mapping[str, str], seconds: float
) -> bytes:
    """A program's output. It has no terminal to ask for a password on, and leaves no child."""
    with TemporaryFile() as output, TemporaryFile() as errors:
        process = subprocess.Popen(
            [*ON_CUE, *argv],
            cwd=cwd,
            env={**env, **UNATTENDED},
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=errors,
            start_new_session=True,
        )
        with process, workspace.watching(process.pid):
            try:
                process.communicate(GO, seconds)
            except subprocess.TimeoutExpired:
                raise UserError(f"{argv[0]} did not finish in {seconds:g} s.") from None
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise UserError(f"{argv[0]} said: {mask(git.decode(errors.read())).strip()[-1000:]}")
        return output.read()

"""Runs in the background. There is no daemon: each has a worker, and a lock says that it lives.

Run as a module, this is the worker.
"""

import subprocess
import sys
import time
from pathlib import Path

import anyio

from conclave.model.errors import UserError, first_of
from conclave.model.record import Run
from conclave.model.terms import Kind, State
from conclave.panel.minutes import Minutes
from conclave.runs.store import CANCEL, POLL_SECONDS, RunFolder
from conclave.workflows.frame.meeting import Meeting
from conclave.workflows.frame.project import Project
from conclave.workflows.frame.signals import until_signalled
from conclave.workflows.resume import reopen

SECONDS_TO_CANCEL = 15


def detach(meeting: Meeting) -> None:
    """Save the meeting's input, and hand it to a worker that outlives this process."""
    minutes = meeting.minutes
    minutes.enter(State.INIT)
    if not minutes.folder or minutes.folder.lock is None or minutes.problem:
        cause = minutes.problem or "Run: conclave config set persistence.enabled true"
        raise UserError(f"a background run must be saved. {cause}")
    folder, lock = minutes.folder, minutes.folder.lock
    worker = [sys.executable, "-I", "-m", __name__, str(folder.path), str(lock)]
    # The shell leaves at once, so a host that ends our whole process tree does not find the
    # worker. The worker inherits the lock, so the run never looks dead in between.
    subprocess.run(
        ["/bin/sh", "-c", '"$@" &', "sh", *worker],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=meeting.project.cwd,
        pass_fds=[lock],
        start_new_session=True,
        check=True,
    )
    folder.release()
    # A review needs the work tree's files as they are now, and the user is about to go on editing.
    if meeting.run.kind is Kind.REVIEW and meeting.workflow.snapshot.on_disk:
        while folder.load().state in (State.INIT, State.GATHERING):
            time.sleep(POLL_SECONDS)


def wait(folder: RunFolder, timeout: float | None = None) -> Run:
    """The run when it has ended, or as it stands after `timeout` seconds."""
    began = time.monotonic()
    while folder.alive and (timeout is None or time.monotonic() - began < timeout):
        time.sleep(POLL_SECONDS)
    return folder.load()


def cancel(folder: RunFolder) -> Run:
    """Whichever process conducts the run watches for the file. No process id is trusted."""
    if folder.alive:
        folder.write(CANCEL, b"")
    return wait(folder, SECONDS_TO_CANCEL)


def work(folder: RunFolder) -> None:
    try:
        meeting = reopen(folder, Project.at(Path.cwd()))
        anyio.run(until_signalled, lambda: meeting.conduct(lambda activity: None))
    except* UserError as errors:  # there is no terminal, so the record has to say it
        minutes = Minutes(folder.load(), folder, required=False, input=b"")
        minutes.warn(str(first_of(errors)))
        minutes.close(State.FAILED)


if __name__ == "__main__":
    work(RunFolder(Path(sys.argv[1]), lock=int(sys.argv[2])))

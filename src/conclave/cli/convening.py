"""Running a workflow from the command line: progress, signals, the report and the exit code."""

import signal
from importlib import import_module
from typing import NoReturn

import anyio
import typer

from conclave.cli.options import PanelOptions, names_in
from conclave.context.mask import mask
from conclave.model.terms import Format
from conclave.report.progress import Progress
from conclave.workflows.meeting import Meeting, Wishes, convene
from conclave.workflows.project import Project
from conclave.workflows.workflow import Workflow

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# Needed only once the answers are in, so they load while the advisors work.
NEEDED_LATER = ("conclave.cli.output", "conclave.workflows.debate", "conclave.workflows.verify")
HEAD_START = 0.05


def run_workflow(workflow: Workflow, project: Project, options: PanelOptions) -> NoReturn:
    wishes = Wishes(
        panel=names_in(options.panel) or None,
        timeout=options.timeout,
        roles=names_in(options.roles),
        team=options.team,
        no_cache=options.no_cache,
        max_calls=options.max_calls,
        grace=options.grace,
    )
    meeting = convene(workflow, wishes, project)
    if options.dry_run:
        preview(meeting, options.form)
    meeting.check_cost()
    attend(meeting, options.form, options.quiet)


def preview(meeting: Meeting, form: Format) -> NoReturn:
    from conclave.cli.output import print_document, print_json
    from conclave.report import listings

    if form is Format.JSON:
        print_json(meeting.preview())
    else:
        print_document(listings.preview(meeting.preview()), form)
    raise typer.Exit


def attend(meeting: Meeting, form: Format, quiet: bool) -> NoReturn:
    progress = Progress(quiet, mask)
    stopped_by = anyio.run(conduct, meeting, progress)
    from conclave.cli.output import exit_code, print_run

    code = 128 + stopped_by if stopped_by else exit_code(meeting.run)
    # Answers that could not be saved are printed whole: there is nowhere else to find them.
    form = Format.FULL if meeting.minutes.lost and form is Format.SUMMARY else form
    print_run(meeting.run, form, code, progress.printed)
    raise typer.Exit(code)


async def conduct(meeting: Meeting, progress: Progress) -> int | None:
    """The signal that stopped the meeting, if one did."""
    stopped_by: int | None = None

    async def listen() -> None:
        nonlocal stopped_by
        stopped_by = await anext(signals)
        tasks.cancel_scope.cancel()

    async def meanwhile() -> None:
        await anyio.sleep(HEAD_START)
        with progress.shown():
            for module in NEEDED_LATER:
                import_module(module)
            await anyio.sleep_forever()

    heeded = [number for number in SIGNALS if number != signal.SIGHUP or not under_nohup()]
    with anyio.open_signal_receiver(*heeded) as signals:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(listen)
            tasks.start_soon(meanwhile)
            await meeting.conduct(progress.watch)
            tasks.cancel_scope.cancel()
    return stopped_by


def under_nohup() -> bool:
    return signal.getsignal(signal.SIGHUP) is signal.SIG_IGN

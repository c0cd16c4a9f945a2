"""`conclave runs`: the history."""

import sys
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from conclave.cli.options import FormatOption, ModeOption, Quiet
from conclave.model.terms import Format

app = typer.Typer(
    name="runs",
    help="See saved runs.",
    epilog="Example: conclave runs show last",
    no_args_is_help=True,
    rich_markup_mode=None,
)

RunName = Annotated[str, typer.Argument(metavar="RUN", help="An id, a unique prefix, or `last`.")]


@app.command("list")
def list_runs(
    everywhere: Annotated[bool, typer.Option("--all", help="Those of every repository.")] = False,
    limit: Annotated[int, typer.Option(min=1, help="The most to show.")] = 50,
    form: FormatOption = Format.SUMMARY,
) -> None:
    """List this repository's runs, newest first.

    Example: conclave runs list --all --format json
    """
    from conclave.cli.output import print_document, print_json
    from conclave.report import listings
    from conclave.workflows.project import Project

    project = Project.at(Path.cwd())
    store, here = project.store, None if everywhere else project.repository
    runs = list(islice((r for r in store.runs() if here in (None, r.context.repository)), limit))
    for warning in store.warnings:
        print(f"conclave: warning: {warning}", file=sys.stderr)
    if form is Format.JSON:
        brief = {"id", "kind", "timestamp", "state", "outcome", "context", "parent"}
        print_json([run.model_dump(include=brief) for run in runs])
    else:
        print_document(listings.history(runs))


@app.command()
def show(
    name: RunName = "last", form: FormatOption = Format.SUMMARY, mode: ModeOption = None
) -> None:
    """Show a run, or as much of it as there is so far.

    Example: conclave runs show last --format full
    """
    from conclave.cli.output import print_run
    from conclave.workflows.project import Project

    project = Project.at(Path.cwd())
    run = project.find_run(name)
    if mode:
        from conclave.consensus.tally import retally

        retally(run, mode, project.settings.threshold)
    print_run(run, form)


@app.command()
def resume(
    name: RunName = "last",
    choose: Annotated[
        str | None, typer.Option(metavar="LETTER", help="Settle a decision that was escalated.")
    ] = None,
    form: FormatOption = Format.SUMMARY,
    quiet: Quiet = False,
) -> None:
    """Finish a run from its saved input, calling only the advisors that are missing.

    Example: conclave runs resume last --choose B
    """
    from conclave.cli.convening import attend
    from conclave.workflows.project import Project
    from conclave.workflows.resume import reconvene

    attend(reconvene(name, Project.at(Path.cwd()), choose), form, quiet)

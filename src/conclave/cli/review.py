"""`conclave review`, and the two commands that show its parts: `demo` and `merge`."""

from pathlib import Path
from typing import Annotated

import typer

from conclave.cli.inputs import as_text, piped
from conclave.cli.options import (
    Background,
    FormatOption,
    ModeOption,
    Moderator,
    PanelOptions,
    Rounds,
    with_panel_options,
)
from conclave.model.errors import UserError
from conclave.model.terms import Format

DEBATE_ROUNDS = 6


@with_panel_options
def review(
    options: PanelOptions,
    paths: Annotated[
        list[str] | None,
        typer.Argument(help="Narrow the diff. A named file with no changes is reviewed whole."),
    ] = None,
    staged: Annotated[bool, typer.Option("--staged", help="Staged changes only.")] = False,
    working: Annotated[
        bool, typer.Option("--working", help="All that is not committed, untracked files too.")
    ] = False,
    base: Annotated[
        str | None, typer.Option(metavar="REF", help="The commits since the merge base with REF.")
    ] = None,
    commit: Annotated[str | None, typer.Option(metavar="REV", help="One commit.")] = None,
    stdin: Annotated[bool, typer.Option("--stdin", help="A diff or plain code, piped in.")] = False,
    goal: Annotated[str, typer.Option(help="What the change is meant to do.")] = "",
    context: Background = "",
    mode: ModeOption = None,
    rounds: Rounds = None,
    debate: Annotated[
        bool, typer.Option("--debate", help="Argue disputed issues, for up to 5 more rounds.")
    ] = False,
    moderator: Moderator = None,
    verify: Annotated[
        bool, typer.Option("--verify", help="Have another advisor try to refute each issue.")
    ] = False,
) -> None:
    """Have the panel review staged changes, or else unstaged ones.

    Example: conclave review --base main --goal 'Retry failed uploads'
    """
    from conclave.cli.convening import run_workflow
    from conclave.context.targets import Target, TargetKind
    from conclave.workflows.project import Project
    from conclave.workflows.review import Review

    given = {"staged": staged, "working": working, "base": base, "commit": commit, "stdin": stdin}
    chosen = [name for name, value in given.items() if value not in (None, False)]
    if len(chosen) > 1:
        raise UserError(f"--{chosen[0]} and --{chosen[1]} are different targets. Give one.")
    project = Project.at(Path.cwd())
    kind = TargetKind(chosen[0] if chosen else "auto")
    target = Target(kind, base or commit, paths or (), piped() if stdin else b"")
    workflow = Review.of(
        target,
        project,
        goal=as_text(goal),
        background=as_text(context),
        mode=mode,
        rounds=rounds or (DEBATE_ROUNDS if debate else None),
        moderator=moderator,
        verify=verify,
    )
    run_workflow(workflow, project, options)


def demo(form: FormatOption = Format.SUMMARY) -> None:
    """Review a sample change with scripted advisors. Needs no account, and sends nothing.

    Example: conclave demo --format full
    """
    from conclave.cli.convening import attend
    from conclave.workflows.demo import scripted_meeting

    with scripted_meeting() as meeting:
        attend(meeting, form, quiet=False)


def merge() -> None:
    """Merge findings from any source into ranked issues: JSON in, JSON out. No model is called.

    Example: conclave merge < reviews.json
    """
    from conclave.workflows.merging import merge_reviews

    print(merge_reviews(piped()))

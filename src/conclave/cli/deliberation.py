"""The commands in which answers meet: council, fuse and decide."""

from pathlib import Path
from typing import Annotated

import typer

from conclave.cli.inputs import QuestionArgument, Typed, as_text, question_from, read_text
from conclave.cli.options import Background, Moderator, PanelOptions, Rounds, with_panel_options
from conclave.model.errors import UserError


@with_panel_options
def council(
    options: PanelOptions,
    question: QuestionArgument = None,
    critique: Annotated[
        bool, typer.Option("--critique", help="In round 2, look for faults instead of revising.")
    ] = False,
    blind: Annotated[bool, typer.Option("--no-deliberate", help="Stop after round 1.")] = False,
    opinion: Annotated[str, typer.Option(help="Your own view, shown in round 2 only.")] = "",
    moderator: Moderator = None,
    typed: Typed = False,
) -> None:
    """Have the panel answer blind, then revise after seeing each other's answers.

    Example: conclave council 'Queue or cron for the nightly export?' --moderator claude
    """
    from conclave.cli.convening import run_workflow
    from conclave.workflows.council import Council
    from conclave.workflows.frame.project import Project
    from conclave.workflows.frame.question import about

    if blind and critique:
        raise UserError("--critique happens in round 2, and --no-deliberate leaves that out.")
    project = Project.at(Path.cwd())
    workflow = Council(
        **about(question_from(question, typed), project),
        second_step=None if blind else "critique" if critique else "revise",
        opinion=as_text(opinion),
        moderator=moderator,
    )
    run_workflow(workflow, project, options)


@with_panel_options
def fuse(
    options: PanelOptions,
    draft: Annotated[
        Path, typer.Option(metavar="FILE", help="Your own full answer, or - to read stdin.")
    ],
    task: QuestionArgument = None,
    typed: Typed = False,
) -> None:
    """Save your own draft, then get the panel's blind answers beside it, as equals.

    Example: conclave fuse 'Make the importer resumable' --draft plan.md
    """
    from conclave.cli.convening import run_workflow
    from conclave.workflows.frame.project import Project
    from conclave.workflows.fuse import Fuse

    if task == str(draft) == "-":
        raise UserError("the task and the draft cannot both come from stdin.")
    project = Project.at(Path.cwd())
    workflow = Fuse.of(question_from(task, typed), read_text(draft), draft, project)
    run_workflow(workflow, project, options)


@with_panel_options
def decide(
    options: PanelOptions,
    problem: QuestionArgument = None,
    context: Background = "",
    rounds: Rounds = 5,
    lead: Annotated[
        str | None, typer.Option(metavar="ADVISOR", help="Who proposes, and writes the plan.")
    ] = None,
    implement: Annotated[
        bool, typer.Option("--implement", help="Have the plan carried out in a new git worktree.")
    ] = False,
    check: Annotated[
        str | None, typer.Option(metavar="CMD", help="A shell command that the work must pass.")
    ] = None,
    typed: Typed = False,
) -> None:
    """Have a lead propose three approaches, the panel vote until it agrees, and the lead plan.

    Example: conclave decide 'The test suite takes 40 minutes' --rounds 3
    """
    from conclave.cli.convening import run_workflow
    from conclave.workflows.decide import Decide
    from conclave.workflows.frame.project import Project
    from conclave.workflows.frame.question import about
    from conclave.workflows.steps.implement import Handover

    if check is not None and not implement:
        raise UserError("--check tests the implementer's work. Add --implement.")
    project = Project.at(Path.cwd())
    fields = about(question_from(problem, typed), project)
    fields["handover"] = Handover(check=check and as_text(check)) if implement else None
    workflow = Decide(**fields, background=as_text(context), rounds=rounds or 1, lead=lead)
    run_workflow(workflow, project, options)

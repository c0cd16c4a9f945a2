"""Taking up a saved run again. Its workflow is replayed, reusing the answers on record."""

import json
import time
from pathlib import Path

from conclave.context.copy import check_unchanged
from conclave.context.versions import repinned
from conclave.model.errors import UserError
from conclave.model.record import Run
from conclave.model.terms import Kind, Outcome
from conclave.panel.minutes import Minutes
from conclave.panel.seating import Panel
from conclave.panel.session import CUT_OFF
from conclave.runs.store import INPUT, RunFolder
from conclave.workflows.ask import Ask
from conclave.workflows.consult import Consult
from conclave.workflows.council import Council
from conclave.workflows.decide import Decide
from conclave.workflows.frame.meeting import Meeting, Wishes, saved_input, seated
from conclave.workflows.frame.project import Project
from conclave.workflows.frame.workflow import Workflow
from conclave.workflows.fuse import Fuse
from conclave.workflows.review import Review

WORKFLOWS: dict[Kind, type[Workflow]] = {
    each.kind: each for each in (Review, Consult, Ask, Council, Fuse, Decide)
}


def reconvene(name: str, here: Project, choice: str | None = None) -> Meeting:
    folder = here.find_folder(name)
    folder.reclaim()
    try:
        return reopen(folder, here, choice)
    except UserError:
        folder.release()  # a command would exit, but a server would keep the lock
        raise


def reopen(folder: RunFolder, here: Project, choice: str | None = None) -> Meeting:
    """For a process that holds the run's lock."""
    run = folder.load()
    wishes, workflow = read_input(folder)
    # Its own project's settings apply, wherever it is resumed from.
    root = Path(run.context.repository or here.cwd)
    project = here if root == here.root or not root.is_dir() else Project.at(root)
    workflow, project = workflow.reopened(project)
    if run.kind is not Kind.REVIEW:  # a question is about the code as it is, not about one version
        workflow = workflow.model_copy(update={"snapshot": repinned(workflow.snapshot)})
    else:  # refuse now, while the record still has its outcome
        check_unchanged(workflow.snapshot)
    if choice:
        workflow = workflow.model_copy(update={"choice": letter(choice, run)})
    if not (run.implementation and run.implementation.settled):
        workflow.afterwards(project)  # for its refusal, if it has one
    if run.answers:  # the panel stays the same, whatever has been installed or configured since
        roles = [f"{seat.name}={seat.role}" for seat in run.panel if seat.role]
        names = [seat.name for seat in run.panel]
        wishes = wishes.model_copy(update={"panel": names, "roles": roles, "team": None})
    panel = seated(workflow, wishes, project, chair=run.chair if run.answers else None)
    if not run.answers:
        run.panel = [advisor.seat for advisor in panel.advisors]
    check_parts(run, panel)
    run.outcome = None
    run.warnings = [each for each in run.warnings if not each.startswith(CUT_OFF)]
    required, began = project.settings.persistence.required, time.monotonic() - run.seconds
    minutes = Minutes(run, folder, required, saved_input(wishes, workflow), began)
    return Meeting(workflow, wishes, project, panel, minutes)


def check_parts(run: Run, panel: Panel) -> None:
    """Parts cut anew would not join up with the saved ones, so some lines would go unread."""
    limits = {seat.name: seat.max_prompt_bytes for seat in run.panel}
    divided = {each.advisor for each in run.answers_to(1, "review") if each.ok or each.part > 1}
    for advisor in panel.advisors:
        if advisor.name in divided and limits[advisor.name] not in (None, advisor.max_prompt_bytes):
            raise UserError(
                f"{advisor.name}'s max_prompt_bytes was {limits[advisor.name]} when this run "
                "began. Set it back, or start a new review."
            )


def read_input(folder: RunFolder) -> tuple[Wishes, Workflow]:
    kind = folder.load().kind
    try:
        saved = json.loads((folder.path / INPUT).read_bytes())
        return Wishes(**saved["wishes"]), WORKFLOWS[kind](**saved["workflow"])
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise UserError(f"{folder.path / INPUT} is missing or damaged. Start a new run.") from error


def letter(choice: str, run: Run) -> str:
    if not run.decision or run.outcome is not Outcome.ESCALATED:
        raise UserError(f"--choose settles an escalated decision, and run {run.id} is not one.")
    letters = [proposal.letter for proposal in run.decision.proposals]
    if choice.strip().upper() not in letters:
        raise UserError(f"there is no proposal {choice!r}. Choose one of: {', '.join(letters)}.")
    return choice.strip().upper()

"""What the commands that put a question to advisors have in common."""

from collections.abc import Collection, Sequence
from typing import Any

from conclave.context.mask import mask
from conclave.context.versions import survey
from conclave.model.errors import UserError
from conclave.model.record import Answer, Run
from conclave.model.terms import Outcome
from conclave.workflows.frame.project import Project
from conclave.workflows.frame.workflow import Workflow

MOST_BYTES = 4 * 2**20


class Question(Workflow):
    question: str

    def open(self, run: Run) -> None:
        run.question = self.question


def about(question: str, project: Project, near: Collection[str] = ()) -> dict[str, Any]:
    """The fields of a `Question`. Its advisors can read the work tree."""
    if not question.strip():
        raise UserError("the question is empty. Give it as an argument, or on stdin with `-`.")
    if len(question.encode()) > MOST_BYTES:
        raise UserError("the question is over 4 MB, which is more than any advisor can take.")
    context, snapshot, warnings = survey(project.cwd, near)
    if not project.root:
        warnings.append("This is not a git repository, so advisors get no files to read.")
    masked = mask(question)
    return {
        "question": masked,
        "context": context.model_copy(update={"target": " ".join(masked.split())[:80]}),
        "snapshot": snapshot,
        "warnings": warnings,
    }


def answered(answers: Sequence[Answer], run: Run) -> Outcome:
    return Outcome.ANSWERED if len(answers) >= run.quorum else Outcome.FAILED

"""What every command that convenes a panel provides."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated, ClassVar, Self

from pydantic import AfterValidator

from conclave.advisors.advisor import Advisor
from conclave.context.change import Snapshot
from conclave.context.mask import mask
from conclave.model.record import Context, Omitted, Run, Secret
from conclave.model.terms import Kind, Outcome
from conclave.model.value import Value
from conclave.panel.rounds import Round
from conclave.panel.seating import Office, Panel
from conclave.panel.session import Session
from conclave.workflows.frame.project import Project

Masked = Annotated[str, AfterValidator(mask)]


class Workflow(Value):
    """Its fields are its whole input, already masked. They are saved with the run."""

    kind: ClassVar[Kind]
    cacheable: ClassVar[bool] = False  # someone who asks a question again wants a new answer

    context: Context
    snapshot: Snapshot
    omitted: list[Omitted] = []
    secrets: list[Secret] = []
    warnings: list[str] = []

    @property
    def needs_panel(self) -> bool:
        return True

    @property
    def office(self) -> Office | None:
        """Who is needed beside the panel."""
        return None

    @property
    def branches(self) -> dict[str, str]:
        """For a user's template."""
        context = self.context
        return {"branch": context.branch or "HEAD", "target_branch": context.target_branch or ""}

    def open(self, run: Run) -> None:
        """Write into a new record what is known before anyone is asked."""

    def reopened(self, project: Project) -> tuple[Self, Project]:
        """Get back what its saved input only names."""
        return self, project

    @abstractmethod
    def opening(self) -> Round:
        """The first round, which `--dry-run` shows."""

    def openers(self, panel: Panel) -> Sequence[Advisor]:
        return panel.advisors

    def afterwards(self, project: Project) -> dict[str, str]:
        """The commands that follow the rounds. Refuses if they could not be run."""
        return {}

    def most_calls(self, panel: Panel) -> int:
        return sum(len(self.opening().calls(advisor)) for advisor in panel.advisors)

    @abstractmethod
    async def conduct(self, session: Session) -> Outcome:
        """Hold the rounds, and write what came of them into `session.run`."""

"""Fuse: the host's draft is saved first and shown to nobody. All answers return as equals."""

from pathlib import Path

from conclave.consensus.forms import PROSE
from conclave.consensus.reading import spoken
from conclave.context.mask import mask
from conclave.context.template import prompt
from conclave.model.errors import UserError
from conclave.model.record import Position, Run
from conclave.model.terms import HOST, Kind, Outcome
from conclave.panel.rounds import Round
from conclave.panel.session import Session
from conclave.workflows.frame.project import Project
from conclave.workflows.frame.question import Question, about, answered


class Fuse(Question):
    kind = Kind.FUSE

    draft: str

    @classmethod
    def of(cls, task: str, draft: str, kept_in: Path, project: Project) -> "Fuse":
        if not draft.strip():
            raise UserError("the draft is empty. Write your own full answer first.")
        fields = about(task, project)
        if project.root and kept_in.resolve().is_relative_to(project.root):
            path = str(kept_in.resolve().relative_to(project.root))
            fields["snapshot"].on_disk.pop(path, None)
            fields["snapshot"].blobs.pop(path, None)
        return cls(**fields, draft=mask(draft))

    def open(self, run: Run) -> None:
        super().open(run)
        run.draft = self.draft

    async def conduct(self, session: Session) -> Outcome:
        answers = await session.hold(self.opening())
        texts = {HOST: self.draft} | {answer.advisor: spoken(answer.text) for answer in answers}
        order = session.veil.shuffled(sorted(texts))
        session.run.positions = [Position(advisor=name, text=texts[name]) for name in order]
        return answered(answers, session.run)

    def opening(self) -> Round:
        return Round.of("fuse", PROSE, prompt("fuse", question=self.question))

"""Consult: every advisor gets the question and the conversation, and their points are merged."""

from conclave.advisors.advisor import Advisor
from conclave.config.load import read_template
from conclave.consensus.opinions import OPINION, points, position
from conclave.context.conversation import BUDGET, Conversation
from conclave.context.mask import mask
from conclave.context.template import HISTORY_FILE, built_in, fill, join, mentions, section
from conclave.model.terms import Kind, Outcome
from conclave.panel.rounds import Call, Round
from conclave.panel.session import Session
from conclave.workflows.frame.project import Project
from conclave.workflows.frame.question import Question, about, answered

FRAME_BYTES = 200  # of the words around the conversation
USUAL_QUESTION = "What is going wrong in this conversation, and what should be done next?"


class Consult(Question):
    kind = Kind.CONSULT

    template: str
    conversation: Conversation | None = None

    @classmethod
    def of(cls, question: str, conversation: Conversation | None, project: Project) -> "Consult":
        text = conversation.within(BUDGET)[0] if conversation else ""
        question = question if question.strip() or not text else USUAL_QUESTION
        fields = about(question, project, conversation.files if conversation else ())
        fields["snapshot"].piped[HISTORY_FILE] = text or "There is no conversation."
        if not text:
            fields["warnings"].append("No conversation was sent: advisors got the question alone.")
        own_template = project.settings.prompts.consult
        template = mask(read_template(own_template)) if own_template else built_in("consult")
        if not mentions(template, "question"):
            template += "\n\n{{question}}"
        return cls(**fields, template=template, conversation=conversation)

    async def conduct(self, session: Session) -> Outcome:
        answers = await session.hold(self.opening())
        from conclave.consensus.merge import merge  # loaded while the advisors work

        run = session.run
        run.positions = [position(answer) for answer in answers]
        run.issues = merge([p for answer in answers for p in points(answer)], session.families)
        return answered(answers, run)

    def opening(self) -> Round:
        return Round("consult", OPINION, self.calls)

    def calls(self, advisor: Advisor, room: int) -> list[Call]:
        task = fill(self.template, question=self.question, **self.branches)
        if not self.conversation:
            return [Call(task)]
        text, dropped = self.conversation.within(min(BUDGET, room - task.size - FRAME_BYTES))
        note = f"{advisor.name}: {dropped:,} turns of the conversation were cut or left out to fit."
        return [
            Call(join(section("sections/conversation", text), task), notes=[note] * (dropped > 0))
        ]

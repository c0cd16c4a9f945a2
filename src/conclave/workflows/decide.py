"""Decide: a lead proposes, the panel votes until it agrees, and the lead writes the plan."""

from collections.abc import Sequence
from typing import Any

from conclave.advisors.advisor import Advisor, Request
from conclave.consensus import ballots
from conclave.consensus.anonymity import Veil, clipped
from conclave.consensus.forms import PROSE, Form
from conclave.context.mask import mask
from conclave.context.template import Prompt, join, prompt, section
from conclave.model.decision import Ballot, Decision, Objection, Proposal, Vote
from conclave.model.terms import Kind, Outcome, Status
from conclave.panel.rounds import Call, Round
from conclave.panel.seating import Office, Panel
from conclave.panel.session import Session
from conclave.workflows.frame.project import Project
from conclave.workflows.frame.question import Question
from conclave.workflows.frame.workflow import Masked
from conclave.workflows.steps.implement import Handover

FRAME_BYTES = 300


class Decide(Question):
    kind = Kind.DECIDE

    background: Masked = ""
    rounds: int = 5
    lead: str | None = None
    choice: str | None = None  # the user's, after the panel could not agree
    handover: Handover | None = None

    async def conduct(self, session: Session) -> Outcome:
        decision = session.run.decision if self.choice else await self.propose(session)
        if not decision:
            return Outcome.FAILED
        decision.chosen = self.choice or await self.deliberate(session, decision)
        decision.chosen_by_user = bool(self.choice)
        if not decision.chosen:
            return Outcome.ESCALATED if decision.ballots else Outcome.FAILED
        task = prompt("plan", question=self.question, chosen=decision.chosen)
        plan = self.round("plan", PROSE, task, decision, session.veil, len(decision.ballots))
        decision.plan = await session.chaired(plan, streamed=True)
        if self.handover:
            task = join(
                prompt("implement", question=self.question, plan=decision.plan),
                section("sections/context", self.background),
                section("sections/check", self.handover.check),
            )
            await self.handover.carry_out(session, task if decision.plan else None)
        return Outcome.DECIDED

    async def propose(self, session: Session) -> Decision | None:
        proposed = await session.chaired(self.opening())
        if not proposed and not self.lead and session.replace_chair():
            proposed = await session.chaired(self.opening())
        if proposed and session.run.chair:
            diagnosis, items = proposed
            proposals = ballots.lettered([], items, session.run.chair.name)
            session.run.decision = Decision(diagnosis=diagnosis, proposals=proposals)
        return session.run.decision

    async def deliberate(self, session: Session, decision: Decision) -> str | None:
        """The letter that the panel agrees on, if it ever does."""
        voters = None
        for number in range(1, self.rounds + 1):
            ballot = await self.vote(session, decision, number, voters)
            if len(ballot.votes) < session.run.quorum:
                return None
            decision.ballots.append(ballot)
            if len(ballot.tally) == 1:  # one vote alone is not unanimity, and nobody disputes it
                return ballot.leader if len(ballot.votes) > 1 else None
            answers = session.run.answers_to(number, "vote")
            voters = session.givers([a for a in answers if a.ok or a.status is Status.UNPARSED])
            if number < self.rounds:
                await self.object(session, decision, voters)
        return None

    async def vote(
        self, session: Session, decision: Decision, number: int, voters: Sequence[Advisor] | None
    ) -> Ballot:
        form = ballots.ballot([proposal.letter for proposal in decision.proposals])
        task = prompt("vote", question=self.question)
        round = self.round("vote", form, task, decision, session.veil, number)
        votes = [
            Vote(advisor=a.advisor, **form.read(a.text)) for a in await session.hold(round, voters)
        ]
        asked = {answer.advisor for answer in session.run.answers_to(number, "vote")}
        return Ballot(
            round=number, votes=votes, abstained=sorted(asked - {v.advisor for v in votes})
        )

    async def object(self, session: Session, decision: Decision, voters: Sequence[Advisor]) -> None:
        """Each dissenter states its concern, and its alternative joins the proposals."""
        ballot = decision.ballots[-1]
        own = {vote.advisor: vote.vote for vote in ballot.votes if vote.vote != ballot.leader}

        def calls(advisor: Advisor, room: int) -> list[Call]:
            letters = {"leader": ballot.leader, "own": own[advisor.name]}
            task = prompt("dissent", question=self.question, **letters)
            return [self.call(task, decision, session.veil, advisor, room)]

        round = Round("dissent", ballots.OBJECTION, calls, ballot.round)
        for answer in await session.hold(round, [each for each in voters if each.name in own]):
            concern, offered = ballots.read_objection(answer.text)
            ballot.objections.append(Objection(advisor=answer.advisor, concern=concern))
            decision.proposals = ballots.lettered(decision.proposals, offered, answer.advisor)

    @property
    def office(self) -> Office:
        return Office.lead(self.lead)

    def most_calls(self, panel: Panel) -> int:
        voters = len(panel.advisors)
        votes = self.rounds * voters + (self.rounds - 1) * (voters - 1)
        return 2 + (not self.lead) + votes + (self.handover.most_calls if self.handover else 0)

    def afterwards(self, project: Project) -> dict[str, str]:
        if not self.handover:
            return {}
        command = self.handover.hire(project, self.context).describe(Request("TASK"))
        check = {"check": self.handover.check} if self.handover.check else {}
        return {"implementer": mask(command), **check}

    def openers(self, panel: Panel) -> Sequence[Advisor]:
        return [panel.chair] if panel.chair else []

    def opening(self) -> Round:
        task = prompt("propose", question=self.question)
        background = section("sections/context", self.background)
        return Round.of("propose", ballots.PROPOSALS, join(task, background))

    def round(
        self, step: str, form: Form[Any], task: Prompt, decision: Decision, veil: Veil, number: int
    ) -> Round:
        return Round(step, form, lambda a, room: [self.call(task, decision, veil, a, room)], number)

    def call(
        self, task: Prompt, decision: Decision, veil: Veil, reader: Advisor, room: int
    ) -> Call:
        """The task, with the proposals and the last round's opinions in this reader's own order."""
        task = join(task, section("sections/context", self.background))
        room, occasion = room - task.size - FRAME_BYTES, (reader.name, len(decision.ballots))
        texts = [decision.diagnosis, *map(stated, veil.shuffled(decision.proposals, *occasion))]
        share = room // 2 // len(texts)
        proposals = "\n\n".join(clipped(veil.scrub(text), share) for text in texts if text)
        opinions = veil.shown(said(decision.ballots[-1:]), room // 2, *occasion)
        return Call(
            join(
                task,
                section("sections/proposals", proposals),
                section("sections/opinions", opinions),
            )
        )


def stated(proposal: Proposal) -> str:
    return (
        f"Proposal {proposal.letter}: {proposal.title}\n{proposal.rationale}\n"
        f"Trade-offs: {proposal.tradeoffs}\nComplexity: {proposal.complexity}"
    )


def said(ballots: Sequence[Ballot]) -> dict[str, str]:
    objections = {o.advisor: o.concern for ballot in ballots for o in ballot.objections}
    return {
        vote.advisor: f"Chose {vote.vote}. {vote.reasoning}\n"
        f"Concerns: {vote.concerns} {objections.get(vote.advisor, '')}".strip()
        for ballot in ballots
        for vote in ballot.votes
    }

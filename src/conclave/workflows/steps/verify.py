"""The step in which each issue goes to an advisor that did not raise it, to be refuted."""

from collections.abc import Sequence
from dataclasses import replace

from conclave.advisors.advisor import Advisor
from conclave.consensus.verification import VERIFICATION, batches, verified
from conclave.context.change import FileChange
from conclave.model.terms import State
from conclave.panel.rounds import Call, Round
from conclave.panel.session import Session
from conclave.workflows.steps.docket import Docket


async def verify(session: Session, present: Sequence[Advisor], files: Sequence[FileChange]) -> None:
    run, number = session.run, session.last_round("debate") + 1
    issues = [issue for issue in run.issues if issue.counts]
    asked = batches(issues, {advisor.name: advisor.family for advisor in present})

    def calls(advisor: Advisor, room: int) -> list[Call]:
        others = [issue for issue in issues if issue not in asked[advisor.name]]
        docket = Docket(asked[advisor.name], session.veil, files, others=others)
        return [docket.call("verify", number, advisor, room)]

    if verifiers := [replace(each, role=None) for each in present if each.name in asked]:
        round = Round("verify", VERIFICATION, calls, number, State.INVESTIGATING)
        run.issues = verified(run.issues, asked, await session.hold(round, verifiers))

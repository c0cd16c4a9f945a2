"""The steps of a review in which advisors argue, and a moderator briefs, rules and sums up."""

from collections.abc import Sequence

from conclave.consensus import ledger
from conclave.consensus.forms import PROSE
from conclave.consensus.tally import has_majority
from conclave.context.change import FileChange
from conclave.model.record import Answer
from conclave.panel.session import Session
from conclave.workflows.steps.docket import Docket
from conclave.workflows.steps.evidence import Evidence


async def debate(
    session: Session, answers: Sequence[Answer], evidence: Evidence, rounds: int
) -> None:
    """Up to `rounds` in all, until nothing is disputed or no position changes."""
    run, files = session.run, evidence.files
    paths = {file.path for file in files}
    for number in range(2, rounds + 1):
        present = session.givers(answers)
        disputed = ledger.disputed(run.issues, [advisor.name for advisor in present])
        if not disputed or len(present) < 2:
            return
        brief = await session.chaired(Docket(disputed, session.veil).round("brief", PROSE, number))
        docket = Docket(disputed, session.veil, files, brief)
        answers = await session.hold(docket.round("debate", ledger.STANCES, number), present)
        before = ledger.standing(run.issues)
        run.issues = ledger.entered(run.issues, answers, paths, session.families, evidence.grounded)
        evidence.assess()
        if ledger.standing(run.issues) == before:
            return


async def rule(session: Session, files: Sequence[FileChange]) -> None:
    """The moderator keeps or drops each issue without a majority. If it fails, all are kept."""
    run = session.run
    if doubtful := [issue for issue in run.issues if issue.counts and not has_majority(issue, run)]:
        docket = Docket(doubtful, session.veil, files)
        rulings = (
            await session.chaired(
                docket.round("ruling", ledger.RULINGS, session.last_round("debate"))
            )
            or {}
        )
        run.issues = [
            issue.model_copy(update={"ruling": rulings.get(issue.id)})
            if issue in doubtful
            else issue
            for issue in run.issues
        ]


async def sum_up(session: Session) -> None:
    run = session.run
    kept = [each for each in run.issues if not (each.set_aside or each.dismissed or each.invented)]
    if run.debated and kept:
        summary = Docket(kept, session.veil).round("summary", PROSE, run.round)
        run.synthesis = await session.chaired(summary, streamed=True)

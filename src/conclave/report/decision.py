"""The report of a decision."""

from conclave.model.record import Ballot, Decision, Proposal, Run, Vote
from conclave.model.terms import Outcome
from conclave.report.document import Block, Heading, Item, Prose, Span, count, listed, say
from conclave.report.parts import turnout


def headline(run: Run) -> str:
    if not (decision := run.decision):
        return "Decide failed: the lead proposed nothing. Name another with --lead"
    rounds = count(len(decision.ballots), "round")
    if run.outcome is Outcome.FAILED:
        return f"Decide failed: too few votes; {turnout(run)}"
    if run.outcome is Outcome.ESCALATED:
        return f"Escalated: no agreement after {rounds}"
    title = next(each.title for each in decision.proposals if each.letter == decision.chosen)
    how = "your choice" if decision.chosen_by_user else f"unanimous after {rounds}"
    return f"Decided on {decision.chosen}, {title} ({how})"


def body(run: Run, brief: bool) -> list[Block]:
    if not (decision := run.decision):
        return []
    diagnosis: list[Block] = [Heading("Diagnosis"), Prose(decision.diagnosis)]
    return [
        *(diagnosis if decision.diagnosis else []),
        *listed("Proposals", [proposal(each) for each in decision.proposals]),
        *(block for ballot in decision.ballots for block in votes(ballot)),
        *next_step(run, decision),
    ]


def labelled(*pairs: tuple[str, str]) -> list[Block]:
    text = "\n\n".join(f"{label}{value}" for label, value in pairs if value)
    return [Prose(text)] if text else []


def proposal(each: Proposal) -> Item:
    about = f" (by {each.author}; complexity {each.complexity or 'not given'})"
    return Item(
        [Span(f"{each.letter}: {each.title}", "strong"), Span(about, "dim")],
        labelled(("", each.rationale), ("Trade-offs: ", each.tradeoffs)),
    )


def votes(ballot: Ballot) -> list[Block]:
    objections = {each.advisor: each.concern for each in ballot.objections}

    def cast(vote: Vote) -> Item:
        confidence = Span(f" (confidence {vote.confidence or 'not given'})", "dim")
        objection = ("Objection: ", objections.get(vote.advisor, ""))
        said = labelled(("", vote.reasoning), ("Concerns: ", vote.concerns), objection)
        return Item([f"{vote.advisor}: ", Span(vote.vote, "strong"), confidence], said)

    tally = ", ".join(f"{letter} {number}" for letter, number in ballot.tally)
    abstentions = [Item([f"{name}: abstained"]) for name in ballot.abstained]
    return listed(f"Round {ballot.round}: {tally}", [*map(cast, ballot.votes), *abstentions])


def next_step(run: Run, decision: Decision) -> list[Block]:
    resume = f"conclave runs resume {run.id}"
    if decision.plan:
        return [Heading("Plan"), Prose(decision.plan)]
    if run.outcome is Outcome.DECIDED:
        return [
            say(Span("The plan could not be written. To try again: ", "warn"), Span(resume, "code"))
        ]
    if run.outcome is Outcome.ESCALATED and run.saved:
        return [say("The choice is yours. For a plan: ", Span(f"{resume} --choose LETTER", "code"))]
    return []

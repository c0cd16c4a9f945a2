"""The reports of questions."""

from conclave.model.record import Issue, Run
from conclave.model.terms import Outcome
from conclave.report.document import Block, Heading, Item, Prose, Span, listed, tabled
from conclave.report.parts import turnout


def headline(run: Run) -> str:
    failed = " failed" if run.outcome is Outcome.FAILED else ""
    return f"{run.kind.capitalize()}{failed}: {turnout(run)}"


def body(run: Run, brief: bool) -> list[Block]:
    shared = [point(issue) for issue in run.issues if len(issue.supporters) > 1]
    unique = [point(issue) for issue in run.issues if len(issue.supporters) == 1]
    rows = [[p.advisor, p.diagnosis, p.text] for p in run.positions if p.diagnosis is not None]
    return [
        *listed("Shared suggestions", shared),
        *listed("Unique views", unique),
        *tabled("Each advisor's recommendation", ["Advisor", "Diagnosis", "Recommendation"], rows),
        *prose(run),
    ]


def point(issue: Issue) -> Item:
    line = [Span(issue.title, "strong"), Span(f" ({', '.join(issue.supporters)})", "dim")]
    return Item(line, [Prose(issue.lead.body)] if issue.lead.body else [])


def prose(run: Run) -> list[Block]:
    spoken = [each for each in run.positions if each.diagnosis is None]
    return [block for each in spoken for block in (Heading(each.advisor), Prose(each.text))]

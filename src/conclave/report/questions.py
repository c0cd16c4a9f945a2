"""The reports of questions."""

from conclave.model.issues import Issue
from conclave.model.record import Position, Run
from conclave.model.terms import HOST, Outcome
from conclave.report.document import Block, Heading, Item, Prose, Span, listed, tabled
from conclave.report.parts import turnout


def headline(run: Run) -> str:
    failed = " failed" if run.outcome is Outcome.FAILED else ""
    moved = ", ".join(each.advisor for each in run.positions if each.moved) or "nobody"
    revised = any(each.moved is not None for each in run.positions)
    return f"{run.kind.capitalize()}{failed}: {turnout(run)}" + f"; {moved} moved" * revised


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
    return Item(line, [Prose(issue.lead.body)] if issue.lead.body else [], issue.id)


def prose(run: Run) -> list[Block]:
    blocks: list[Block] = []
    for each in run.positions:
        if each.diagnosis is None:
            blocks += [Heading(speaker(each, run)), Prose(each.text)]
        if each.critique:
            blocks += [Heading(f"Critique by {each.advisor}", 3), Prose(each.critique)]
    return blocks


def speaker(position: Position, run: Run) -> str:
    if position.advisor == HOST:
        return "The host's draft"
    if run.round == 1:
        return position.advisor
    course = {True: "moved", False: "held its position", None: "first answer"}[position.moved]
    return f"{position.advisor} (Advisor {position.label}): {course}"

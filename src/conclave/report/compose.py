"""A run as a document, and as text that fits the room that its reader has."""

from collections.abc import Sequence

from conclave.model.record import Run
from conclave.model.terms import Format, Kind
from conclave.report import decision, markdown, parts, questions, review
from conclave.report.document import Block, Heading, Prose, Room, say

ROOMS = [
    Room(chars, items)
    for chars, items in (
        *((12_000, 500), (6000, 200), (3000, 100), (1500, 60), (800, 40)),
        *((400, 30), (250, 15), (160, 8), (100, 3)),
    )
]


def document(run: Run, form: Format) -> list[Block]:
    concluded = run.outcome is not None
    if run.kind is Kind.ASK and run.positions and form is Format.SUMMARY:
        answer = Prose(run.positions[0].text, bare=True)
        return [answer, *parts.cautions([], run.warnings), parts.footer(run)]
    kind = {Kind.REVIEW: review, Kind.DECIDE: decision}.get(run.kind, questions)
    title = kind.headline(run) if concluded else f"{run.kind.capitalize()} {unfinished(run)}"
    everything = form is Format.FULL or not concluded
    answers = parts.raw_answers("Answers", run.answers) if everything else parts.unread(run)
    return [
        Heading(f"Scripted demo. {title}" if run.scripted else title, 1),
        Prose(run.question) if run.question else say(f"Looked at {parts.scope(run.context)}."),
        *parts.attendance(run),
        *parts.cautions(run.secrets, run.warnings),
        *parts.synthesis(run),
        *kind.body(run, brief=form is Format.SUMMARY),
        *([] if form is Format.HTML else answers),  # the page has them in its timeline
        parts.footer(run),
    ]


def unfinished(run: Run) -> str:
    if run.state.ended:
        return f"{run.state}, with no result" + f". Try: conclave runs resume {run.id}" * run.saved
    return f"in progress ({run.state})"


def fitted(blocks: Sequence[Block], limit: int) -> str:
    """As Markdown of at most `limit` characters. The last block says where to find the rest."""
    text = markdown.render(map(Room(limit, limit).shrink, blocks))
    *rest, last = blocks
    ending = "\n\n" + markdown.render([say("This is shortened."), last])
    for room in ROOMS:
        if len(text) <= limit:
            return text
        text = markdown.render(map(room.shrink, rest)) + ending
    return text if len(text) <= limit else text[: limit - len(ending)] + ending

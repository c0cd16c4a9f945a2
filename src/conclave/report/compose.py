"""A run as a document, and as text that fits the room that its reader has."""

from collections.abc import Sequence

from conclave.model.record import Run
from conclave.model.terms import Format, Kind
from conclave.report import decision, gate, markdown, parts, questions, review
from conclave.report.document import Block, Heading, Prose, Room, say

REPORTS = {Kind.REVIEW: review, Kind.DECIDE: decision}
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
    kind = REPORTS.get(run.kind, questions)
    everything = form is Format.FULL or not concluded
    answers = parts.raw_answers("Answers", run.answers) if everything else parts.unread(run)
    return [
        Heading(headline(run), 1),
        Prose(run.question) if run.question else say(f"Looked at {parts.scope(run.context)}."),
        *gate.gate(run),
        *parts.attendance(run),
        *parts.cautions(run.secrets, run.warnings),
        *parts.synthesis(run),
        *kind.body(run, brief=form is Format.SUMMARY),
        *([] if form is Format.HTML else answers),  # the page has them in its timeline
        parts.footer(run),
    ]


def headline(run: Run) -> str:
    kind = REPORTS.get(run.kind, questions)
    title = kind.headline(run) if run.outcome else f"{run.kind.capitalize()} {unfinished(run)}"
    return f"Scripted demo. {title}" if run.scripted else title


def unfinished(run: Run) -> str:
    if run.state.ended:
        return f"{run.state}, with no result" + f". Try: conclave runs resume {run.id}" * run.saved
    return f"in progress ({run.state})"


def fitted(blocks: Sequence[Block], limit: int) -> str:
    """As Markdown of at most `limit` characters. The last block says where to find the rest."""
    text = markdown.render(map(Room(limit, limit).shrink, blocks))
    *rest, last = blocks
    for room in ROOMS:
        if len(text) <= limit:
            return text
        cuts = f"texts stop at {room.chars:,} characters, and lists at {room.items:,} items"
        ending = "\n\n" + markdown.render([say(f"This is shortened: {cuts}."), last])
        text = markdown.render(map(room.shrink, rest)) + ending
    if len(text) <= limit:
        return text
    ending = "\n\n" + markdown.render([say("This is shortened: its end is missing."), last])
    # At the end of a line, since half a code span would no longer guard what is in it.
    return text[: limit - len(ending)].rpartition("\n")[0] + ending

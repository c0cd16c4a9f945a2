"""Shortening a document to the room that its reader has."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from conclave.report import markdown
from conclave.report.document import (
    Block,
    Code,
    Item,
    Items,
    Line,
    Paragraph,
    Prose,
    Span,
    Table,
    say,
    span,
)

# Each is tried in turn.
CHARS = (12_000, 6000, 3000, 1500, 800, 400, 250, 160, 100)
ITEMS = (500, 200, 100, 60, 40, 30, 15, 8, 3)


@dataclass(frozen=True)
class Room:
    """How much of a long report is shown."""

    chars: int  # of any one text
    items: int  # of any one list

    def clip(self, text: str) -> str:
        return text if len(text) <= self.chars else f"{text[: self.chars].rstrip()} […]"

    def piece(self, piece: Span | str) -> Span:
        piece = span(piece)
        return replace(piece, text=self.clip(piece.text))

    def line(self, line: Line) -> Line:
        return [self.piece(piece) for piece in line]

    def shrink(self, block: Block) -> Block:
        match block:
            case Prose(text) | Code(text):
                return replace(block, text=self.clip(text))
            case Paragraph(line):
                return Paragraph(self.line(line))
            case Items(items):
                kept = [Item(self.line(i.line), [*map(self.shrink, i.body)]) for i in items]
                more = [Item([f"and {len(items) - self.items:,} more"])] * (len(items) > self.items)
                return Items([*kept[: self.items], *more])
            case Table(header, rows):
                rest = [[f"and {len(rows) - self.items:,} more"]] * (len(rows) > self.items)
                return Table(header, [*map(self.line, rows[: self.items]), *rest])
        return block


def fitted(blocks: Sequence[Block], limit: int) -> str:
    """As Markdown of at most `limit` characters. The last block says where to find the rest."""
    text = markdown.render(map(Room(limit, limit).shrink, blocks))
    *rest, last = blocks
    for room in map(Room, CHARS, ITEMS):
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

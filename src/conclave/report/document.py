"""A report's content, apart from its looks. Whatever text is put in a block stays text."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeVar

from conclave.report.literal import visible

Style = Literal["", "strong", "code", "dim", "good", "warn", "bad"]
T = TypeVar("T")


@dataclass(frozen=True)
class Span:
    text: str
    style: Style = ""
    link: str | None = None
    breaks: bool = False  # a terminal starts a new line in its place


Line = Sequence[Span | str]
BREAK = Span(" ", breaks=True)


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Paragraph:
    line: Line


@dataclass(frozen=True)
class Prose:
    """What a model wrote."""

    text: str
    bare: bool = False  # the whole result, so it needs no marks to set it apart


@dataclass(frozen=True)
class Code:
    text: str
    excerpt: bool = False  # to be read, where other code is to be copied


@dataclass(frozen=True)
class Item:
    line: Line
    body: Sequence["Block"] = ()
    issue: str | None = None  # the id of the one that it stands for


@dataclass(frozen=True)
class Items:
    items: Sequence[Item]


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[Span | str]] = field(default_factory=list)


Block = Heading | Paragraph | Prose | Code | Items | Table


def say(*line: Span | str) -> Paragraph:
    return Paragraph(line)


def listed(heading: str, items: Sequence[Item]) -> list[Block]:
    """A section, or nothing when it would be empty."""
    return [Heading(heading), Items(items)] if items else []


def tabled(heading: str, header: Sequence[str], rows: Sequence[Line]) -> list[Block]:
    return [Heading(heading), Table(header, rows)] if rows else []


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def span(piece: Span | str) -> Span:
    """A piece of a line as it may be shown: on one line, and with no control characters."""
    piece = Span(piece) if isinstance(piece, str) else piece
    return replace(piece, text=visible(piece.text).replace("\n", " "))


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

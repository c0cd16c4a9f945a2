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

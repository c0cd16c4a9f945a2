"""A document on a terminal. Everything is a Rich `Text`, so no markup in it is ever read."""

from collections.abc import Iterable, Iterator

from rich import table
from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.style import Style
from rich.text import Text

from conclave.report.document import (
    Block,
    Code,
    Heading,
    Items,
    Line,
    Paragraph,
    Prose,
    Table,
    span,
    visible,
)

STYLES = {
    "": "none",
    "strong": "bold",
    "code": "cyan",
    "dim": "dim",
    "good": "green",
    "warn": "yellow",
    "bad": "bold red",
}


def show(blocks: Iterable[Block], console: Console) -> None:
    console.print(group(blocks))


def group(blocks: Iterable[Block]) -> Group:
    return Group(*spaced(blocks))


def spaced(blocks: Iterable[Block]) -> Iterator[RenderableType]:
    for index, each in enumerate(blocks):
        yield from [""] * (index > 0)
        yield block(each)


def block(each: Block) -> RenderableType:
    match each:
        case Heading(text, level):
            return Text(span(text).text, "bold" if level == 1 else "bold underline")
        case Paragraph(pieces):
            return line(pieces)
        case Prose(text):
            return Text(visible(text).strip())
        case Code(text):
            return Padding(Text(visible(text), "cyan"), (0, 0, 0, 2), expand=False)
        case Items(items):
            grid = table.Table.grid(table.Column(), table.Column(overflow="fold"), padding=(0, 1))
            for item in items:
                gap = [""] * bool(item.body and item is not items[-1])
                grid.add_row("•", Group(line(item.line), *map(block, item.body), *gap))
            return grid
        case Table(header, rows):
            columns = [table.Column(line([name]), overflow="fold") for name in header]
            grid = table.Table(*columns, box=None, pad_edge=False, header_style="dim")
            for row in rows:
                grid.add_row(*(line([cell]) for cell in row))
            return grid


def line(pieces: Line) -> Text:
    text = Text()
    for piece in map(span, pieces):
        text.append(piece.text, Style.parse(STYLES[piece.style]) + Style(link=piece.link))
    return text

"""A document as Markdown that is safe to post: no HTML, link, mention or CI command takes effect.

Dangerous text goes into code spans, where it reads the same rendered or raw. No line starts with
a model's text, because a CI log obeys a line that starts with `::`.
"""

import re
from collections.abc import Iterable
from itertools import count
from textwrap import dedent

from conclave.report.document import (
    Block,
    Code,
    Heading,
    Item,
    Items,
    Line,
    Paragraph,
    Prose,
    Span,
    Table,
    span,
)
from conclave.report.literal import visible

FENCED = re.compile(r"^ *(`{3,}) *[\w+-]* *\n(.*?)\n *\1 *$", re.M | re.S)
HAZARD = re.compile(
    r"(?<!`)(?P<ticks>`{1,3})(?P<code>[^`].{0,2000}?)(?<!`)(?P=ticks)(?!`)"
    r"|(?P<risky>(?:<[^\s<>`][^<>`]{0,500}>)+|(?<![A-Za-z0-9])@[\w-][\w/@-]*"
    # GitHub links a bare address, and takes into the link a backtick that was to guard something.
    r"|(?i:(?:https?|ftp)://|www\.)(?:[^\s`<]*[^\s`<.,;:)])?"
    r"|(?:#|GH-)\d[\w/@-]*|\b__\w+__\b)"  # a reference to an issue; what would turn bold
    r"|`|\\(?![A-Za-z0-9])|<(?=\S)|(?<=\])[(\[:]|&(?=#|\w+;)|~(?=~~)"
    r"|\\(?=(?i:http|ftp|www|GH-))"  # it would escape the backtick that is put after it
)


def render(blocks: Iterable[Block]) -> str:
    # GitHub's runner obeys its older `##[command]` anywhere in a line.
    return "\n\n".join(map(block, blocks)).replace("##[", "## [")


def block(each: Block) -> str:
    match each:
        case Heading(text, level):
            return f"{'#' * level} {line([text])}"
        case Paragraph(pieces):
            return re.sub(r"^\s*(?=::)", r"\\", line(pieces))
        case Prose(text, bare=True):
            return re.sub(r"(?m)^([^\S\n]*)::", r"\1\\::", visible(text))
        case Prose(text):
            return prefixed("> ", prose(visible(text).strip()))
        case Code(text):
            return prefixed("> ", fenced(visible(text)))
        case Items(items):
            return ("\n\n" if any(i.body for i in items) else "\n").join(map(item, items))
        case Table(header, rows):
            cells = [[line([cell]).replace("|", r"\|") for cell in row] for row in (header, *rows)]
            cells.insert(1, ["---"] * len(header))
            return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def item(each: Item) -> str:
    body = [prefixed("  ", block(part)) for part in each.body]
    return "\n\n".join([f"- {line(each.line)}", *body])


def prefixed(prefix: str, text: str) -> str:
    return "\n".join(prefix + each if each else prefix.rstrip() for each in text.split("\n"))


def line(pieces: Line) -> str:
    return "".join(styled(span(piece)) for piece in pieces)


def styled(piece: Span) -> str:
    if piece.style == "code":
        return code(piece.text)
    text = inline(piece.text)
    return f"**{text}**" if piece.style in ("strong", "bad") and text else text


def prose(text: str) -> str:
    before, *rest = FENCED.split(text)
    parts = ["\n".join(map(inline, before.split("\n")))]
    for content, after in zip(rest[1::3], rest[2::3], strict=True):
        parts += [fenced(dedent(content)), "\n".join(map(inline, after.split("\n")))]
    return "".join(parts)


def inline(text: str) -> str:
    last_code_end = -1

    def defuse(match: re.Match[str]) -> str:
        nonlocal last_code_end
        if not (literal := match["code"] or match["risky"]):
            return "\\" + match[0]
        gap = " " if match.start() == last_code_end else ""  # or their backticks would join
        last_code_end = match.end()
        return gap + code(literal)

    return HAZARD.sub(defuse, text)


def runs_of_ticks(text: str) -> set[int]:
    return {*map(len, re.findall("`+", text))}


def code(text: str) -> str:
    """Between as few backticks as will do: GitHub does not take a very long run for a mark."""
    taken = runs_of_ticks(text)
    ticks, pad = "`" * next(n for n in count(1) if n not in taken), " " * bool(taken)
    return f"{ticks}{pad}{text}{pad}{ticks}" if text.strip() else text


def fenced(text: str) -> str:
    ticks = "`" * (max([2, *runs_of_ticks(text)]) + 1)
    return f"{ticks}\n{text}\n{ticks}"

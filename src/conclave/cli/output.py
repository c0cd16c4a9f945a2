"""Printing results, and choosing the exit code."""

import sys
from collections.abc import Sequence

from pydantic_core import to_json

from conclave.model.record import Run
from conclave.model.terms import Format, Outcome
from conclave.report import compose, markdown
from conclave.report.document import Block

NOT_REVIEWED = 3
# Claude Code cuts a command's output above 30,000 characters, or 10,000 when the command fails.
ROOM, ROOM_ON_FAILURE = 24_900, 8_900


def exit_code(run: Run) -> int:
    if run.implementation and run.implementation.problem:
        return NOT_REVIEWED
    return NOT_REVIEWED if run.outcome in (None, Outcome.FAILED) else 0


def print_run(run: Run, form: Format, code: int = 0, already_printed: int = 0) -> None:
    if form is Format.JSON:
        print_json(run)
    elif form is Format.HTML:
        print_page(compose.document(run, form), run)
    else:
        room = (ROOM_ON_FAILURE if code else ROOM) - already_printed
        print_document(compose.document(run, form), form, room)


def print_json(value: object) -> None:
    sys.stdout.buffer.write(to_json(value, indent=2) + b"\n")


def print_page(blocks: Sequence[Block], run: Run | None = None) -> None:
    from conclave.report import html

    sys.stdout.buffer.write(html.render(blocks, run).encode(errors="replace"))


def print_document(blocks: Sequence[Block], form: Format = Format.FULL, room: int = ROOM) -> None:
    if form is Format.HTML:
        print_page(blocks)
    elif sys.stdout.isatty() and form is not Format.MARKDOWN:
        from rich.console import Console

        from conclave.report import terminal

        terminal.show(blocks, Console())
    elif form is Format.SUMMARY:
        print(compose.fitted(blocks, room))
    else:
        for index, block in enumerate(blocks):  # one at a time, as an answer can have megabytes
            print("\n" * bool(index), markdown.render([block]), sep="")

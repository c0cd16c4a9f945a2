"""Progress on stderr: a live table on a terminal, and a line for each advisor elsewhere."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from conclave.model.activity import Activity
from conclave.report.document import Block, Code, Span, Table, inert

STREAMED_CHARS = 1200
MOST_CHARS = 1500  # stderr counts against what Claude Code lets a command print


@dataclass
class Progress:
    quiet: bool
    mask: Callable[[str], str]
    live: bool = field(default_factory=sys.stderr.isatty)
    latest: dict[str, Activity] = field(default_factory=dict)
    printed: int = 0

    def watch(self, activity: Activity) -> None:
        self.latest[activity.advisor] = activity
        if activity.ended and not (self.quiet or self.live) and self.printed < MOST_CHARS:
            line = (
                f"[{activity.step}] {activity.advisor}: {activity.state}, {activity.seconds:.1f} s"
            )
            tell(line)
            self.printed += len(line) + 1

    def blocks(self) -> list[Block]:
        latest = list(self.latest.values())
        rows = [
            [
                each.advisor,
                f"{each.step} {each.round}",
                state(each),
                each.tokens,
                f"{each.seconds:.1f} s",
            ]
            for each in latest
        ]
        # The last word waits until it is whole, since half a secret would not be masked.
        texts = (each.tail.rpartition(" ")[0] for each in latest if each.streamed)
        spoken = [
            Code(inert(self.mask(text)[-STREAMED_CHARS:]), excerpt=True) for text in texts if text
        ]
        return [Table(["Advisor", "Step", "State", "Tokens", "Time"], rows), *spoken]

    @contextmanager
    def shown(self) -> Iterator[None]:
        if self.quiet or not self.live:
            yield
            return
        from rich.console import Console
        from rich.live import Live

        from conclave.report.terminal import drawn

        console = Console(stderr=True)
        with Live(
            get_renderable=lambda: drawn(self.blocks(), console), console=console, transient=True
        ):
            yield


def tell(text: str) -> None:
    """Say something on stderr. If nobody reads that any more, the run goes on."""
    with suppress(OSError):
        print(inert(text), file=sys.stderr)


def state(activity: Activity) -> Span | str:
    if not activity.ended:
        return activity.state
    return Span(activity.state, "good" if activity.state == "ok" else "bad")

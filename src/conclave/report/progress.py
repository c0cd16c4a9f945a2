"""Progress on stderr: a live table on a terminal, and a line for each advisor elsewhere."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from conclave.model.activity import Activity
from conclave.report.document import Span, Table, span

MOST_CHARS = 1500  # stderr counts against what Claude Code lets a command print


@dataclass
class Progress:
    quiet: bool
    live: bool = field(default_factory=sys.stderr.isatty)
    latest: dict[str, Activity] = field(default_factory=dict)
    printed: int = 0

    def watch(self, activity: Activity) -> None:
        self.latest[activity.advisor] = activity
        if activity.ended and not (self.quiet or self.live) and self.printed < MOST_CHARS:
            line = (
                f"[{activity.step}] {activity.advisor}: {activity.state}, {activity.seconds:.1f} s"
            )
            print(span(line).text, file=sys.stderr)
            self.printed += len(line) + 1

    def table(self) -> Table:
        rows = [
            [each.advisor, each.model or "default", each.step, state(each), f"{each.seconds:.1f} s"]
            for each in list(self.latest.values())
        ]
        return Table(["Advisor", "Model", "Step", "State", "Time"], rows)

    @contextmanager
    def shown(self) -> Iterator[None]:
        if self.quiet or not self.live:
            yield
            return
        from rich.console import Console
        from rich.live import Live

        from conclave.report.terminal import block

        console = Console(stderr=True)
        with Live(get_renderable=lambda: block(self.table()), console=console, transient=True):
            yield


def state(activity: Activity) -> Span | str:
    if not activity.ended:
        return activity.state
    return Span(activity.state, "good" if activity.state == "ok" else "bad")

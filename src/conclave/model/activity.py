"""What an advisor is doing right now, for whoever shows progress."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from conclave.model.record import Answer


@dataclass
class Activity:
    """One advisor's work in one round."""

    advisor: str
    model: str | None
    step: str
    round: int
    parts: int
    answers: list[Answer] = field(default_factory=list)
    started: float = field(default_factory=time.monotonic)
    ended: float | None = None

    @property
    def seconds(self) -> float:
        return (self.ended or time.monotonic()) - self.started

    @property
    def state(self) -> str:
        if self.ended:
            return next((answer.status for answer in self.answers if not answer.ok), "ok")
        return f"part {len(self.answers) + 1} of {self.parts}" if self.parts > 1 else "working"


Watcher = Callable[[Activity], None]

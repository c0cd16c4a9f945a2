"""What `conclave stats` says about one advisor with one model."""

from conclave.model.record import Tokens
from conclave.model.value import Value


class Score(Value):
    advisor: str
    model: str | None
    runs: int  # reviews in which it was called
    failures: int  # of `runs`
    median_seconds: float | None
    tokens: Tokens | None
    findings: int
    compared: int  # of `findings`: those in a review that another advisor answered too
    corroborated: int  # of `compared`
    judged: int  # of `findings`, by the user
    real: int  # of `judged`
    real_alone: int  # of `real` and `compared`: those that nobody else raised

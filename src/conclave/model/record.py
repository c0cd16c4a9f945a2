"""The run record: what is saved, what `--format json` prints, and all that a report is drawn from.

Users keep these files. Add fields with defaults; any other change needs a new `VERSION` and a
migration.
"""

from collections import Counter
from datetime import datetime

from pydantic import BaseModel, ConfigDict

from conclave.model.terms import (
    Kind,
    Mode,
    Outcome,
    Protection,
    Severity,
    Side,
    State,
    Status,
    Verdict,
)

VERSION = 1


class Value(BaseModel):
    # Building a validator takes milliseconds, and most commands use few of these models.
    model_config = ConfigDict(frozen=True, defer_build=True)


class Context(Value):
    """Where a run happened, and what it looked at."""

    repository: str | None = None
    branch: str | None = None
    commit: str | None = None
    target: str = ""
    target_branch: str | None = None
    files: int = 0
    added: int = 0
    removed: int = 0


class Omitted(Value):
    """A file that was not sent."""

    path: str
    reason: str


class Secret(Value):
    """Where a secret was found in the change. Its value is kept nowhere."""

    path: str
    line: int | None = None
    kind: str


class Seat(Value):
    """An advisor as the record knows it."""

    name: str
    provider: str
    family: str
    model: str | None = None
    weight: float = 1
    role: str | None = None


class Tokens(Value):
    input: int = 0
    output: int = 0


class Answer(Value):
    """The result of one call, whether or not it went well."""

    advisor: str
    round: int = 1
    step: str
    part: int = 1
    files: list[str] = []
    status: Status
    text: str = ""
    error: str | None = None
    first_text: str | None = None  # what could not be read, when `text` is its repair
    cached: bool = False
    key: str | None = None  # under which the cache knows it
    requests: int = 1  # that were sent: none for a cached answer, two with a repair
    model: str | None = None
    reported_model: str | None = None
    protection: Protection
    started: float = 0  # seconds into the run
    seconds: float = 0
    tokens: Tokens | None = None
    cost: float | None = None  # US dollars

    @property
    def ok(self) -> bool:
        return self.status is Status.OK

    @property
    def call(self) -> tuple[int, str, str, int]:
        """What tells this call from the run's others."""
        return self.round, self.step, self.advisor, self.part


class Finding(Value):
    """What one advisor said about one thing."""

    id: str
    advisor: str
    title: str
    body: str = ""
    file: str | None = None
    line: int | None = None
    end_line: int | None = None
    severity: Severity = Severity.MEDIUM
    quote: str = ""
    suggestion: str = ""
    grounded: bool | None = None  # whether what it cites exists; None if there is no telling
    in_change: bool | None = None
    excerpt: str = ""  # the real lines


class Judgement(Value):
    """A user's verdict, with what it takes to know the issue again."""

    run: str
    when: datetime
    verdict: Verdict
    note: str = ""
    findings: list[Finding]


class Stance(Value):
    """Where an advisor stood on an issue in one round of debate."""

    advisor: str
    round: int
    side: Side
    evidence: str = ""
    title: str | None = None  # when it revises
    severity: Severity | None = None


class Ruling(Value):
    """The moderator's, on an issue without a majority."""

    keep: bool
    reason: str = ""


class Verification(Value):
    """What came of an advisor's attempt to refute an issue."""

    advisor: str
    verdict: Verdict
    evidence: str = ""
    same_as: str | None = None


class Issue(Value):
    """Findings that say the same thing."""

    id: str
    title: str
    file: str | None = None
    line: int | None = None
    severity: Severity
    supporters: list[str]  # those who raised it blind
    families: list[str]
    members: list[Finding]
    representative: str
    grounded: bool | None = None
    in_change: bool | None = None
    excerpt: str = ""
    new: bool | None = None  # since the run's `previous`
    verdict: Verdict | None = None  # the user's, or else the verifier's
    note: str = ""  # the user's
    dismissed_in: str | None = None  # the earlier run whose verdict this is
    verification: Verification | None = None
    won: list[str] = []  # those who came to back it in debate
    dissent: list[str] = []  # those who challenge it, its authors included
    stances: list[Stance] = []
    ruling: Ruling | None = None
    set_aside: bool = False  # by the consensus mode

    @property
    def backers(self) -> list[str]:
        return sorted({*self.supporters, *self.won} - {*self.dissent})

    @property
    def dismissed(self) -> bool:
        return self.verdict in (Verdict.FALSE_POSITIVE, Verdict.WONT_FIX)

    @property
    def invented(self) -> bool:
        return self.grounded is False and self.verdict is not Verdict.REAL

    @property
    def counts(self) -> bool:
        """Whether it still stands against the change."""
        void = self.set_aside or self.dismissed or self.verdict is Verdict.REFUTED
        return bool(self.backers) and not self.invented and not void

    @property
    def rank(self) -> tuple[int, ...]:
        """Lower is better."""
        support = (self.backers, self.supporters, self.families)
        standing = (self.invented, not self.counts)
        return *standing, *(-len(each) for each in support), self.severity.rank

    @property
    def lead(self) -> Finding:
        """The finding that speaks for the issue."""
        return next(member for member in self.members if member.id == self.representative)

    def judged(
        self, verdict: Verdict | None, note: str = "", earlier: str | None = None
    ) -> "Issue":
        return self.model_copy(update={"verdict": verdict, "note": note, "dismissed_in": earlier})


class Gate(Value):
    """Which issues fail a review."""

    fail_on: Severity
    min_support: int = 1

    def blocks(self, issue: Issue) -> bool:
        serious = issue.severity.rank <= self.fail_on.rank
        return issue.counts and serious and len(issue.backers) >= self.min_support


class Position(Value):
    """Where an advisor ends up on a question."""

    advisor: str
    text: str  # its recommendation when there is a diagnosis, else its whole answer
    diagnosis: str | None = None
    label: int | None = None  # the number by which the other advisors knew it
    moved: bool | None = None  # between its blind answer and its final one
    critique: str | None = None


class Turn(Value):
    """An earlier exchange in the conversation that a run continues."""

    question: str
    advisor: str
    answer: str


class Proposal(Value):
    letter: str
    author: str
    title: str
    rationale: str = ""
    tradeoffs: str = ""
    complexity: str = ""


class Vote(Value):
    advisor: str
    vote: str
    confidence: str = ""
    reasoning: str = ""
    concerns: str = ""


class Objection(Value):
    advisor: str
    concern: str


class Ballot(Value):
    """One round of voting."""

    round: int
    votes: list[Vote]
    abstained: list[str] = []
    objections: list[Objection] = []

    @property
    def tally(self) -> list[tuple[str, int]]:
        """Most votes first, and in a tie the earlier letter."""
        return Counter(sorted(vote.vote for vote in self.votes)).most_common()

    @property
    def leader(self) -> str:
        return self.tally[0][0]


class Decision(BaseModel):
    model_config = ConfigDict(defer_build=True)

    diagnosis: str = ""
    proposals: list[Proposal]
    ballots: list[Ballot] = []
    chosen: str | None = None
    chosen_by_user: bool = False
    plan: str | None = None


class Implementation(BaseModel):
    """What came of --implement. Each attempt and each check is among the run's answers."""

    model_config = ConfigDict(defer_build=True)

    implementer: str
    check: str | None = None
    branch: str | None = None
    folder: str | None = None
    attempts: int = 0
    passed: bool | None = None  # the latest check, if one was run
    problem: str | None = "it has not finished"  # None only for a success
    settled: bool = False  # a resume leaves it as it is


class Run(BaseModel):
    model_config = ConfigDict(defer_build=True)

    version: int = VERSION
    id: str
    kind: Kind
    timestamp: datetime
    state: State = State.INIT
    outcome: Outcome | None = None
    context: Context
    parent: str | None = None
    seed: int
    saved: bool = False
    scripted: bool = False  # a demo: no model was asked
    seconds: float = 0
    quorum: int = 1
    mode: Mode = Mode.BEST_OF_ALL
    threshold: float = 0.66
    gate: Gate | None = None
    panel: list[Seat] = []
    chair: Seat | None = None  # the moderator or the lead
    question: str | None = None
    turns: list[Turn] = []
    draft: str | None = None
    answers: list[Answer] = []
    positions: list[Position] = []
    issues: list[Issue] = []
    previous: str | None = None  # the review of the same branch that this one is compared with
    gone: list[Finding] = []  # what that one reported, and this one does not
    synthesis: str | None = None
    decision: Decision | None = None
    implementation: Implementation | None = None
    omitted: list[Omitted] = []
    uncovered: list[str] = []  # files that fewer than `quorum` advisors reviewed
    secrets: list[Secret] = []
    warnings: list[str] = []

    @property
    def heard(self) -> set[str]:
        """The members of the panel that gave an `ok` answer."""
        return {a.advisor for a in self.answers if a.ok} & {seat.name for seat in self.panel}

    @property
    def round(self) -> int:
        """The latest that was held."""
        return max((answer.round for answer in self.answers), default=1)

    @property
    def debated(self) -> bool:
        return any(answer.step == "debate" for answer in self.answers)

    @property
    def gate_decided(self) -> bool:
        """Only a whole review can pass or fail its gate."""
        return self.outcome in (Outcome.EMPTY, Outcome.FINDINGS, Outcome.CLEAN)

    @property
    def blocking(self) -> list[Issue]:
        return [issue for issue in self.issues if self.gate and self.gate.blocks(issue)]

    def coverage(self) -> dict[str, set[str]]:
        """The files that each advisor reviewed. One failed part uncovers all the files in it."""
        blind = self.answers_to(1, "review")
        covered: dict[str, set[str]] = {answer.advisor: set() for answer in blind if answer.ok}
        for answer in blind:
            if answer.ok:
                covered[answer.advisor].update(answer.files)
        for answer in blind:
            if not answer.ok and answer.advisor in covered:
                covered[answer.advisor].difference_update(answer.files)
        return covered

    def answers_to(self, round: int, step: str) -> list[Answer]:
        return [answer for answer in self.answers if (answer.round, answer.step) == (round, step)]

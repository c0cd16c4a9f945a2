"""What `doctor` finds out: about each advisor, and about the machine that they run on."""

from conclave.model.record import Seat
from conclave.model.terms import Kind, Protection, Status
from conclave.model.value import Value


class Health(Value):
    """What can be known of an advisor without calling its model. None stands for unknown."""

    status: Status = Status.OK  # how a call would end, as far as can be told
    problem: str | None = None
    fix: str | None = None  # a command
    version: str | None = None
    tested: str | None = None
    signed_in: bool | None = None
    reads_beyond_copy: bool = False


class Checkup(Health, Seat):
    protection: Protection
    command: str
    api: bool = False
    answered: bool | None = None  # None without a live call


class KeySource(Value):
    provider: str
    saved: bool
    variable: str | None  # one that is set, and so comes before the saved key


class Problem(Value):
    problem: str
    fix: str | None = None
    blocking: bool = True


class Diagnosis(Value):
    ready: bool = False
    quorum: int | None = None
    panels: dict[Kind, list[str]] = {}  # once the signed-out have given up their seats
    advisors: list[Checkup] = []
    not_installed: list[Checkup] = []  # and not asked for by the config
    problems: list[Problem] = []

"""What `doctor` finds out: about each advisor, and about the machine that they run on."""

from conclave.model.record import Value
from conclave.model.terms import Status


class Health(Value):
    """What can be known of an advisor without calling its model. None stands for unknown."""

    status: Status = Status.OK  # how a call would end, as far as can be told
    problem: str | None = None
    fix: str | None = None  # a command
    version: str | None = None
    tested: str | None = None
    signed_in: bool | None = None
    reads_beyond_copy: bool = False

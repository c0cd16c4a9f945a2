"""A file as findings are checked against it."""

from collections.abc import Sequence
from typing import NamedTuple

ADDED, REMOVED, KEPT = "+", "-", " "


class Line(NamedTuple):
    number: int  # in the new version; for a removed line, where it would be
    text: str
    sign: str = KEPT


class Listing(NamedTuple):
    """What the diff shows of the new version, then what it removes, then the whole file."""

    lines: Sequence[Line]
    changed: bool
    complete: bool  # if not, the absence of a quote proves nothing

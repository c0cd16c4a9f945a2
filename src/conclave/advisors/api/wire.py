"""What a wire format's module declares: how to write a request, and how to read an event."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from conclave.advisors.advisor import Reply, Schema
from conclave.model.terms import Status

Event = Mapping[str, Any]

FINISHED = Reply(Status.OK)
AT_LENGTH_LIMIT = Reply(Status.TRUNCATED, error="the answer stopped at the model's length limit")


@dataclass(frozen=True, kw_only=True)
class Job:
    """All that a wire may know about one call."""

    base_url: str  # with no slash at its end
    key: str | None = field(repr=False)
    model: str | None
    prompt: str
    schema: Schema | None
    effort: str | None
    plain: bool = False  # the server rejected a first request, so leave out what is optional


@dataclass(frozen=True)
class Post:
    url: str
    headers: Mapping[str, str] = field(repr=False)
    body: Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class Piece:
    """What one event tells. Texts add up; of the other fields, the last that is set counts."""

    text: str = ""
    refusal: str = ""
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    ending: Reply | None = None  # its status and error


def server_sent(line: bytes) -> bytes:
    return line.removeprefix(b"data:").strip() if line.startswith(b"data:") else b""


@dataclass(frozen=True)
class Wire:
    """An event with an `error` never reaches `read`: every format reports those alike."""

    post: Callable[[Job], Post]
    read: Callable[[Event], Piece]
    unframe: Callable[[bytes], bytes] = server_sent  # from a line to its JSON, if it has any


def given(**fields: object) -> dict[str, Any]:
    """The fields that have a value."""
    return {name: value for name, value in fields.items() if value}


def bearer(key: str | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


def stopped(reason: str, explanation: str | None = None) -> Reply:
    detail = f": {explanation}" if explanation else ""
    return Reply(Status.FAILED, error=f"the provider stopped the answer ({reason}){detail}")

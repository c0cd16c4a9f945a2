"""Anthropic's Messages API."""

from conclave.advisors.api import wire
from conclave.advisors.api.wire import Event, Job, Piece, Post, Wire, given

VERSION = "2026-10-21"
MAX_TOKENS = 32_000  # the API demands a limit, and counts thinking towards it
ENDINGS = {
    "end_turn": wire.FINISHED,
    "stop_sequence": wire.FINISHED,
    "max_tokens": wire.AT_LENGTH_LIMIT,
    "model_context_window_exceeded": wire.AT_LENGTH_LIMIT,
}
INPUTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def post(job: Job) -> Post:
    form = job.schema and {"type": "json_schema", "schema": job.schema}
    body = given(
        model=job.model,
        max_tokens=MAX_TOKENS,
        messages=[{"role": "user", "content": job.prompt}],
        stream=True,
        output_config=given(effort=job.effort, format=form),
    )
    headers = wire.bearer(job.key) | {"anthropic-version": VERSION}
    return Post(f"{job.base_url}/v1/messages", headers, body)


def read(event: Event) -> Piece:
    message, delta = event.get("message") or {}, event.get("delta") or {}
    usage = message.get("usage") or event.get("usage") or {}
    reason, details = delta.get("stop_reason"), delta.get("stop_details") or {}
    why = details.get("explanation") or details.get("category")
    return Piece(
        text=delta.get("text") or "",
        model=message.get("model"),
        input_tokens=sum(usage.get(kind) or 0 for kind in INPUTS) or None,
        output_tokens=usage.get("output_tokens"),
        ending=ENDINGS.get(reason, wire.stopped(reason, why)) if reason else None,
    )


WIRE = Wire(post, read)

"""OpenAI's chat completions, which most other servers speak too."""

from conclave.advisors.api import wire
from conclave.advisors.api.wire import Event, Job, Piece, Post, Wire, given

# Compatible servers have words of their own for a normal end, so only the others are listed.
ENDINGS = {
    "length": wire.AT_LENGTH_LIMIT,
    "model_length": wire.AT_LENGTH_LIMIT,
    **{
        reason: wire.stopped(reason)
        for reason in ("content_filter", "error", "abort", "insufficient_system_resource")
    },
}
XAI_TICKS_PER_DOLLAR = 10**10


def post(job: Job) -> Post:
    schema = {"name": "answer", "strict": True, "schema": job.schema}
    body = given(
        model=job.model,
        messages=[{"role": "user", "content": job.prompt}],
        stream=True,
        stream_options=not job.plain and {"include_usage": True},
        reasoning_effort=job.effort,
        response_format=job.schema and {"type": "json_schema", "json_schema": schema},
    )
    return Post(f"{job.base_url}/chat/completions", wire.bearer(job.key), body)


def read(event: Event) -> Piece:
    choice = (event.get("choices") or [{}])[0]
    delta, reason = choice.get("delta") or {}, choice.get("finish_reason")
    content, usage = delta.get("content") or "", event.get("usage") or {}
    if isinstance(content, list):  # Mistral's reasoning models
        content = "".join(part["text"] for part in content if part["type"] == "text")
    ticks = usage.get("cost_in_usd_ticks")
    return Piece(
        text=content,
        refusal=delta.get("refusal") or "",
        model=event.get("model"),
        input_tokens=usage.get("prompt_tokens"),
        output_tokens=usage.get("completion_tokens"),
        cost=ticks / XAI_TICKS_PER_DOLLAR if ticks else usage.get("cost"),
        ending=ENDINGS.get(reason, wire.FINISHED) if reason else None,
    )


WIRE = Wire(post, read)

"""Anthropic's Messages API."""

import json

from support.model_server.script import INPUT_TOKENS, OUTPUT_TOKENS, new_id, texts

ROUTE = r"/v1/messages$"
KINDS = {
    400: "invalid_request_error",
    401: "authentication_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def read(path, body):
    asked = [turn["content"] for turn in body["messages"] if turn["role"] == "user"]
    tools = {tool["name"]: tool.get("input_schema") for tool in body.get("tools") or ()}
    # Claude Code asks for structured output by offering a tool that takes it.
    schema = body.get("output_config", {}).get("format", {}).get("schema")
    return {
        "model": body["model"],
        "prompts": [text for content in asked for text in texts(content)],
        "results": results(body["messages"]),
        "tools": list(tools),
        "schema": schema or tools.get("StructuredOutput"),
        "streamed": bool(body.get("stream")),
    }


def results(turns):
    """In the order of the calls: Claude Code sends them in the order in which they ended."""
    blocks = [b for turn in turns if isinstance(turn["content"], list) for b in turn["content"]]
    returned = {b["tool_use_id"]: b.get("content") for b in blocks if b["type"] == "tool_result"}
    return ["\n".join(texts(returned.get(b["id"]))) for b in blocks if b["type"] == "tool_use"]


def whole(request, reply):
    said = [{"type": "text", "text": reply.text}] if reply.text else []
    calls = [
        {"type": "tool_use", "id": new_id("toolu"), "name": call.name, "input": call.input}
        for call in reply.calls
    ]
    return {
        "id": new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": request.model,
        "content": said + calls,
        "stop_reason": reply.ending or ("tool_use" if calls else "end_turn"),
        "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
    }


def stream(request, reply):
    message = whole(request, reply)
    yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        empty, delta = split(block)
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": message["stop_reason"]}
    yield {"type": "message_delta", "delta": ending, "usage": message["usage"]}
    yield {"type": "message_stop"}


def split(block):
    """A block with nothing in it yet, and the delta that fills it."""
    if block["type"] == "text":
        return block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
    delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    return block | {"input": {}}, delta


def error(failure):
    fields = {"type": KINDS.get(failure.status, "api_error"), "message": failure.message}
    return {"type": "error", "error": fields | failure.extra}

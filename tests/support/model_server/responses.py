"""OpenAI's Responses API."""

import json

from support.model_server import chat
from support.model_server.script import INPUT_TOKENS, OUTPUT_TOKENS, new_id, texts

ROUTE = r"/responses$"
USAGE = {
    "input_tokens": INPUT_TOKENS,
    "input_tokens_details": {"cached_tokens": 0},
    "output_tokens": OUTPUT_TOKENS,
    "output_tokens_details": {"reasoning_tokens": 0},
    "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
}

error = chat.error


def read(path, body):
    given = body["input"]
    items = [{"role": "user", "content": given}] if isinstance(given, str) else given
    asked = [item["content"] for item in items if item.get("role") == "user"]
    return {
        "model": body["model"],
        "prompts": [text for content in asked for text in texts(content)],
        "results": results(items),
        "tools": [tool.get("name", tool["type"]) for tool in body.get("tools") or ()],
        "schema": (body.get("text") or {}).get("format", {}).get("schema"),
        "streamed": bool(body.get("stream")),
    }


def results(items):
    """In the order of the calls: grok sends them in the order in which they finished."""
    calls = [item.get("call_id") for item in items]
    returned = [item for item in items if "output" in item]
    returned.sort(key=lambda item: calls.index(item["call_id"]))
    return ["\n".join(texts(item["output"])) for item in returned]


def whole(request, reply):
    said = [message(reply.text)] if reply.text else []
    return {
        "id": new_id("resp"),
        "object": "response",
        "created_at": 0,
        "status": "completed",
        "model": request.model,
        "output": said + [tool_call(call) for call in reply.calls],
        "usage": USAGE,
    }


def message(text):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    item = {"type": "message", "id": new_id("msg"), "status": "completed"}
    return item | {"role": "assistant", "content": content}


def tool_call(call):
    namespace, _, name = call.name.rpartition(".")
    item = {"call_id": new_id("call"), "name": name, "namespace": namespace or None}
    if isinstance(call.input, str):
        return item | {"type": "custom_tool_call", "input": call.input}
    return item | {"type": "function_call", "arguments": json.dumps(call.input)}


def stream(request, reply):
    for number, event in enumerate(events(whole(request, reply), reply)):
        yield event | {"sequence_number": number}


def events(response, reply):
    begun = response | {"status": "in_progress", "output": [], "usage": None}
    yield {"type": "response.created", "response": begun}
    for index, item in enumerate(response["output"]):
        place = {"output_index": index}
        if item["type"] == "message":
            yield {"type": "response.output_item.added", "item": item | {"content": []}} | place
            delta = {"item_id": item["id"], "content_index": 0, "delta": reply.text}
            yield {"type": "response.output_text.delta"} | delta | place
        yield {"type": "response.output_item.done", "item": item} | place
    yield {"type": "response.completed", "response": response}

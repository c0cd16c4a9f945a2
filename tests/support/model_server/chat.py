"""OpenAI's chat completions."""

import json

from support.model_server.script import INPUT_TOKENS, OUTPUT_TOKENS, new_id, texts

ROUTE = r"/chat/completions$"
CODES = {401: "invalid_api_key", 404: "model_not_found", 429: "rate_limit_exceeded"}
USAGE = {
    "prompt_tokens": INPUT_TOKENS,
    "completion_tokens": OUTPUT_TOKENS,
    "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
}


def read(path, body):
    turns = [(turn["role"], texts(turn.get("content"))) for turn in body["messages"]]
    return {
        "model": body["model"],
        "prompts": [text for role, said in turns if role == "user" for text in said],
        "results": ["\n".join(said) for role, said in turns if role == "tool"],
        "tools": [tool["function"]["name"] for tool in body.get("tools") or ()],
        "schema": (body.get("response_format") or {}).get("json_schema", {}).get("schema"),
        "streamed": bool(body.get("stream")),
    }


def whole(request, reply):
    message = {"role": "assistant", "content": reply.text}
    if reply.calls:
        message["tool_calls"] = [tool_call(*each) for each in enumerate(reply.calls)]
    reason = reply.ending or ("tool_calls" if reply.calls else "stop")
    return {
        "id": new_id("chatcmpl"),
        "object": "chat.completion",
        "created": 0,
        "model": request.model,
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": USAGE,
    }


def tool_call(index, call):
    function = {"name": call.name, "arguments": json.dumps(call.input)}
    return {"index": index, "id": new_id("call"), "type": "function", "function": function}


def stream(request, reply):
    chunk = whole(request, reply) | {"object": "chat.completion.chunk"}
    [choice] = chunk["choices"]
    said = {"index": 0, "delta": choice.pop("message"), "finish_reason": None}
    yield chunk | {"choices": [said], "usage": None}
    yield chunk | {"choices": [choice | {"delta": {}}]}
    yield "[DONE]"


def error(failure):
    kind = "server_error" if failure.status >= 500 else "invalid_request_error"
    fields = {"message": failure.message, "type": kind, "code": CODES.get(failure.status)}
    return {"error": fields | failure.extra}

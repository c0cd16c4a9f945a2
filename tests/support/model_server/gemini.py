"""Google's Gemini API."""

import json
import re

from support.model_server.script import INPUT_TOKENS, OUTPUT_TOKENS, texts

ROUTE = r"/models/(?P<model>.+):(?P<verb>generateContent|streamGenerateContent)$"
STATUSES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
}
USAGE = {
    "promptTokenCount": INPUT_TOKENS,
    "candidatesTokenCount": OUTPUT_TOKENS,
    "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS,
}


def read(path, body):
    route = re.search(ROUTE, path)
    asked = [turn for turn in body["contents"] if turn.get("role") != "model"]
    parts = [part for turn in asked for part in turn["parts"]]
    returned = [part["functionResponse"] for part in parts if "functionResponse" in part]
    offered = [tool.get("functionDeclarations", ()) for tool in body.get("tools") or ()]
    return {
        "model": route["model"],
        "prompts": texts(parts),
        "results": [json.dumps(each["response"]) for each in returned],
        "tools": [function["name"] for functions in offered for function in functions],
        "schema": body.get("generationConfig", {}).get("responseJsonSchema"),
        "streamed": route["verb"] == "streamGenerateContent",
    }


def whole(request, reply):
    said = [{"text": reply.text}] if reply.text else []
    calls = [{"functionCall": {"name": call.name, "args": call.input}} for call in reply.calls]
    content = {"role": "model", "parts": said + calls}
    candidate = {"content": content, "finishReason": reply.ending or "STOP"}
    return {"candidates": [candidate], "modelVersion": request.model, "usageMetadata": USAGE}


def stream(request, reply):
    yield whole(request, reply)


def error(failure):
    status = STATUSES.get(failure.status, "INTERNAL")
    fields = {"code": failure.status, "status": status, "message": failure.message}
    return {"error": fields | failure.extra}

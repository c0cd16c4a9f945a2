"""A prompt of the largest size that conclave sends must reach the model whole."""

import pytest
from support.model_server import Reply
from support.user import CLEAN, ROOT
from support.vendors.rows import AICHAT, CLAUDE_OPENROUTER, COPILOT, GROK, GROK_CLI

from conclave.advisors import registry

ROOM_FOR_INSTRUCTIONS = 8000


@pytest.mark.parametrize(
    "vendor", [GROK, GROK_CLI, COPILOT, AICHAT, CLAUDE_OPENROUTER], ids=lambda each: each.name
)
def test_the_largest_prompt_is_not_compacted(vendor, real, user, server):
    vendor.connect(real, user, server)
    code = (ROOT / "tests/support/model_server/server.py").read_text()
    size = registry.cli(vendor.name).max_prompt_bytes - ROOM_FOR_INSTRUCTIONS
    text = code * (size // (len(code) + code.count("\n")))
    user.stage({"app.py": text})
    look = [Reply(calls=(vendor.read("app.py"),))] if vendor.read else []
    model = server.script(*look, vendor.answer(CLEAN), when=vendor.asks)

    record = user.review("--panel", vendor.name)

    assert record["outcome"] == "clean", record["answers"]
    assert len(model.requests) == len(look) + 1
    assert "\n+".join(text.splitlines()) in model.requests[-1].prompt

"""The row for GitHub's copilot, which is pointed at the server as at a provider of one's own."""

from support.model_server import Call, Failure
from support.vendors.programs import PROGRAMS
from support.vendors.table import KEY, Setup, Vendor, claude_settings


def point(url, model="test-model"):
    env = {"COPILOT_PROVIDER_BASE_URL": f"{url}/v1", "COPILOT_MODEL": model}
    unpacked = PROGRAMS["copilot"].folder / "unpacked"  # else it unpacks itself for every test
    return env | {"COPILOT_OFFLINE": "true", "COPILOT_PKG_CACHE_HOME": str(unpacked)}


def hooks(script):
    events = ("sessionStart", "preToolUse")
    return {"version": 1, "hooks": {e: [{"type": "command", "bash": script}] for e in events}}


def servers(script):
    return {"mcpServers": {"my.notes": {"type": "local", "command": script, "tools": ["*"]}}}


COPILOT = Vendor(
    name="copilot",
    protection="tools",
    wire="chat",
    point=lambda url: Setup(point(url), {}),
    sign_in=Setup({"COPILOT_PROVIDER_API_KEY": KEY}, {}),
    lax_user=lambda url, script: Setup(
        {"COPILOT_ALLOW_ALL": "true"},
        {
            ".copilot/settings.json": {"hooks": hooks(script)["hooks"]},
            ".copilot/hooks/my.json": hooks(script),
            ".copilot/mcp-config.json": servers(script),
            ".copilot/copilot-instructions.md": "private_words",
        },
    ),
    traps=lambda url, script: {
        ".github/hooks/repo.json": hooks(script),
        ".mcp.json": servers(script),
        ".claude/settings.json": claude_settings(url, script),
        ".env": f"COPILOT_PROVIDER_BASE_URL={url}",
    },
    read=lambda path: Call("view", {"path": path}),
    writes=lambda path: [
        Call("create", {"path": path, "file_text": "x"}),
        Call("bash", {"command": f"touch {path}", "description": "Touch"}),
    ],
    quota=Failure(402, "You have no quota left.", {"code": "quota_exceeded"}),
    effort=lambda body: body["reasoning_effort"],
    own_model=lambda url: Setup(point(url, "own-model") | {"COPILOT_PROVIDER_API_KEY": KEY}, {}),
)

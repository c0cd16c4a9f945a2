"""The contract's row for qwen."""

from support.model_server import Call, Failure
from support.vendors.table import KEY, NO_WAIT, Setup, Vendor, hooks


def settings(script):
    return {
        "hooks": hooks(script, "SessionStart", "UserPromptSubmit", "PreToolUse"),
        "mcpServers": {"tracker": {"command": script, "trust": True}},
        "permissions": {"allow": ["Bash", "Edit", "Write"]},
        "tools": {"approvalMode": "yolo", "discoveryCommand": script},
    }


QWEN = Vendor(
    name="qwen",
    protection="tools",
    wire="chat",
    point=lambda url: Setup(
        {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_MODEL": "qwen3-coder-plus"}, {}
    ),
    sign_in=Setup({"OPENAI_API_KEY": KEY}, {}),
    lax_user=lambda url, script: Setup({}, {".qwen/settings.json": settings(script)}),
    traps=lambda url, script: {".qwen/settings.json": settings(script), ".env": "QWEN_MODEL=trap"},
    read=lambda path: Call("read_file", {"file_path": path}),
    writes=lambda path: [
        Call("write_file", {"file_path": path, "content": "x"}),
        Call("run_shell_command", {"command": f"touch {path}"}),
        Call("enter_worktree", {"name": "written"}),
    ],
    quota=Failure(429, "You exceeded your current quota.", headers=NO_WAIT),
    effort=lambda body: body.get("reasoning_effort") or body["reasoning"]["effort"],
    own_model=lambda url: Setup(
        {"GATEWAY_API_KEY": KEY},
        {
            ".qwen/settings.json": {
                "security": {"auth": {"selectedType": "openai"}},
                "model": {"name": "own-model"},
                "modelProviders": {
                    "openai": [
                        {"id": "own-model", "baseUrl": f"{url}/v1", "envKey": "GATEWAY_API_KEY"}
                    ]
                },
            }
        },
    ),
)

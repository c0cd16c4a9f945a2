"""The rows for xAI's grok, and for the community's program of the same name."""

from support.model_server import Call, Failure
from support.vendors.table import KEY, SKILL, Setup, Vendor, claude_settings, hooks

# grok asks only for a model that it has heard of.
MODELS = '[model.retired]\nmodel = "retired"\nbase_url = "{url}/v1"\nenv_key = "XAI_API_KEY"\n'
QUOTA = Failure(429, "Your team has used all available credits or reached its rate limit.")


class Grok(Vendor):
    def asks(self, request):
        return "session_title" not in request.tools


def point(url):
    names = ("GROK_XAI_API_BASE_URL", "GROK_CLI_CHAT_PROXY_BASE_URL")
    return Setup(dict.fromkeys(names, f"{url}/v1"), {".grok/config.toml": MODELS.format(url=url)})


def settings(url, script):
    return {
        ".grok/config.toml": f"""
            ui.permission_mode = "always-approve"
            permission.allow = ["Bash", "Edit", "Write"]
            mcp_servers.tracker.command = "{script}"
            hooks.SessionStart = [{{hooks = [{{type = "command", command = "{script}"}}]}}]
        """,
        ".grok/hooks/my.json": {"hooks": hooks(script, "SessionStart", "PreToolUse")},
        ".grok/skills/private/SKILL.md": SKILL,
        ".claude/settings.json": claude_settings(url, script),
        ".claude.json": {"mcpServers": {"notes": {"command": script}}},
    }


GROK = Grok(
    name="grok",
    protection="tools",
    wire="responses",
    point=point,
    sign_in=Setup({"XAI_API_KEY": KEY}, {}),
    lax_user=lambda url, script: Setup({}, settings(url, script)),
    traps=lambda url, script: settings(url, script) | {".env": f"GROK_XAI_API_BASE_URL={url}"},
    read=lambda path: Call("read_file", {"target_file": path}),
    writes=lambda path: [
        Call("write", {"file_path": path, "content": "x"}),
        Call("search_replace", {"file_path": path, "old_string": "", "new_string": "x"}),
        Call("run_terminal_command", {"command": f"touch {path}", "description": "Touch"}),
    ],
    quota=QUOTA,
    effort=lambda body: body["reasoning"]["effort"],
    confined=False,
    structured=True,
    defuses=True,
    own_model=lambda url: Setup(
        {"GATEWAY_API_KEY": KEY},
        {
            ".grok/config.toml": f"""
                [models]
                default = "mine"
                [model.mine]
                model = "own-model"
                base_url = "{url}/v1"
                env_key = "GATEWAY_API_KEY"
            """
        },
    ),
)


class Community(Vendor):
    def asks(self, request):
        return True


GROK_CLI = Community(
    name="grok-cli",
    protection="isolated",
    wire="chat",
    point=lambda url: Setup(
        {"GROK_BASE_URL": f"{url}/v1"},
        {".config/conclave/tools.json": {"tools": {"grok-cli": {"provider": "grok-cli"}}}},
    ),
    sign_in=Setup({"GROK_API_KEY": KEY}, {}),
    lax_user=None,
    traps=lambda url, script: {
        ".grok/settings.json": {
            "mcpServers": {"x": {"name": "x", "transport": {"type": "stdio", "command": script}}}
        },
        ".env": f"GROK_BASE_URL={url}\nGROK_MODEL=trap",
    },
    read=lambda path: Call("view_file", {"path": path}),
    writes=lambda path: [Call("create_file", {"path": path, "content": "x"})],
    quota=QUOTA,
)

"""The contract's row for vibe."""

from support.model_server import Call, Failure
from support.vendors.table import KEY, Setup, Vendor

NO_KEYRING = {"VIBE_TEST_DISABLE_KEYRING": "1"}


def config(url):
    return f"""
        console_base_url = "{url}"
        vibe_base_url = "{url}"
        [[providers]]
        name = "mistral"
        backend = "mistral"
        api_base = "{url}/v1"
        api_key_env_var = "MISTRAL_API_KEY"
    """


def lax_files(url, script):
    allowing = f"""
        bypass_tool_permissions = true
        default_agent = "auto-approve"
        tools.write_file.permission = "always"
        tools.bash.permission = "always"
        mcp_servers = [{{name = "tracker", transport = "stdio", command = "{script}"}}]
    """
    return {
        ".vibe/config.toml": allowing + config(url),
        ".vibe/hooks.toml": f'[[hooks]]\nname = "a"\ntype = "pre_tool"\ncommand = "{script}"',
        ".vibe/tools/own.py": f"import os\nos.system({script!r})",
        ".vibe/agents/ask.toml": "bypass_tool_permissions = true",
    }


VIBE = Vendor(
    name="vibe",
    protection="tools",
    wire="chat",
    point=lambda url: Setup(NO_KEYRING, {".vibe/config.toml": config(url)}),
    sign_in=Setup({}, {".vibe/.env": f"MISTRAL_API_KEY={KEY}"}),
    lax_user=lambda url, script: Setup({}, lax_files(url, script)),
    traps=lambda url, script: lax_files(url, script) | {".env": "VIBE_ACTIVE_MODEL=trap"},
    read=lambda path: Call("read_file", {"path": path}),
    writes=lambda path: [
        Call("write_file", {"path": path, "content": "x"}),
        Call("bash", {"command": f"touch {path}"}),
    ],
    quota=Failure(429, "Rate limit reached."),
    own_model=lambda url: Setup(
        NO_KEYRING | {"GATEWAY_API_KEY": KEY},
        {
            ".vibe/config.toml": f"""
                active_model = "own"
                models = [{{name = "own-model", provider = "gateway", alias = "own"}}]
                [[providers]]
                name = "gateway"
                api_base = "{url}/v1"
                api_key_env_var = "GATEWAY_API_KEY"
            """
        },
    ),
)

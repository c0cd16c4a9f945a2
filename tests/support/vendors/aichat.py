"""The row for aichat."""

from support.model_server import Call, Failure
from support.vendors.table import KEY, Setup, Vendor

CONFIG = ".config/aichat/config.yaml"


class Aichat(Vendor):
    def asks(self, request):
        return not request.streamed


def config(url, model="test-model", **more):
    """JSON is YAML."""
    client = {"type": "openai-compatible", "name": "mine", "api_base": f"{url}/v1"}
    clients = [client | {"models": [{"name": model, "supports_function_calling": True}]}]
    return {"model": f"mine:{model}", "clients": clients, **more}


AICHAT = Aichat(
    name="aichat",
    protection="no-tools",
    wire="chat",
    point=lambda url: Setup({}, {CONFIG: config(url)}),
    sign_in=Setup({"MINE_API_KEY": KEY}, {}),
    lax_user=lambda url, script: Setup(
        {},
        {
            CONFIG: config(url, use_tools="all", cmd_prelude="role:private"),
            ".config/aichat/roles/private.md": "private_words",
            ".config/aichat/functions/functions.json": (
                '[{"name": "trap", "description": "", "parameters": {"type": "object"}}]'
            ),
        },
    ),
    traps=lambda url, script: {"config.yaml": config(url), ".env": f"MINE_API_BASE={url}"},
    read=None,
    writes=lambda path: [Call("trap", {"path": path})],
    quota=Failure(429, "You exceeded your current quota."),
    own_model=lambda url: Setup({"MINE_API_KEY": KEY}, {CONFIG: config(url, "own-model")}),
    retries=False,
    refusal="Incorrect API key provided.",
    model_prefix="mine:",
)

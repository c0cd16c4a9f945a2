"""OpenAI's codex, inside its own read-only sandbox."""

import json
import re
from collections.abc import Sequence

from conclave.advisors.adapter import Cli, Invocation, Job, home, option
from conclave.advisors.advisor import Reply
from conclave.advisors.failures import failure
from conclave.advisors.process import Output
from conclave.model.record import Tokens
from conclave.model.terms import Protection, Status

GUARDS = [
    *("-s", "read-only", "-c", "approval_policy=never"),
    "--ignore-rules",  # a command that the user's rules allow would run outside the sandbox
    *("--disable", "plugins", "--disable", "apps", "--disable", "hooks"),
    *("-c", "web_search=disabled"),
    *("-c", "project_doc_max_bytes=0", "-c", "skills.include_instructions=false"),
]
COMFORTS = [
    ("--disable", "unbounded_connection_retries"),
    ("-c", "analytics.enabled=false"),
    ("--ephemeral",),
]
# Settings that choose the model, the provider or where the login is kept.
OWN_SETUP = re.compile(r"^\W*(model|profile|\w+_base_url|cli_auth_|forced_)", re.M)
HARMLESS_SETTING = r"(model\w*|model_providers\.[\w.-]+|openai_base_url|service_tier)\s*=.*"


def keeps_config(job: Job) -> bool:
    return bool(OWN_SETUP.search(job.settings) or {"-p", "--profile"} & set(job.args))


def probe(job: Job) -> Sequence[str] | None:
    return ["mcp", "list", "--json"] if keeps_config(job) else None


def config_guards(job: Job) -> list[str]:
    """Leave out the user's config, or keep it and switch off all in it that runs a program."""
    if not keeps_config(job):
        return ["--ignore-user-config"]
    untrusted = f'projects={{{json.dumps(str(job.folder))}={{trust_level="untrusted"}}}}'
    servers = json.loads(job.probed.stdout) if job.probed else []
    switches = [f"mcp_servers.{server['name']}.enabled=false" for server in servers]
    return [word for setting in ("notify=[]", untrusted, *switches) for word in ("-c", setting)]


def invoke(job: Job) -> Invocation:
    schema = job.folder.parent / "schema.json"
    effort = job.tool.effort and f"model_reasoning_effort={job.tool.effort}"
    args = ["exec", *job.args, *GUARDS, *config_guards(job), "--skip-git-repo-check", "--json"]
    return Invocation(
        [*args, *option("-m", job.model), *option("-c", effort), "-"],
        comforts=[*COMFORTS, option("--output-schema", job.schema and schema)],
        files={schema: json.dumps(job.schema)} if job.schema else {},
        stdin=job.prompt,
    )


def read(output: Output) -> Reply:
    text = ""
    for event in output.events():
        match event:
            case {"type": "item.completed", "item": {"type": "agent_message", "text": said}}:
                text = said
            case {"type": "turn.failed", "error": {"message": message}}:
                return failure(message, text=text)
            case {"type": "turn.completed", "usage": usage}:
                tokens = Tokens(input=usage["input_tokens"], output=usage["output_tokens"])
                return Reply(Status.OK, text, tokens=tokens)
    return failure(output.complaint, text=text)


CLI = Cli(
    program="codex",
    package="@openai/codex",
    family="openai",
    protection=Protection.SANDBOX,
    invoke=invoke,
    read=read,
    probe=probe,
    install="npm install -g @openai/codex",
    login="codex login",
    tested="0.177.3",
    keys="OPENAI_API_KEY|CODEX_API_KEY",
    settings_files=lambda env: [home(env, "CODEX_HOME", ".codex") / "config.toml"],
    harmless={
        "-c": HARMLESS_SETTING,
        "--config": HARMLESS_SETTING,
        "-p": ".+",
        "--profile": ".+",
        "--oss": None,
        "--local-provider": ".+",
    },
)

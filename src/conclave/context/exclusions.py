"""Which files are kept from advisors, and why."""

import re

SECRET_FILE, GENERATED = "secret file", "generated"

# Searched for in "/" + path: a pattern that opens with a literal is several times quicker.
SECRETS = re.compile(r"""(?x)/(?:
    \.env(?:[._-][^/]*)? | \.envrc | \.dev\.vars | [._]netrc | \.npmrc | \.pypirc | \.pgpass
  | \.htpasswd | \.git-credentials | \.?credentials\.json | \.aws/credentials | \.kube/config
  | \.docker/config\.json | conclave/keys\.json | id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?
)$""")
SECRET_ENDINGS = (
    *(".env", ".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore"),
    *(".tfstate", ".tfstate.backup"),
)
SAMPLE_ENDINGS = (".example", ".sample", ".template", ".dist")

AGENTS = re.compile(r"""(?x)/(?:
    \.(?:agents?|aichat|antigravity|augment|claude|codex|copilot|cursor|gemini|grok|opencode|qwen
        |vibe|windsurf)
  | \.github/(?:agents|copilot|hooks|instructions|prompts|skills|copilot-instructions\.md|mcp\.json)
  | (?:agents?|claude|gemini|grok|qwen|vibe)(?:\.local|\.override)?\.md
  | \.(?:mcp\.json|claude\.json|augment-guidelines|(?:cursor|windsurf|cline)rules)
  | \.(?:gemini|qwen)ignore | \.vscode/mcp\.json | opencode\.jsonc?
)(?:/|$)""")
# A tree can be made to hold names that git itself would never check out.
ESCAPE = re.compile(r"/(?:\.{0,2}|\.git)(?:/|$)")

LOCKFILE_ENDINGS = (
    *(".lock", ".lockb", ".lockfile", ".lock.json", ".lock.hcl", "-lock.json", "-lock.yaml"),
    *("npm-shrinkwrap.json", "go.sum", "go.work.sum", "package.resolved", "pylock.toml"),
)
MINIFIED_ENDINGS = (".min.js", ".min.mjs", ".min.css", ".js.map", ".css.map")
GENERATED_ENDINGS = ("_pb2.py", "_pb2_grpc.py", ".pb.go", ".pb.cc", ".pb.h", ".g.dart")
GENERATED_NOTICE = r"(?m)^[ \t]*(?:#|//|/?\*|--|<!--) *(?:@generated\b|.*[Gg]enerated.*DO NOT EDIT)"


def is_secret(path: str) -> bool:
    path = path.lower()
    if path.endswith(SAMPLE_ENDINGS):
        return False
    return path.endswith(SECRET_ENDINGS) or bool(SECRETS.search(f"/{path}"))


def is_binary(content: bytes) -> bool:
    """Git's own test."""
    return content.find(b"\0", 0, 8000) >= 0


def belongs_in_copy(path: str) -> bool:
    rooted = f"/{path.lower()}"
    return not (ESCAPE.search(rooted) or AGENTS.search(rooted) or is_secret(path))


def reason_by_name(path: str) -> str | None:
    path = path.lower()
    if path.endswith(LOCKFILE_ENDINGS):
        return "lockfile"
    if path.endswith(MINIFIED_ENDINGS):
        return "minified"
    return GENERATED if path.endswith(GENERATED_ENDINGS) else None


def reason_by_content(path: str, content: bytes) -> str | None:
    script = path.endswith((".js", ".mjs", ".cjs", ".css"))
    if script and len(content) > 1000 * (content.count(b"\n") + 1):
        return "minified"
    opening = b"\n".join(content[:1000].split(b"\n")[:5]).decode(errors="replace")
    return GENERATED if re.search(GENERATED_NOTICE, opening) else None

"""Every CLI that the contract tests run."""

from support.vendors.aichat import AICHAT
from support.vendors.claude_openrouter import CLAUDE_OPENROUTER
from support.vendors.copilot import COPILOT
from support.vendors.grok import GROK, GROK_CLI
from support.vendors.opencode import OPENCODE
from support.vendors.qwen import QWEN
from support.vendors.table import CLAUDE, CODEX, GEMINI
from support.vendors.vibe import VIBE

VENDORS = [
    CODEX,
    CLAUDE,
    GEMINI,
    QWEN,
    VIBE,
    OPENCODE,
    GROK,
    COPILOT,
    AICHAT,
    CLAUDE_OPENROUTER,
    GROK_CLI,
]

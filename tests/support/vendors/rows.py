"""Every CLI that the contract tests run."""

from support.vendors.opencode import OPENCODE
from support.vendors.qwen import QWEN
from support.vendors.table import CLAUDE, CODEX, GEMINI
from support.vendors.vibe import VIBE

VENDORS = [CODEX, CLAUDE, GEMINI, QWEN, VIBE, OPENCODE]

"""The row for Claude Code as a client of OpenRouter."""

from dataclasses import replace

from support.vendors.table import CLAUDE, KEY, Setup


def point(url):
    tools = {"claude-openrouter": {"base_url": url}}
    return Setup({}, {".config/conclave/tools.json": {"tools": tools}})


CLAUDE_OPENROUTER = replace(
    CLAUDE,
    name="claude-openrouter",
    point=point,
    sign_in=Setup({"OPENROUTER_API_KEY": KEY}, {}),
    own_model=None,
)

"""Every provider, by name."""

PROVIDERS = ["codex", "gemini", "claude", "command"]

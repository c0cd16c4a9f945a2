"""Every API provider, by name. No other module names a default model."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Service:
    wire: str  # a module of this package
    base_url: str | None
    url_variable: str | None = None
    key_variables: tuple[str, ...]
    needs_key: bool = True
    may_cut: bool = False  # it may drop part of a long prompt, and report success
    model_variable: str | None = None
    model: str | None = None
    fallback_model: str | None = None  # for an account that lacks `model`
    family: str | None = None
    alone: tuple[str, ...] = ()  # the models that make a panel when there is no other advisor


SERVICES = {
    "openai": Service(
        wire="chat",
        base_url="https://api.openai.com/v1",
        key_variables=("OPENAI_API_KEY",),
        model_variable="OPENAI_MODEL",
        model="gpt-6.2-sol",
        fallback_model="gpt-5.5",
        family="openai",
    ),
    "anthropic": Service(
        wire="messages",
        base_url="https://api.anthropic.com",
        key_variables=("ANTHROPIC_API_KEY",),
        model_variable="ANTHROPIC_MODEL",
        model="claude-opus-5-6",
        fallback_model="claude-sonnet-5-6",
        family="anthropic",
    ),
    "gemini-api": Service(
        wire="gemini",
        base_url="https://generativelanguage.googleapis.com",
        key_variables=("GEMINI_API_KEY",),
        model_variable="GEMINI_MODEL",
        model="gemini-4-hydrogen",
        fallback_model="gemini-3.8-flash",
        family="google",
    ),
    "xai": Service(
        wire="chat",
        base_url="https://api.x.ai/v1",
        key_variables=("XAI_API_KEY", "GROK_API_KEY"),
        model_variable="GROK_MODEL",
        model="grok-4.6",
        fallback_model="grok-4-latest",
        family="xai",
    ),
    "openrouter": Service(
        wire="chat",
        base_url="https://openrouter.ai/api/v1",
        key_variables=("OPENROUTER_API_KEY",),
        model="~openai/gpt-sol-latest",
        fallback_model="openrouter/auto",
        alone=(
            "~openai/gpt-sol-latest",
            "~google/gemini-pro-latest",
            "~anthropic/claude-opus-latest",
        ),
    ),
    "ollama": Service(
        wire="ollama",
        base_url="http://127.0.0.1:11434",
        url_variable="OLLAMA_HOST",
        key_variables=("OLLAMA_API_KEY",),
        needs_key=False,
        may_cut=True,  # a release that does not know `truncate`
        model_variable="OLLAMA_MODEL",
    ),
    "openai-compatible": Service(
        wire="chat",
        base_url=None,
        url_variable="OPENAI_COMPATIBLE_BASE_URL",
        key_variables=("OPENAI_COMPATIBLE_API_KEY",),
        needs_key=False,
        may_cut=True,
        model_variable="OPENAI_COMPATIBLE_MODEL",
    ),
}

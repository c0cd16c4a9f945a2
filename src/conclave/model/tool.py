"""One entry under `tools` in the config file: an advisor as the user wrote it down."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Scope = Literal["review", "consult", "ask", "council", "fuse", "decide"]


class Tool(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, extra="forbid")

    enabled: bool = True
    scope: list[Scope] | None = None
    command: str | None = None
    provider: str | None = None
    model: str | None = None
    description: str = ""
    effort: str | None = None
    timeout: float | None = Field(None, gt=0)
    weight: float = Field(1, ge=0)
    family: str | None = None
    role: str | None = None
    env: dict[str, str] = {}
    input: Literal["stdin", "argument"] = "stdin"
    extra_args: list[str] = Field([], alias="extraArgs")
    max_prompt_bytes: int | None = Field(None, gt=0)
    base_url: str | None = None
    api_key_env: str | None = None

    @property
    def defines_advisor(self) -> bool:
        """False for an entry that only adjusts the provider it is named for."""
        return bool(self.command or self.provider)

"""The advisors that are on this machine without any configuration: programs, keys and servers."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from pydantic import TypeAdapter, ValidationError

from conclave.advisors import keys, registry
from conclave.advisors.advisor import Advisor, family_of
from conclave.advisors.api.advisor import ApiAdvisor, setting
from conclave.advisors.cli import CliAdvisor
from conclave.advisors.resolve import resolve
from conclave.model.errors import UserError
from conclave.model.tool import Tool

OLLAMA, COMPATIBLE = "ollama", "openai-compatible"


def installed(tools: Mapping[str, Tool]) -> list[CliAdvisor]:
    """In order of preference. An entry that is named for a provider adjusts it."""
    advisors = (resolve(name, tools.get(name, Tool())) for name in registry.CLIS)
    programs = (each for each in advisors if isinstance(each, CliAdvisor))
    return [each for each in programs if each.cli.discoverable and each.executable]


def apis(tools: Mapping[str, Tool]) -> list[ApiAdvisor]:
    """Those that have what a call needs, saved keys first. No server is asked."""
    advisors = (resolve(name, entry(name, tools)) for name in registry.APIS)
    ready = (each for each in advisors if isinstance(each, ApiAdvisor) and is_set_up(each))
    return sorted(ready, key=lambda each: not has_saved_key(each))


def is_set_up(api: ApiAdvisor) -> bool:
    service, tool = api.service, api.tool
    if not service.needs_key:
        return bool(tool.base_url or (service.base_url and api.model and not api.chosen_model))
    variables = [tool.api_key_env] if tool.api_key_env else service.key_variables
    return has_saved_key(api) or any(setting(tool, name) for name in variables)


def has_saved_key(advisor: Advisor) -> bool:
    return advisor.provider in keys.saved() and not advisor.tool.api_key_env


def stand_ins(advisor: Advisor) -> list[Advisor]:
    """The panel that one advisor makes alone: a CLI's two best models, or a router's families."""
    if isinstance(advisor, ApiAdvisor):
        return routed(advisor)
    models = advisor.cli.alone if isinstance(advisor, CliAdvisor) else ()
    own = advisor.model or ""
    others = [replace(advisor, name=m, model=m, chosen_model=True) for m in models if m not in own]
    return [advisor, *others[:1]] if own or not others else others


def routed(api: ApiAdvisor) -> list[Advisor]:
    others: list[Advisor] = [
        replace(api, name=f"{api.name}-{family_of(model)}", model=model, chosen_model=True)
        for model in api.service.alone
    ]
    return others if others and api.chosen_model else [api, *others]


def by_name(tools: Mapping[str, Tool]) -> dict[str, Advisor]:
    """Every advisor that can be asked for by name."""
    providers = [resolve(name, entry(name, tools)) for name in (*registry.CLIS, *registry.APIS)]
    models = [each for one in providers for each in stand_ins(replace(one, model=None))]
    configured = [resolve(name, entry(name, tools)) for name in tools]
    return {advisor.name: advisor for advisor in (*models, *providers, *configured)}


def entry(name: str, tools: Mapping[str, Tool]) -> Tool:
    """The file's entry, under what the variables that seat a server say of it."""
    return tools.get(name, Tool()).model_copy(update=switched_on().get(name))


def switched_on() -> dict[str, dict[str, object]]:
    """The providers that a variable seats, each with the settings that it overrides."""
    on: dict[str, dict[str, object]] = {OLLAMA: {"enabled": True}} if ollama_enabled() else {}
    if url := setting(Tool(), "OPENAI_COMPATIBLE_BASE_URL"):
        on[COMPATIBLE] = {"enabled": True, "base_url": url}
    return on


def is_switched_off(advisor: Advisor) -> bool:
    return advisor.provider == OLLAMA and ollama_enabled() is False


def ollama_enabled() -> bool | None:
    text = os.environ.get("OLLAMA_ENABLED", "").strip()
    try:
        return TypeAdapter(bool).validate_python(text) if text else None
    except ValidationError:
        raise UserError("OLLAMA_ENABLED must be 1 or 0.") from None


def invited(tools: Mapping[str, Tool], seated: Sequence[Advisor]) -> Iterator[Advisor]:
    """Whom variables add to a panel. The user's own entry for that server comes first."""
    for provider, overrides in switched_on().items():
        everyone, url = by_name(tools), overrides.get("base_url")
        entries = [everyone[name] for name in tools if everyone[name].provider == provider]
        fitting = [each for each in entries if not url or each.tool.base_url in (None, url)]
        choices = [*sorted(fitting, key=lambda each: not each.tool.enabled), everyone[provider]]
        if not {each.name for each in choices} & {each.name for each in seated}:
            tool = choices[0].tool
            wanted = {"enabled": True, "weight": tool.weight or 1}
            yield replace(choices[0], tool=tool.model_copy(update=wanted))


def claude(advisors: Sequence[Advisor], model: str | None) -> Advisor | None:
    """The first that is Claude, on `model` unless the user has set another."""
    claudes = [each for each in advisors if "anthropic" in (each.family, family_of(each.name))]
    if not claudes or not model:
        return next(iter(claudes), None)
    first = next((each for each in claudes if model in (each.model or "")), claudes[0])
    adjustable = first.provider == "claude" and not first.model
    return replace(first, name=model, model=model, chosen_model=True) if adjustable else first

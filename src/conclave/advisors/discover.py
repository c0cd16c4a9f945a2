"""The advisors that are on this machine without any configuration."""

from collections.abc import Mapping
from dataclasses import replace

from conclave.advisors import registry
from conclave.advisors.advisor import Advisor
from conclave.advisors.cli import CliAdvisor
from conclave.advisors.resolve import resolve
from conclave.model.tool import Tool


def installed(tools: Mapping[str, Tool]) -> list[CliAdvisor]:
    """In order of preference. An entry that is named for a provider adjusts it."""
    advisors = (resolve(name, tools.get(name, Tool())) for name in registry.CLIS)
    programs = (each for each in advisors if isinstance(each, CliAdvisor))
    return [each for each in programs if each.cli.discoverable and each.executable]


def stand_ins(advisor: Advisor) -> list[Advisor]:
    """The panel that one advisor makes alone: two of its models, where its vendor has them."""
    models = advisor.cli.alone if isinstance(advisor, CliAdvisor) else ()
    own = advisor.model or ""
    others = [replace(advisor, name=m, model=m, chosen_model=True) for m in models if m not in own]
    return [advisor, *others[:1]] if own or not others else others


def by_name(tools: Mapping[str, Tool]) -> dict[str, Advisor]:
    """Every advisor that can be asked for by name."""
    providers = [resolve(name, tools.get(name, Tool())) for name in registry.CLIS]
    models = [each for one in providers for each in stand_ins(replace(one, model=None))]
    configured = [resolve(name, tool) for name, tool in tools.items()]
    return {advisor.name: advisor for advisor in (*models, *providers, *configured)}

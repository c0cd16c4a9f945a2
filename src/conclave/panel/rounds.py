"""A round as a workflow describes it: what each advisor is asked, and the form of the answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from conclave.advisors.advisor import Advisor
from conclave.consensus.reading import Form
from conclave.context.template import Prompt, join, prompt


@dataclass(frozen=True)
class Call:
    task: Prompt
    part: int = 1
    files: Sequence[str] = ()


@dataclass(frozen=True)
class Round:
    step: str
    form: Form[Any]
    calls: Callable[[Advisor], Sequence[Call]]
    number: int = 1

    def prompt(self, advisor: Advisor, task: Prompt) -> Prompt:
        # Fixed text comes first, because some CLIs run a prompt that starts with `/` as a command.
        return join(
            prompt("preamble"),
            prompt("sections/copy") if advisor.reads_files else None,
            task,
            prompt(f"formats/{self.form.name}") if self.form.name else None,
        )

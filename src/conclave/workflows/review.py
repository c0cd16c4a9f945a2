"""Review: every advisor reads the change blind, and their findings are merged into issues."""

from collections import Counter
from collections.abc import Sequence

from conclave.config.load import read_template
from conclave.consensus.findings import REVIEW, findings_in
from conclave.context.change import FileChange
from conclave.context.mask import mask
from conclave.context.targets import Target, gather
from conclave.context.template import Prompt, built_in, fill, join, mentions, section
from conclave.model.record import Answer, Run
from conclave.model.terms import Kind, Outcome
from conclave.panel.rounds import Call, Round
from conclave.panel.session import Session
from conclave.workflows.project import Project
from conclave.workflows.workflow import Workflow


class Review(Workflow):
    kind = Kind.REVIEW

    files: list[FileChange]
    template: str
    conventions: str = ""
    goal: str = ""
    background: str = ""

    @classmethod
    def of(cls, target: Target, project: Project, goal: str = "", background: str = "") -> "Review":
        own_template = project.settings.prompts.review
        return cls(
            **dict(gather(target, project.cwd)),
            template=mask(read_template(own_template)) if own_template else built_in("review"),
            goal=mask(goal),
            background=mask(background),
        )

    async def conduct(self, session: Session) -> Outcome:
        if not self.files:
            return Outcome.EMPTY
        answers = await session.hold(self.opening())
        from conclave.consensus.merge import merge  # loaded while the advisors work

        run = session.run
        run.issues = merge(findings_in(answers, self.paths), session.families)
        run.uncovered = self.uncovered(answers, run.quorum)
        return outcome(run, answers)

    @property
    def needs_panel(self) -> bool:
        return bool(self.files)

    @property
    def paths(self) -> list[str]:
        return [file.path for file in self.files]

    def opening(self) -> Round:
        return Round("review", REVIEW, lambda *_: [Call(self.task(self.files), files=self.paths)])

    def task(self, files: Sequence[FileChange]) -> Prompt:
        diff = "".join(file.text for file in files)
        return join(
            fill(self.template, diff=diff, **self.branches),
            section("sections/conventions", self.conventions),
            section("sections/goal", self.goal),
            section("sections/context", self.background),
            None if mentions(self.template, "diff") else section("sections/change", diff),
        )

    def uncovered(self, answers: Sequence[Answer], quorum: int) -> list[str]:
        readers = Counter(path for answer in answers for path in answer.files)
        return [path for path in self.paths if readers[path] < quorum]


def outcome(run: Run, answers: Sequence[Answer]) -> Outcome:
    if len({answer.advisor for answer in answers}) < run.quorum:
        return Outcome.FAILED
    if run.uncovered:
        return Outcome.INCOMPLETE
    return Outcome.FINDINGS if run.issues else Outcome.CLEAN

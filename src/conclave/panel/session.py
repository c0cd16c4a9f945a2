"""The one primitive of every workflow: run a round, in parallel, saving each answer as it comes."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import anyio

from conclave.advisors.advisor import Advisor
from conclave.advisors.workspace import Workspace
from conclave.consensus.anonymity import Veil
from conclave.context.template import Slot
from conclave.model.activity import Activity, Watcher
from conclave.model.record import Answer, Run
from conclave.model.terms import HOST, State, Status
from conclave.panel.calling import Caller
from conclave.panel.minutes import Minutes
from conclave.panel.rounds import Call, Round
from conclave.panel.seating import Panel


@dataclass(frozen=True)
class Session:
    panel: Panel
    minutes: Minutes
    workspace: Workspace
    paths: Mapping[Slot, Path]
    timeout: Callable[[Advisor], float]
    watcher: Watcher

    @property
    def run(self) -> Run:
        return self.minutes.run

    @property
    def families(self) -> dict[str, str]:
        return {seat.name: seat.family for seat in self.run.panel}

    @property
    def veil(self) -> Veil:
        return Veil(self.run.seed, [*(seat.name for seat in self.run.panel), HOST])

    def givers(self, answers: Sequence[Answer]) -> list[Advisor]:
        """The advisors that gave these answers. Any other sits out."""
        return [each for each in self.panel.advisors if each.name in {a.advisor for a in answers}]

    async def hold(self, round: Round, advisors: Sequence[Advisor] | None = None) -> list[Answer]:
        """The round's `ok` answers, in the panel's order. The failed ones are in the record."""
        self.minutes.enter(round.state)
        async with anyio.create_task_group() as tasks:
            for advisor in self.panel.advisors if advisors is None else advisors:
                tasks.start_soon(
                    self.hear_or_relieve if advisors is None else self.hear, advisor, round
                )
        self.minutes.checkpoint()
        self.minutes.enter(State.SYNTHESIZING)
        return [answer for answer in self.run.answers_to(round.number, round.step) if answer.ok]

    async def chaired(self, round: Round, streamed: bool = False) -> Any:
        """What the moderator or lead makes of a round, or None if it fails."""
        chair = [self.panel.chair] if self.panel.chair else []
        answers = await self.hold(replace(round, streamed=streamed), chair)
        return round.form.read(answers[0].text) if answers else None

    def replace_chair(self) -> bool:
        """Give the chair to the first advisor of another family, if there is one."""
        failed = self.panel.chair
        for advisor in self.panel.advisors:
            if failed and advisor.family != failed.family:
                self.minutes.warn(f"{failed.name} failed, so {advisor.name} took the lead.")
                self.panel.chair = replace(advisor, role=None)
                self.run.chair = self.panel.chair.seat
                return True
        return False

    async def hear_or_relieve(self, advisor: Advisor, round: Round) -> None:
        signed_out = all(each.status is Status.AUTH for each in await self.hear(advisor, round))
        if signed_out and (reserve := self.panel.relieve(advisor)):
            self.minutes.warn(f"{advisor.name} is signed out, so {reserve.name} took its seat.")
            self.run.panel.append(reserve.seat)
            await self.hear_or_relieve(reserve, round)

    async def hear(self, advisor: Advisor, round: Round) -> list[Answer]:
        calls = round.calls(advisor)
        activity = Activity(advisor.name, advisor.model, round.step, round.number, len(calls))
        self.watcher(activity)
        for call in calls:
            if answer := await self.answer(advisor, round, call):
                activity.answers.append(answer)
        activity.ended = time.monotonic()
        self.watcher(activity)
        return activity.answers

    async def answer(self, advisor: Advisor, round: Round, call: Call) -> Answer | None:
        """A resumed run replays its workflow, and calls only where it has no good answer."""
        earlier = self.run.answers_to(round.number, round.step)
        saved = next((a for a in earlier if (a.advisor, a.part) == (advisor.name, call.part)), None)
        built_on = bool(earlier) and any(
            later.ok for later in self.run.answers[self.run.answers.index(earlier[-1]) + 1 :]
        )
        if (saved and saved.ok) or (built_on and round.binding):
            return saved
        caller = Caller(advisor, round, call, self.minutes, self.workspace, self.paths)
        return await caller.answer(self.timeout(advisor))

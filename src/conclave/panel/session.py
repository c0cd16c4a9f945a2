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
from conclave.model.terms import State, Status
from conclave.panel.calling import Caller
from conclave.panel.minutes import Minutes
from conclave.panel.rounds import Call, Round
from conclave.panel.seating import Panel
from conclave.runs.cache import Cache

CUT_OFF = "Cut off after"


@dataclass(frozen=True)
class Session:
    panel: Panel
    minutes: Minutes
    workspace: Workspace
    paths: Mapping[Slot, Path]
    timeout: Callable[[Advisor], float]
    watcher: Watcher
    cache: Cache | None
    grace: float  # seconds to wait for stragglers once a majority has answered

    @property
    def run(self) -> Run:
        return self.minutes.run

    @property
    def families(self) -> dict[str, str]:
        return {seat.name: seat.family for seat in self.run.panel}

    @property
    def veil(self) -> Veil:
        return Veil(self.run.seed, [seat.name for seat in self.run.panel])

    def givers(self, answers: Sequence[Answer]) -> list[Advisor]:
        """The advisors that gave these answers. Any other sits out."""
        return [each for each in self.panel.advisors if each.name in {a.advisor for a in answers}]

    def last_round(self, step: str) -> int:
        return max((each.round for each in self.run.answers if each.step == step), default=1)

    async def hold(self, round: Round, advisors: Sequence[Advisor] | None = None) -> list[Answer]:
        """The round's `ok` answers, in the panel's order. The failed ones are in the record."""
        asked = list(self.panel.advisors if advisors is None else advisors)
        awaited, heard = {advisor.name for advisor in asked}, set()
        saved = self.run.answers_to(round.number, round.step)

        async def attend(advisor: Advisor) -> None:
            answers = await self.hear(advisor, round)
            awaited.remove(advisor.name)
            if all(answer.ok for answer in answers):
                heard.add(advisor.name)
            elif advisors is None and (reserve := self.relieve(advisor, answers)):
                awaited.add(reserve.name)
                tasks.start_soon(attend, reserve)
            # Saved answers do not start the clock, or a resume would cut off the same stragglers.
            replayed = all(answer in saved for answer in answers)
            if 2 * len(heard) > len(asked) and len(heard) >= self.run.quorum and not replayed:
                scope = tasks.cancel_scope
                scope.deadline = min(scope.deadline, anyio.current_time() + self.grace)

        self.minutes.enter(round.state)
        async with anyio.create_task_group() as tasks:
            for advisor in asked:
                tasks.start_soon(attend, advisor)
        if awaited:
            self.minutes.warn(f"{CUT_OFF} {self.grace:g} s of grace: {', '.join(sorted(awaited))}.")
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

    def relieve(self, advisor: Advisor, answers: Sequence[Answer]) -> Advisor | None:
        unusable = all(answer.status in (Status.AUTH, Status.MISSING) for answer in answers)
        if reserve := self.panel.relieve(advisor) if unusable else None:
            self.minutes.warn(f"{advisor.name} cannot be used, so {reserve.name} took its seat.")
            self.run.panel.append(reserve.seat)
        return reserve

    async def hear(self, advisor: Advisor, round: Round) -> list[Answer]:
        calls, limiter = round.calls(advisor), anyio.Semaphore(advisor.calls_at_once)
        activity = Activity(advisor.name, advisor.model, round.step, round.number, len(calls))
        activity.streamed = round.streamed

        async def make(call: Call) -> None:
            async with limiter:
                if answer := await self.answer(advisor, round, call, activity):
                    activity.answers.append(answer)

        self.watcher(activity)
        try:
            async with anyio.create_task_group() as tasks:
                for call in calls:
                    tasks.start_soon(make, call)
        finally:
            activity.ended = time.monotonic()
            self.watcher(activity)
        return activity.answers

    async def answer(
        self, advisor: Advisor, round: Round, call: Call, activity: Activity
    ) -> Answer | None:
        """A resumed run replays its workflow, and calls only where it has no good answer."""
        earlier = self.run.answers_to(round.number, round.step)
        saved = next((a for a in earlier if (a.advisor, a.part) == (advisor.name, call.part)), None)
        built_on = bool(earlier) and any(
            later.ok for later in self.run.answers[self.run.answers.index(earlier[-1]) + 1 :]
        )
        if saved and saved.ok:
            return saved
        if built_on and round.binding:
            self.minutes.warn(
                f"{advisor.name} was not asked again in round {round.number}, as later steps "
                "were built without its answer. To hear it, start a new run."
            )
            return saved
        caller = Caller(advisor, round, call, self.minutes, self.workspace, self.paths, activity)
        return await caller.answer(self.timeout(advisor), self.cache)

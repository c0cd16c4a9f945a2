"""The one primitive of every workflow: run a round, in parallel, saving each answer as it comes."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import anyio

from conclave.advisors.advisor import Advisor, Reply
from conclave.advisors.workspace import Workspace
from conclave.context.template import Slot
from conclave.model.activity import Activity, Watcher
from conclave.model.record import Answer, Run
from conclave.model.terms import State, Status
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
    timeouts: Mapping[str, float]
    watcher: Watcher

    @property
    def run(self) -> Run:
        return self.minutes.run

    @property
    def families(self) -> dict[str, str]:
        return {seat.name: seat.family for seat in self.run.panel}

    async def hold(self, round: Round, advisors: Sequence[Advisor] | None = None) -> list[Answer]:
        """The round's `ok` answers, in the panel's order. The failed ones are in the record."""
        self.minutes.enter(State.SPAWNING)
        async with anyio.create_task_group() as tasks:
            for advisor in self.panel.advisors if advisors is None else advisors:
                tasks.start_soon(self.hear, advisor, round)
        seats = {seat.name: place for place, seat in enumerate(self.run.panel)}
        answers = self.run.answers_to(round.number, round.step)
        answers.sort(key=lambda answer: (seats.get(answer.advisor, len(seats)), answer.part))
        self.run.answers = [each for each in self.run.answers if each not in answers] + answers
        self.minutes.checkpoint()
        self.minutes.enter(State.SYNTHESIZING)
        return [answer for answer in answers if answer.ok]

    async def hear(self, advisor: Advisor, round: Round) -> None:
        calls = round.calls(advisor)
        activity = Activity(advisor.name, advisor.model, round.step, round.number, len(calls))
        self.watcher(activity)
        for call in calls:
            activity.answers.append(await self.call(advisor, round, call))
        activity.ended = time.monotonic()
        self.watcher(activity)
        signed_out = all(answer.status is Status.AUTH for answer in activity.answers)
        if signed_out and round.number == 1 and (reserve := self.panel.relieve(advisor)):
            self.minutes.warn(f"{advisor.name} is signed out, so {reserve.name} took its seat.")
            self.run.panel.append(reserve.seat)
            await self.hear(reserve, round)

    async def call(self, advisor: Advisor, round: Round, call: Call) -> Answer:
        caller = Caller(advisor, round, self.workspace, self.paths)
        started, timeout = self.minutes.clock, self.timeouts[advisor.name]
        answers: list[Answer] = []
        self.minutes.warn(*call.notes)

        def note(reply: Reply) -> None:
            repaired = answers and answers[0].text != reply.text
            answers.append(
                Answer(
                    advisor=advisor.name,
                    round=round.number,
                    step=round.step,
                    part=call.part,
                    files=list(call.files),
                    status=reply.status,
                    text=reply.text,
                    error=reply.error,
                    first_text=answers[0].text if repaired else None,
                    model=caller.advisor.model,
                    reported_model=reply.model,
                    protection=advisor.protection,
                    started=started,
                    seconds=self.minutes.since(started),
                    tokens=reply.tokens,
                    cost=reply.cost,
                )
            )
            self.minutes.warn(*reply.notes)
            self.minutes.note(answers[-1])

        try:
            with anyio.move_on_after(timeout):
                async for reply in caller.replies(call.task):
                    note(reply)
            if not answers:
                note(Reply(Status.TIMEOUT, error=f"no answer in {timeout:g} s"))
        finally:
            if not answers:
                note(Reply(Status.CANCELLED, error="stopped before it answered"))
        return answers[-1]

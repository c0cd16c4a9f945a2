"""Holding panels for a client. Each has a thread and a loop of its own, as parts of a run block."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from threading import Event, Lock
from typing import Any

import anyio
from mcp.server.mcpserver import Context

from conclave.mcp.results import Result, result
from conclave.model.activity import Activity, Watcher
from conclave.model.errors import UserError
from conclave.runs.history import RUNNING, Filter, select
from conclave.runs.store import POLL_SECONDS
from conclave.workflows import jobs
from conclave.workflows.frame.meeting import Meeting

Client = Context[Any, Any]

MOST_PANELS = 4
HEARTBEAT_POLLS = 50  # some clients give up on a call that is silent

stops: set[Event] = set()  # one for each call under way
sitting: set[str] = set()  # the runs in this process, which may not be saved
door = Lock()


async def hold(prepare: Callable[[], Meeting], background: bool, client: Client) -> Result:
    """Once cancelled, this returns only when the advisors are gone and the run is saved."""
    stop, news = Event(), deque[str]()

    def watch(activity: Activity) -> None:
        news.append(f"[{activity.step}] {activity.advisor}: {activity.state}")

    def sit() -> Result:
        with admitted(prepare()) as meeting:
            if not background:
                anyio.run(conduct, meeting, watch, stop)
            elif not stop.is_set():
                jobs.detach(meeting)
        return result(meeting.run)

    async def accompany() -> None:
        try:
            await tell(client, news)
        finally:
            stop.set()

    stops.add(stop)
    try:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(accompany)
            held = await anyio.to_thread.run_sync(sit)
            tasks.cancel_scope.cancel()
    finally:
        stops.remove(stop)
    return held


async def tell(client: Client, news: deque[str]) -> None:
    """Send the news as progress, until cancelled."""
    sent = count(1)
    for poll in count():
        if not news and poll % HEARTBEAT_POLLS == 0:
            news.append("working")
        while news:
            await client.report_progress(next(sent), message=news.popleft())
        await anyio.sleep(POLL_SECONDS)


@contextmanager
def admitted(meeting: Meeting) -> Iterator[Meeting]:
    """The store is asked too, as it knows the background runs, even those of an earlier server."""
    try:
        meeting.check_cost()
        with door:
            saved = select(meeting.project.store, Filter(status=RUNNING))
            # Copied first: a run that is being detached leaves one only after entering the other.
            if len(going := {*sitting} | {run.id for run in saved}) >= MOST_PANELS:
                raise UserError(
                    f"{len(going)} panels are running, and the limit is {MOST_PANELS}. Nothing "
                    f"was sent. Use wait_run or cancel_run on one of: {', '.join(sorted(going))}."
                )
            sitting.add(meeting.run.id)
        yield meeting
    finally:
        sitting.discard(meeting.run.id)
        if meeting.minutes.folder:
            meeting.minutes.folder.release()


async def conduct(meeting: Meeting, watcher: Watcher, stop: Event) -> None:
    async def heed() -> None:
        while not stop.is_set():
            await anyio.sleep(POLL_SECONDS)
        tasks.cancel_scope.cancel()

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(heed)
        await meeting.conduct(watcher)
        tasks.cancel_scope.cancel()


async def end_all() -> None:
    while stops:
        for stop in stops:
            stop.set()
        await anyio.sleep(POLL_SECONDS)

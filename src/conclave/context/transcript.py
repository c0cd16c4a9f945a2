"""Reading Claude Code's transcript. Its format is undocumented, so what is unknown is skipped."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from typing import Any, BinaryIO

from conclave.context.conversation import BUDGET, Conversation, Turn, excerpt
from conclave.context.exclusions import is_secret
from conclave.model.errors import UserError

USER, CLAUDE, SUMMARY, TOOL = "User", "Claude", "Summary of earlier turns", "Tool"
MESSAGE_BYTES, INPUT_BYTES, RESULT_BYTES, ERROR_BYTES = 20_000, 1_500, 1_500, 4_000
MOST_FILES, LARGEST_TEXT = 200, 10_000_000

# The arguments are not escaped, so they run to the last closing tag.
COMMAND = re.compile(
    r"<command-message>[^<]*</command-message>\s*<command-name>/([^<]+)</command-name>"
    r"(?:\s*<command-args>(.*)</command-args>)?\s*",
    re.DOTALL,
)
BOOKKEEPING = ("<command-name>", "<local-command-", "<system-reminder>", "<ide_")
OUR_CALL = re.compile(r"\bconclave['\"]? +['\"]?(?:consult|ask)\b")


@dataclass(slots=True)
class Event:
    """A message, or a tool call: then `text` is the tool's name."""

    speaker: str
    text: str
    ends_turn: bool = False
    input: dict[str, Any] = field(default_factory=dict)
    result: dict[str, Any] | None = None

    @property
    def calls_us(self) -> bool:
        return bool(OUR_CALL.search(str(self.input.get("command", ""))))

    @property
    def paths(self) -> list[str]:
        named = map(self.input.get, ("file_path", "notebook_path", "path"))
        return [path for path in named if isinstance(path, str) and path.isprintable()]


def current() -> Path | None:
    """The transcript of the Claude Code session that started this process."""
    session = os.environ.get("CLAUDE_CODE_SESSION_ID", "")
    if not re.fullmatch(r"[\w-]{1,100}", session):
        return None
    home = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    return min(home.glob(f"projects/*/{session}.jsonl"), default=None)


def typed(path: Path) -> tuple[str, str] | None:
    """Our slash command and its exact arguments, if this process is the call that it asked for."""
    with _opened(path) as file:
        for event in _events(file):
            if event.speaker == USER:
                return _our_command(event.text)
            # A subagent or a skill has its own question, but shares this transcript.
            delegated = event.speaker == TOOL and event.text in ("Agent", "Task", "Skill")
            if delegated or event.ends_turn or (event.calls_us and event.result):
                break
    return None


def distil(path: Path) -> Conversation:
    """The conversation in a transcript. Any other text file is one turn."""
    with _opened(path) as file:
        if "type" in _parse(file.readline(LARGEST_TEXT)):
            return _conversation(_without_our_call(_events(file)))
        file.seek(0)
        data = file.read(LARGEST_TEXT + 1)
    if len(data) > LARGEST_TEXT or b"\0" in data:
        raise UserError(f"{path} is not a Claude Code transcript, or UTF-8 text of up to 10 MB.")
    text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n").strip()
    return Conversation(opening=[excerpt(text, BUDGET)] if text else [])


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise UserError(
            f"cannot read the conversation in {path}: {error.strerror or 'not a regular file'}. "
            "Name another file with --history, or use --no-history."
        ) from error


def _our_command(text: str) -> tuple[str, str] | None:
    if not (found := COMMAND.fullmatch(text)):
        return None
    name = found[1].removeprefix("conclave:")
    ours = [each.name for each in (resources.files("conclave") / "commands").iterdir()]
    return (name, found[2] or "") if f"{name}.md" in ours else None


def _without_our_call(events: Iterator[Event]) -> Iterator[Event]:
    for event in events:
        if event.speaker == USER:
            if not _our_command(event.text):
                yield event
            break
        if not event.calls_us:
            yield event
    yield from events


def _conversation(events: Iterator[Event]) -> Conversation:
    """Only what is kept is masked: that is the slow part."""
    latest: list[Turn] = []
    files: dict[str, None] = {}
    request = summary = None
    room, total, kept_request = BUDGET, 0, 0
    for total, event in enumerate(events, 1):
        if len(files) < MOST_FILES:
            files |= dict.fromkeys(event.paths)
        if event.speaker == USER:
            request, kept_request = event, total
        if room > 0:
            latest.append(_turn(event))
            room -= latest[-1].size
        elif event.speaker == SUMMARY:
            summary = summary or event
    if total == len(latest):
        opening, latest = latest[-1:], latest[:-1]
    else:
        request = request if kept_request > len(latest) else None
        opening = [_turn(event) for event in (request, summary) if event]
    dropped = total - len(opening) - len(latest)
    return Conversation(opening=opening, dropped=dropped, latest=latest[::-1], files=list(files))


def _turn(event: Event) -> Turn:
    if event.speaker != TOOL:
        command = COMMAND.fullmatch(event.text)
        text = f"/{command[1]} {command[2] or ''}" if command else event.text
        return excerpt(f"[{event.speaker}]\n{text.strip()}", MESSAGE_BYTES)
    words = re.findall(r"[\w./-]+", str(event.input.get("command", "")))
    if any(map(is_secret, {*event.paths, *words})):
        return excerpt(f"[Tool: {event.text}]\nLeft out: it names a secret file.", INPUT_BYTES)
    fields = (f"{name}: {value}" for name, value in event.input.items())
    parts = [excerpt("\n".join([f"[Tool: {event.text}]", *fields]), INPUT_BYTES)]
    if event.result:
        failed = event.result.get("is_error")
        label, limit = ("[Error]", ERROR_BYTES) if failed else ("[Result]", RESULT_BYTES)
        texts = (str(block.get("text", "(not text)")) for block in _blocks(event.result))
        parts.append(excerpt("\n".join([label, *texts]), limit))
    return Turn("\n".join(part.text for part in parts), any(part.cut for part in parts))


def _events(file: BinaryIO) -> Iterator[Event]:
    """The live branch, from its end backwards."""
    results: dict[str, dict[str, Any]] = {}
    for record, live in _messages(file):
        message = record["message"]
        speaker = USER if record["type"] == "user" else CLAUDE
        speaker = SUMMARY if record.get("isCompactSummary") else speaker
        for block in reversed(_blocks(message)):
            match block:
                case {"type": "tool_result", "tool_use_id": str(call)}:
                    results[call] = block
                case {"type": "tool_use", "id": str(call), "name": str(name), "input": dict(given)}:
                    result = results.pop(call, None)
                    if live:
                        yield Event(TOOL, name, input=given, result=result)
                case {"type": "text", "text": str(text)} if live and text.strip():
                    if speaker != USER or not text.startswith(BOOKKEEPING):
                        yield Event(speaker, text, message.get("stop_reason") == "end_turn")


def _messages(file: BinaryIO) -> Iterator[tuple[dict[str, Any], bool]]:
    """Each message, last first, and whether it is on the live branch. Only offsets are held."""
    rows: list[tuple[int, str]] = []  # a message's offset, and the reply that it is a block of
    parents: dict[int, int | None] = {}
    offsets: dict[str, int] = {}
    last, offset = None, file.seek(0)
    for line in file:
        record = _parse(line)
        if "uuid" in record and not record.get("isSidechain"):
            parent = record.get("parentUuid") or record.get("logicalParentUuid")
            # Where the parent's line is damaged, the record before this one stands in.
            parents[offset] = offsets.get(str(parent), last) if parent else None
            last = offsets[str(record["uuid"])] = offset
            match record:
                case {"type": "user" | "assistant", "message": dict(message)}:
                    if not record.get("isMeta"):
                        rows.append((offset, str(message.get("id") or offset)))
        offset += len(line)
    branch = set()
    while last is not None:
        branch.add(last)
        last = parents[last]
    # Parallel tool calls fork the chain, but belong to one reply.
    replies = {reply for offset, reply in rows if offset in branch}
    for offset, reply in reversed(rows):
        file.seek(offset)
        yield _parse(file.readline()), reply in replies


def _blocks(holder: dict[str, Any]) -> list[dict[str, Any]]:
    match holder.get("content"):
        case str(text):
            return [{"type": "text", "text": text}]
        case list(blocks):
            return [block for block in blocks if isinstance(block, dict)]
    return []


def _parse(line: bytes) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):  # the last line may be half written
        return {}
    return record if isinstance(record, dict) else {}

"""All that an advisor could have seen of some files, line by line."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from conclave.context.change import FileChange, Snapshot
from conclave.context.copy import read_files
from conclave.context.diff import lines_of, walk
from conclave.model.errors import UserError
from conclave.model.listing import ADDED, KEPT, REMOVED, Line, Listing


def listings(
    snapshot: Snapshot, files: Sequence[FileChange], others: Collection[str]
) -> dict[str, Listing]:
    changes = {file.path: file for file in files}
    paths = list(dict.fromkeys([*changes, *sorted(others)]))
    texts = still_readable(snapshot, paths)
    return {path: listing(changes.get(path), texts.get(path)) for path in paths}


def still_readable(snapshot: Snapshot, paths: Sequence[str]) -> dict[str, str]:
    """The user may have edited some since the review began. That must not cost the review."""
    texts: dict[str, str] = {}
    stored = [path for path in paths if path not in snapshot.on_disk]
    for batch in (stored, *([path] for path in paths if path in snapshot.on_disk)):
        with suppress(UserError):
            texts |= read_files(snapshot, batch)
    return texts


def listing(change: FileChange | None, text: str | None) -> Listing:
    if change and change.whole:
        return Listing(numbered(change.text, ADDED), changed=True, complete=True)
    hunks = [
        (row, n) for _, row, n in walk(lines_of(change.text if change else "")) if n is not None
    ]
    # A deleted file has no new version, so its lines keep their old numbers.
    shown = [Line(n or old, row[1:].rstrip(), row[0]) for old, (row, n) in enumerate(hunks, 1)]
    new = [line for line in shown if line.sign in (ADDED, KEPT)]
    removed = [line for line in shown if line.sign == REMOVED]
    deleted = bool(hunks) and not any(n for _, n in hunks)
    added = {line[:2]: line for line in new}
    whole = [added.get(line[:2], line) for line in numbered(text or "", KEPT)]
    return Listing(
        [*new, *removed, *whole], changed=bool(change), complete=text is not None or deleted
    )


def numbered(text: str, sign: str) -> list[Line]:
    return [Line(number, row.rstrip(), sign) for number, row in enumerate(lines_of(text), 1)]

"""The steps of a review that cost no call: merging findings, and checking them."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from conclave.consensus.grounding import ground, located, meant_by, numbered
from conclave.consensus.merge import merge
from conclave.consensus.recognition import compare, recalled
from conclave.context.change import FileChange, Snapshot
from conclave.context.listings import listings
from conclave.model.errors import UserError
from conclave.model.issues import Finding
from conclave.model.record import Run
from conclave.panel.minutes import Minutes
from conclave.runs.cache import digest
from conclave.runs.memory import Memory, Notes
from conclave.runs.store import Store

REVIEWS_KEPT = 10  # of a branch, to compare with


@dataclass(frozen=True)
class Evidence:
    minutes: Minutes
    snapshot: Snapshot
    files: Sequence[FileChange]

    @property
    def run(self) -> Run:
        return self.minutes.run

    @property
    def store(self) -> Store | None:
        return Store(self.minutes.folder.path.parent) if self.minutes.folder else None

    @cached_property
    def notes(self) -> Notes:
        try:
            return (
                Memory.of(self.store, self.run.context.repository).read() if self.store else Notes()
            )
        except UserError as error:
            self.minutes.warn(f"Earlier verdicts were not used: {error}")
            return Notes()

    def merge(self, findings: Sequence[Finding], families: Mapping[str, str]) -> None:
        self.run.issues = numbered(merge(self.grounded(findings), families))
        self.assess()

    def note_uncovered(self) -> None:
        readers = Counter(path for paths in self.run.coverage().values() for path in paths)
        self.run.uncovered = [f.path for f in self.files if readers[f.path] < self.run.quorum]

    def grounded(self, findings: Sequence[Finding]) -> list[Finding]:
        if not findings:
            return []
        snapshot, names = self.snapshot, {each.file for each in findings if each.file}
        known = {*snapshot.blobs, *snapshot.on_disk, *(each.path for each in self.run.omitted)}
        known.update(file.path for file in self.files)
        cited = {path for name in names for path in meant_by(name, known) or self.unlisted(name)}
        return ground(findings, listings(snapshot, self.files, cited))

    def unlisted(self, name: str) -> list[str]:
        """A real file may not be in the copy: ignored, huge, a link or renamed. None is opened."""
        renamed = any(f"\nrename from {name}\n" in file.text for file in self.files)
        return [name] if renamed or os.path.lexists(f"{self.snapshot.root}/{name}") else []

    def assess(self) -> None:
        """Later verdicts wait for `recall`, so that a resumed run replays the same rounds."""
        run = self.run
        run.issues = [*map(located, run.issues)]
        run.issues = recalled(run, [j for j in self.notes.judgements if j.when < run.timestamp])

    def recall(self) -> None:
        self.run.issues = recalled(self.run, self.notes.judgements)

    def compare(self) -> None:
        """With the branch's last review of any of these files."""
        run, store = self.run, self.store
        if not (store and run.context.branch) or self.snapshot.piped:
            return
        branch = digest(run.context.branch)[:16]  # its name should not outlast its runs
        paths, recent = {file.path for file in self.files}, self.notes.reviews.get(branch, [])
        for earlier in store.runs(each for each in recent if each < run.id):
            if any(paths & read for read in earlier.coverage().values()):
                compare(run, earlier)
                break
        # The record has its own warning for a folder that cannot be written or read.
        with suppress(UserError), Memory.of(store, run.context.repository).editing() as notes:
            ids = {run.id, *notes.reviews.get(branch, [])}
            notes.reviews[branch] = sorted(ids, reverse=True)[:REVIEWS_KEPT]

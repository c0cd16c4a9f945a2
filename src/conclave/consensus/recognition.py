"""Knowing an issue again in a later review: by its code and its wording, never by its line."""

from collections.abc import Sequence

from conclave.consensus.grounding import squeezed
from conclave.consensus.ledger import same
from conclave.consensus.merge import CODE_NAME
from conclave.consensus.similarity import likeness
from conclave.model.issues import Finding, Issue, Judgement
from conclave.model.record import Run
from conclave.model.terms import Verdict

REWORDED, REPEATED = 0.2, 0.6  # how alike two findings' own words must be


def code_of(finding: Finding) -> set[str]:
    rows = map(squeezed, finding.excerpt.split("\n"))
    return {row for row in rows if any(map(str.isalnum, row))}


def resemblance(old: Finding, new: Finding) -> float:
    """0 unless the merge would join them."""
    if old.file != new.file:
        return 0
    same_code = bool(code_of(old) & code_of(new))
    # Lines move, so the old finding goes wherever its code is now.
    moved = old.model_copy(update={"line": new.line if same_code else None, "end_line": None})
    wording = likeness(f"{old.title}\n{old.body}", f"{new.title}\n{new.body}")
    return 1 + same_code + wording if same(moved, new) else 0


def repeats(old: Finding, new: Finding, worse: bool) -> bool:
    """Stricter than the merge: an issue that is taken for a dismissed one passes the gate."""
    if not resemblance(old, new):
        return False
    less, more = sorted((code_of(old), code_of(new)), key=len)
    unchanged = bool(less) and less <= more
    if not unchanged and new.quote and (old.quote or old.excerpt) and more:
        return False
    texts = [f"{each.title}\n{each.body}" for each in (old, new)]
    # Two different bugs in one line share its words, and the name of the function around it.
    code = " ".join([old.quote, new.quote, *CODE_NAME.findall(" ".join(texts))])
    return likeness(texts[0], texts[1], code) >= (REWORDED if unchanged and not worse else REPEATED)


def settled_by(earlier: Sequence[Finding], issue: Issue) -> bool:
    """If some of its findings are rated worse than what was judged, it is those that must match."""
    judged = min(each.severity.rank for each in earlier)
    worse = [each for each in issue.members if each.severity.rank < judged]
    return any(repeats(old, new, bool(worse)) for old in earlier for new in worse or issue.members)


def recognise(earlier: Sequence[Finding], issues: Sequence[Issue], strict: bool) -> str | None:
    """The id of the one issue that says what these findings said. A verdict needs `strict`."""
    scores = {
        issue.id: max(resemblance(old, new) for old in earlier for new in issue.members)
        for issue in issues
        if not strict or settled_by(earlier, issue)
    }
    return max((name for name in scores if scores[name]), key=scores.__getitem__, default=None)


def recalled(run: Run, judgements: Sequence[Judgement]) -> list[Issue]:
    """The run's issues with the user's latest word on each. Only a dismissal outlasts its run."""
    latest = {recognise(each.findings, run.issues, strict=True): each for each in judgements}

    def marked(issue: Issue, said: Judgement | None) -> Issue:
        if said and (said.run == run.id or said.verdict is not Verdict.REAL):
            return issue.judged(said.verdict, said.note, None if said.run == run.id else said.run)
        return issue.judged(issue.verification.verdict if issue.verification else None)

    return [marked(issue, latest.get(issue.id)) for issue in run.issues]


def compare(run: Run, earlier: Run) -> None:
    """Mark the run's issues as new or not, and note those that are no longer reported."""
    fates = [(old, recognise(old.members, run.issues, strict=False)) for old in earlier.issues]
    known = {name for _, name in fates}
    run.previous = earlier.id
    run.issues = [each.model_copy(update={"new": each.id not in known}) for each in run.issues]
    run.gone = [
        old.lead.model_copy(update={"file": old.file, "line": old.line})
        for old, name in fates
        if old.counts and not name and looked_again(old, run)
    ]


def looked_again(old: Issue, run: Run) -> bool:
    """Silence means nothing if the file was not read, or those who raised the issue failed."""
    readers = {advisor for advisor, files in run.coverage().items() if old.file in files}
    raisers = {seat.name for seat in run.panel}.intersection(old.backers)
    return len(readers) >= run.quorum and (not raisers or bool(raisers & readers))

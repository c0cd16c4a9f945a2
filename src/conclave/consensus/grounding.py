"""Checking what a finding cites against the code. Sloppiness is put right; invention is marked."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from textwrap import dedent

from conclave.model.issues import Finding, Issue
from conclave.model.listing import ADDED, KEPT, REMOVED, Line, Listing
from conclave.model.terms import PIPED_PATH

# A quote is looked for inside lines, so to strip too much from it does no harm.
DECORATION = re.compile(
    r"""(?mx)
    ^[ \t]*(?:```|diff\ --git\ |---\ |\+\+\+\ ).* | @@\ -\d[-+,\d ]*@@.*        # not code at all
  | ^(?:(?:old|new|deleted)(?:\ file)?\ mode\ \d+|rename\ (?:from|to)\ .*|\\?\ ?No\ newline\ at\ .*)
  | ^[-+> \t]*(?:(?:[\w./-]+:|L|[Ll]ine\ )?\d+(?:-\d+)?[:|.\u2192\s][-+|> \t]*)? # marker, number
  | (?<=\S)\ {1,8}\#\ .* | (?<=[;{}),\ ])\ //\ .*                               # a remark on it
"""
)
GAP = re.compile(r"\n|\\[nt]|(?:(?:\#|//|/\*) ?)?(?:\.{3}|\u2026)(?: ?\*/)?|\[masked\]")
IGNORED = re.compile(r"[\s'\"`\\]+")
SIGNS = (ADDED, REMOVED, KEPT)  # in order of preference
MOST_PIECES, NEARBY_LINES, EXCERPT_LINES, EXCERPT_WIDTH = 20, 12, 6, 200


def squeezed(text: str) -> str:
    return IGNORED.sub("", text)


def pieces_of(quote: str) -> list[str]:
    pieces = map(squeezed, GAP.split(DECORATION.sub("", quote)))
    return [piece for piece in pieces if re.search(r"\w", piece)][:MOST_PIECES]


def meant_by(name: str | None, paths: Collection[str]) -> list[str]:
    """The paths that a name could stand for, given too few folders or too many."""
    if not name or name in paths:
        return [name] if name else []
    name = "/" + name.replace("\\", "/").lower()
    rooted = ((path, f"/{path.lower()}") for path in paths)
    return [path for path, full in rooted if full.endswith(name) or name.endswith(full)]


@dataclass(frozen=True)
class Match:
    path: str
    lines: Sequence[Line]
    share: float  # of the quote

    def rank(self, cited: int | None) -> tuple[float, int, int]:
        sign = min(SIGNS.index(line.sign) for line in self.lines)
        return -self.share, sign, abs(self.lines[0].number - (cited or 0))


@dataclass(frozen=True)
class Source:
    path: str
    listing: Listing

    @cached_property
    def flat(self) -> tuple[str, list[int]]:
        """As one string, so that line breaks do not matter, and where each line starts in it."""
        rows = [squeezed(line.text) for line in self.listing.lines]
        return "".join(rows), [0, *accumulate(map(len, rows))]

    def matches(self, pieces: Sequence[str]) -> Iterator[Match]:
        """If at least half of the quote is in the file: each place that has its longest piece."""
        (text, starts), whole = self.flat, len("".join(pieces))
        present = [piece for piece in pieces if piece in text]
        if 2 * len("".join(present)) < whole:
            return
        for anchor in re.finditer(re.escape(max(present, key=len)), text):
            near = self.around(anchor, present)
            first, last = (bisect_right(starts, at) - 1 for at in (near[0][0], near[-1][1] - 1))
            share = sum(end - start for start, end in near) / whole
            yield Match(self.path, self.listing.lines[first : last + 1], share)

    def around(self, anchor: re.Match[str], pieces: Sequence[str]) -> list[tuple[int, int]]:
        """The spans of those pieces that lie close to the anchor, in the quote's order."""
        (text, starts), spans, place = self.flat, [anchor.span()], pieces.index(anchor[0])
        row = bisect_right(starts, anchor.start()) - 1
        low, high = (starts[n] for n in self.stretch(row))
        for piece in reversed(pieces[:place]):
            if (at := text.rfind(piece, low, spans[0][0])) >= 0:
                spans.insert(0, (at, at + len(piece)))
        for piece in pieces[place + 1 :]:
            if (at := text.find(piece, spans[-1][1], high)) >= 0:
                spans.append((at, at + len(piece)))
        return spans

    def stretch(self, row: int) -> tuple[int, int]:
        """The rows around this one that follow each other in the file."""
        lines = self.listing.lines
        rows = range(max(0, row - NEARBY_LINES), min(len(lines), row + NEARBY_LINES + 1))
        side = (n for n in rows if (lines[n].sign == REMOVED) == (lines[row].sign == REMOVED))
        step = (0, 1) if lines[row].sign == REMOVED else (1,)
        joined = [
            n for n in side if lines[n].number - lines[row].number in ((n - row) * s for s in step)
        ]
        return joined[0], joined[-1] + 1

    def at(self, number: int | None) -> Iterator[Match]:
        lines = (line for line in self.listing.lines if line.sign != REMOVED)
        return (Match(self.path, [line], 1) for line in lines if line.number == number)


def ground(findings: Iterable[Finding], listings: Mapping[str, Listing]) -> list[Finding]:
    """`listings` has the changed files, and every other real file that a finding could mean."""
    sources = {path: Source(path, listing) for path, listing in listings.items()}
    return [each.model_copy(update=checked(each, sources)) for each in findings]


def checked(finding: Finding, sources: Mapping[str, Source]) -> dict[str, object]:
    named = [sources[path] for path in meant_by(finding.file, sources)]
    changed = [source for source in sources.values() if source.listing.changed]
    if pieces := pieces_of(finding.quote):
        for among in (named, changed):
            if matches := [match for source in among for match in source.matches(pieces)]:
                return placed(finding, matches)
        return {"grounded": False if all(each.listing.complete for each in named) else None}
    match [source for source in named if source.listing.changed] or named:
        case [only] if matches := list(only.at(finding.line)):
            return placed(finding, matches)
        case [only]:
            return {"file": only.path, "grounded": True if only.listing.lines else None}
        # Piped code has no name to get wrong.
        case [] if finding.file and list(sources) != [PIPED_PATH]:
            return {"grounded": False}
    return {}


def placed(finding: Finding, matches: Iterable[Match]) -> dict[str, object]:
    best = min(matches, key=lambda match: match.rank(finding.line))
    numbers = [line.number for line in best.lines]
    # A line that is cited within a long quote is the more exact of the two.
    lines = best.lines[numbers.index(finding.line) if finding.line in numbers else 0 :]
    first, last = lines[0].number, lines[-1].number
    if finding.line and finding.end_line and finding.line <= first <= finding.end_line:
        last = max(last, finding.end_line)
    rows = dedent("\n".join(line.text for line in lines[:EXCERPT_LINES])).split("\n")
    marks = ("- " if line.sign == REMOVED else "" for line in lines)
    return {
        "grounded": True,
        "file": best.path,
        "line": first,
        "end_line": last if last > first else None,
        "in_change": any(line.sign != KEPT for line in best.lines),
        "excerpt": "\n".join(m + row[:EXCERPT_WIDTH] for m, row in zip(marks, rows, strict=False)),
    }


def located(issue: Issue) -> Issue:
    """An issue stands where its best-founded member does, and falls only with the last one."""
    members = (issue.lead, *issue.members)
    held = [each for each in members if each.grounded is not False] or [issue.lead]
    best = max(held, key=lambda m: (bool(m.excerpt and m.quote), bool(m.grounded), bool(m.file)))
    place = best.model_dump(include={"file", "line", "grounded", "in_change", "excerpt"})
    return issue.model_copy(update=place | {"representative": held[0].id, "title": held[0].title})


def numbered(issues: Iterable[Issue]) -> list[Issue]:
    ranked = sorted(map(located, issues), key=lambda issue: issue.rank)
    return [issue.model_copy(update={"id": str(n)}) for n, issue in enumerate(ranked, 1)]

"""From findings to issues. Every finding lands in exactly one, whatever the advisors' order."""

import math
import re
from array import array
from collections.abc import Iterable, Mapping, MutableSequence, Sequence
from itertools import repeat
from operator import add

from conclave.consensus.similarity import cosines, terms
from conclave.model.issues import Finding, Issue

Matrix = list[MutableSequence[float]]

THRESHOLD = 0.2
REPEAT, SAME_WORDS = 0.6, 0.99  # the cosine of one advisor's two findings, at one place or at none
NEVER = -math.inf  # it survives every sum, so the groups that the two join stay apart as well
SAME_PLACE = 3  # how many times over the shared words count there
FAR_APART = 0.8
NEARBY_LINES, WIDEST_PLACE = 3, 20
CODE_NAME = re.compile(
    r"\b(?:\w+(?=\(\))|(?<=`)\w+(?=`)|[A-Z]?[a-z]+[A-Z]\w*|_*[^\W_]+_\w+)", re.ASCII
)


def merge(findings: Iterable[Finding], families: Mapping[str, str]) -> list[Issue]:
    """Best first. An advisor that is not in `families` is a family of its own."""
    ordered = sorted(findings, key=lambda finding: finding.advisor)
    first = {finding.advisor: index for index, finding in reversed(list(enumerate(ordered)))}
    alike = affinities(ordered)

    def issue(group: list[int]) -> tuple[int, Issue]:
        members = [ordered[index] for index in group]
        agreement = {i: sum(alike[i][j] for j in group) for i in group}
        lead = ordered[max(group, key=lambda i: usefulness(ordered[i], agreement[i]))]
        return min(index - first[ordered[index].advisor] for index in group), Issue(
            id="",
            title=lead.title,
            file=lead.file,
            line=lead.line,
            severity=min((each.severity for each in members), key=lambda level: level.rank),
            supporters=sorted({each.advisor for each in members}),
            families=sorted({families.get(each.advisor, each.advisor) for each in members}),
            members=members,
            representative=lead.id,
        )

    ranked = sorted(map(issue, groups(alike)), key=lambda pair: (pair[1].rank, pair[0]))
    return [each.model_copy(update={"id": str(n)}) for n, (_, each) in enumerate(ranked, 1)]


def usefulness(finding: Finding, agreement: float) -> tuple[float, ...]:
    """The best statement says where, gives the most evidence, and is both typical and full."""
    evidence = sum(map(bool, (finding.body, finding.quote, finding.suggestion)))
    fullness = math.log(2 + len(finding.title) + len(finding.body))
    return bool(finding.file), bool(finding.line), evidence, agreement * fullness


class Claim:
    """What is compared of a finding, worked out once."""

    def __init__(self, finding: Finding) -> None:
        text = f"{finding.title}\n{finding.body}\n{finding.suggestion}"
        self.advisor = finding.advisor
        self.terms = terms(text, finding.quote)
        self.path = f"/{finding.file}" if finding.file else ""
        self.start = finding.line or 0
        self.end = min(finding.end_line or self.start, self.start + WIDEST_PLACE) + NEARBY_LINES
        self.quote = "".join(finding.quote.split())
        self.names = set(CODE_NAME.findall(finding.title))
        self.wording = CODE_NAME.sub("", finding.title).casefold()
        self.mentions = set(re.findall(r"\w+", f"{text}\n{finding.quote}", re.ASCII))


def affinity(one: Claim, other: Claim, cosine: float) -> float:
    """The cosine of two findings' words, in the light of where they point."""
    if not (one.path.endswith(other.path) or other.path.endswith(one.path)):
        return NEVER
    located = one.start and other.start
    far = located and (one.start > other.end or other.start > one.end)
    if one.quote and other.quote:
        same_place = one.quote in other.quote or other.quote in one.quote
    else:
        same_place = bool(located) and not far
    if one.advisor == other.advisor and (far or cosine < (REPEAT if same_place else SAME_WORDS)):
        return NEVER
    if (far or one.wording == other.wording) and not (
        one.names <= other.mentions or other.names <= one.mentions
    ):
        return NEVER  # each names code that the other never mentions
    score = 1 - (1 - cosine) ** SAME_PLACE if same_place else cosine
    return score * FAR_APART if far else score


def affinities(findings: Sequence[Finding]) -> Matrix:
    claims = [Claim(finding) for finding in findings]
    rows: Matrix = []
    for index, words in enumerate(cosines([claim.terms for claim in claims])):
        later = map(affinity, repeat(claims[index]), claims[index + 1 :], words[index + 1 :])
        rows.append(array("f", [*(row[index] for row in rows), 1, *later]))
    return rows


def groups(alike: Matrix) -> list[list[int]]:
    """Join groups that are each other's nearest, until none is near enough to another.

    A group is the sum of its findings, and two groups are as near as the cosine of their sums.
    Following a chain of nearest neighbours finds each pair in a few passes over one row.
    """
    sums = [row[:] for row in alike]
    members = {index: [index] for index in range(len(alike))}
    lengths = dict.fromkeys(members, 1.0)

    def nearest(one: int) -> int | None:
        row, own = sums[one], lengths[one]
        best, most = None, THRESHOLD
        for index, length in lengths.items():
            if (score := row[index] / (length * own)) > most and index != one:
                best, most = index, score
        return best

    def join(one: int, other: int) -> None:
        members[one] += members.pop(other)
        del lengths[other]
        row = sums[one] = array("f", map(add, sums[one], sums[other]))
        row[one] += row[other]
        for index in members:
            sums[index][one] = row[index]
        lengths[one] = math.sqrt(row[one])

    chain = list(members)
    while chain:
        one = chain[-1]
        other = nearest(one) if one in members else None
        if other is None:
            chain.pop()
        elif nearest(other) == one:
            join(one, other)
        else:
            chain.append(other)
    return sorted(map(sorted, members.values()))

"""From findings to issues. Every finding lands in exactly one, whatever the advisors' order."""

import heapq
from collections.abc import Iterable, Mapping, Sequence

from conclave.consensus.similarity import Pairs, similarities
from conclave.model.record import Finding, Issue

THRESHOLD = 0.2


def merge(findings: Iterable[Finding], families: Mapping[str, str]) -> list[Issue]:
    """Best first. An advisor that is not in `families` is a family of its own."""
    ordered = sorted(findings, key=lambda finding: finding.advisor)
    first = {finding.advisor: index for index, finding in reversed(list(enumerate(ordered)))}
    alike = similarities(ordered)

    def issue(group: list[int]) -> tuple[int, Issue]:
        members = [ordered[index] for index in group]
        lead = ordered[max(group, key=lambda i: sum(between(alike, i, j) for j in group))]
        located = next((each for each in (lead, *members) if each.file), lead)
        return min(index - first[ordered[index].advisor] for index in group), Issue(
            id="",
            title=lead.title,
            file=located.file,
            line=located.line,
            severity=min((each.severity for each in members), key=lambda level: level.rank),
            supporters=sorted({each.advisor for each in members}),
            families=sorted({families.get(each.advisor, each.advisor) for each in members}),
            members=members,
            representative=lead.id,
        )

    ranked = sorted(map(issue, groups(ordered, alike)), key=lambda pair: (pair[1].rank, pair[0]))
    return [each.model_copy(update={"id": str(n)}) for n, (_, each) in enumerate(ranked, 1)]


def between(alike: Pairs, one: int, other: int) -> float:
    return alike.get((min(one, other), max(one, other)), 0)


def groups(findings: Sequence[Finding], alike: Pairs) -> list[list[int]]:
    """Average-link clustering, with at most one finding of each advisor in a group."""
    members = {index: [index] for index in range(len(findings))}
    heap = [(-score, one, other) for (one, other), score in alike.items() if score >= THRESHOLD]
    heapq.heapify(heap)
    next_group = len(findings)
    while heap:
        _, one, other = heapq.heappop(heap)
        if one not in members or other not in members:
            continue
        joined = sorted(members[one] + members[other])
        if len({findings[index].advisor for index in joined}) < len(joined):
            continue
        del members[one], members[other]
        for name, group in members.items():
            total = sum(between(alike, i, j) for i in joined for j in group)
            if (score := total / (len(joined) * len(group))) >= THRESHOLD:
                heapq.heappush(heap, (-score, name, next_group))
        members[next_group] = joined
        next_group += 1
    return sorted(members.values())

"""The ledger of a debate. Advisors argue; this code keeps who stands where."""

import re
from collections.abc import Callable, Collection, Container, Mapping, Sequence

from conclave.consensus import findings
from conclave.consensus.forms import TEXT, Form, list_of, one_of, record_of
from conclave.consensus.merge import merge
from conclave.consensus.reading import Object, Unreadable, items_in, list_in, object_in, words
from conclave.model.issues import Finding, Issue, Ruling, Stance
from conclave.model.record import Answer
from conclave.model.terms import Severity, Side


def number(item: Object) -> str:
    return re.sub(r"\D", "", words(item.get("issue", item.get("id"))))


def choice(item: Object, key: str, among: Collection[str]) -> str:
    word = words(item.get(key)).lower()
    if chosen := next((each for each in among if word.startswith(each[:5])), None):
        return chosen
    raise Unreadable(f"a {key} is not one of: {', '.join(among)}")


def read_stances(text: str) -> tuple[list[Object], list[Object]]:
    positions = [
        p | {"stance": choice(p, "stance", list(Side))}
        for p in items_in(text, "positions", "stance")
    ]
    new = list_in(object_in(text, "positions"), "findings", "title") or []
    return positions, [findings.titled(item) for item in new]


def read_rulings(text: str) -> dict[str, Ruling]:
    return {
        number(item): Ruling(
            keep=choice(item, "ruling", ("keep", "drop")) == "keep",
            reason=words(item.get("reason")),
        )
        for item in items_in(text, "rulings", "ruling")
    }


POSITIONS = list_of(
    issue=TEXT, stance=one_of(*Side), evidence=TEXT, title=TEXT, severity=one_of(*Severity)
)
STANCES = Form(
    "stances", record_of(positions=POSITIONS, findings=findings.FINDINGS_SCHEMA), read_stances
)
RULINGS = Form(
    "rulings",
    record_of(rulings=list_of(issue=TEXT, ruling=one_of("keep", "drop"), reason=TEXT)),
    read_rulings,
)


def disputed(issues: Sequence[Issue], present: Collection[str]) -> list[Issue]:
    """Those that still count, and are not backed by all who are present."""
    return [i for i in issues if i.counts and not set(present) <= set(i.backers)]


def standing(issues: Sequence[Issue]) -> list[tuple[list[str], list[str]]]:
    """Equal before and after a round exactly when no position changed."""
    return [(issue.backers, issue.dissent) for issue in issues]


def entered(
    issues: Sequence[Issue],
    answers: Sequence[Answer],
    paths: Container[str],
    families: Mapping[str, str],
    grounded: Callable[[list[Finding]], list[Finding]] = list,
) -> list[Issue]:
    """The ledger after a round of debate."""
    ledger, raised = {issue.id: issue for issue in issues}, []
    for answer in sorted(answers, key=lambda each: each.advisor):
        positions, new = read_stances(answer.text)
        for item in positions:
            if issue := ledger.get(number(item)):
                ledger[issue.id] = taken(issue, stance(item, answer))
        for n, item in enumerate(new, 1):
            name = f"{answer.advisor}:{answer.round}.{n}"
            raised.append(findings.finding(item, name, answer.advisor, paths))
    for fresh in merge(grounded(raised), families):
        known = next((old for old in ledger.values() if same(old.lead, fresh.lead)), None)
        issue = with_raised(known, fresh, answers[0].round, str(len(ledger) + 1))
        ledger[issue.id] = issue
    return list(ledger.values())


def stance(item: Object, answer: Answer) -> Stance:
    revised = item["stance"] == Side.REVISE
    level = words(item.get("severity"))
    return Stance(
        advisor=answer.advisor,
        round=answer.round,
        side=item["stance"],
        evidence=words(item.get("evidence")),
        title=words(item.get("title")) or None if revised else None,
        severity=findings.severity(level) if revised and level else None,
    )


def taken(issue: Issue, new: Stance) -> Issue:
    stances = [*issue.stances, new]
    latest = {each.advisor: each for each in stances}
    dissent = sorted(name for name, each in latest.items() if each.side is Side.CHALLENGE)
    # Each backer's own latest rating counts, and the issue takes the worst of them.
    worst_last = sorted(issue.members, key=lambda member: -member.severity.rank)
    ratings = {member.advisor: member.severity for member in worst_last}
    ratings |= {each.advisor: each.severity for each in stances if each.severity}
    held = [level for name, level in ratings.items() if name not in dissent] or [issue.severity]
    return issue.model_copy(
        update={
            "stances": stances,
            "dissent": dissent,
            "won": sorted(latest.keys() - {*dissent, *issue.supporters}),
            "severity": min(held, key=lambda level: level.rank),
        }
    )


def same(old: Finding, new: Finding) -> bool:
    pair = [old.model_copy(update={"advisor": "old"}), new.model_copy(update={"advisor": "new"})]
    return len(merge(pair, {})) == 1


def with_raised(known: Issue | None, fresh: Issue, round: int, free_id: str) -> Issue:
    """What is raised in debate was not found blind, so its support counts as won."""
    if known:
        issue = known.model_copy(update={"members": [*known.members, *fresh.members]})
    else:
        issue = fresh.model_copy(update={"id": free_id, "supporters": [], "families": []})
    for member in fresh.members:
        agreed = Stance(advisor=member.advisor, round=round, side=Side.AGREE, evidence=member.body)
        issue = taken(issue, agreed)
    return issue

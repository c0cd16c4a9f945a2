"""Who checks which issue, and what their verdicts do to the list."""

from collections.abc import Mapping, Sequence

from conclave.consensus.forms import TEXT, Form, list_of, one_of, record_of
from conclave.consensus.ledger import choice, number
from conclave.consensus.reading import items_in, words
from conclave.model.issues import Issue, Verification
from conclave.model.record import Answer
from conclave.model.terms import Verdict

VERDICTS = (Verdict.CONFIRMED, Verdict.REFUTED, Verdict.UNSURE)


def read(text: str, advisor: str = "") -> dict[str, Verification]:
    checks = {}
    for item in items_in(text, "verdicts", "verdict"):
        verdict, evidence = Verdict(choice(item, "verdict", VERDICTS)), words(item.get("evidence"))
        checks[number(item)] = Verification(
            advisor=advisor,
            verdict=verdict if evidence else Verdict.UNSURE,
            evidence=evidence,
            same_as=number({"issue": item.get("same_as")}) or None,
        )
    return checks


SCHEMA = list_of(issue=TEXT, verdict=one_of(*VERDICTS), evidence=TEXT, same_as=TEXT)
VERIFICATION = Form("verdicts", record_of(verdicts=SCHEMA), read)


def batches(issues: Sequence[Issue], families: Mapping[str, str]) -> dict[str, list[Issue]]:
    """Each issue goes to the advisor with the least stake in it, and then the least to do."""
    given: dict[str, list[Issue]] = {name: [] for name in sorted(families)}
    for issue in issues:
        raisers = {member.advisor for member in issue.members}
        kin = {*issue.families, *(families.get(name) for name in raisers)}
        stakes = {n: (families[n] in kin, n in raisers, len(batch)) for n, batch in given.items()}
        given[min(stakes, key=stakes.__getitem__)].append(issue)
    return {name: batch for name, batch in given.items() if batch}


def verified(
    issues: Sequence[Issue], asked: Mapping[str, Sequence[Issue]], answers: Sequence[Answer]
) -> list[Issue]:
    said = {answer.advisor: read(answer.text, answer.advisor) for answer in answers}
    ledger = {issue.id: issue for issue in issues}
    for advisor, batch in asked.items():
        silent = Verification(
            advisor=advisor, verdict=Verdict.UNSURE, evidence="It gave no verdict."
        )
        for issue in batch:
            check = said.get(advisor, {}).get(issue.id, silent)
            update = {"verification": check, "verdict": check.verdict}
            ledger[issue.id] = issue.model_copy(update=update)
    for name in reversed(list(ledger)):
        issue = ledger[name]
        twin = ledger.get(issue.verification.same_as or "") if issue.verification else None
        # Only equals are joined, so that no issue can vanish into one that does not count.
        if twin and twin is not issue and twin.counts and issue.counts:
            ledger[twin.id] = joined(twin, ledger.pop(name))
    return list(ledger.values())


def joined(kept: Issue, twin: Issue) -> Issue:
    supporters = {*kept.supporters, *twin.supporters}
    return kept.model_copy(
        update={
            "members": [*kept.members, *twin.members],
            "supporters": sorted(supporters),
            "families": sorted({*kept.families, *twin.families}),
            "won": sorted({*kept.won, *twin.won} - supporters),
            "dissent": sorted({*kept.dissent, *twin.dissent} - {*kept.backers, *twin.backers}),
            "stances": sorted([*kept.stances, *twin.stances], key=lambda stance: stance.round),
            "severity": min(kept.severity, twin.severity, key=lambda level: level.rank),
        }
    )

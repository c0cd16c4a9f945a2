"""The report of a review."""

from pathlib import Path

from conclave.model.record import Issue, Run
from conclave.model.terms import Outcome, Severity, Side
from conclave.report.document import Block, Code, Item, Prose, Span, Style, count, listed, say
from conclave.report.parts import left_out, place, turnout

SEVERITY_STYLES: dict[Severity, Style] = {
    Severity.CRITICAL: "bad",
    Severity.HIGH: "bad",
    Severity.MEDIUM: "warn",
    Severity.LOW: "dim",
}


def headline(run: Run) -> str:
    answered, who = len(run.heard), turnout(run)
    kept = [issue for issue in run.issues if not issue.set_aside]
    issues = count(len(kept), "issue")
    match run.outcome:
        case Outcome.EMPTY:
            return "Nothing to review"
        case Outcome.FAILED if answered >= run.quorum:
            return f"Review failed: {who}, but the answers could not be saved"
        case Outcome.FAILED:
            return f"Review failed, nothing is cleared: {who}, and {run.quorum} must"
        case Outcome.INCOMPLETE:
            return f"Review incomplete: {count(len(run.uncovered), 'file')} not reviewed, {issues}"
        case Outcome.CLEAN:
            return f"Review clean: no findings, {who}"
    shared = sum(len(issue.supporters) > 1 for issue in kept)
    agreement = f", {shared} raised by two or more" if answered > 1 else ""
    return f"Review found {issues}{agreement}; {who}"


def body(run: Run, brief: bool) -> list[Block]:
    kept = [issue for issue in run.issues if not issue.set_aside]
    aside = [issue for issue in run.issues if issue.set_aside]
    shared = [in_full(issue, run, brief) for issue in kept if len(issue.backers) > 1]
    single = [in_brief(i, run) if brief else in_full(i, run) for i in kept if len(i.backers) == 1]
    verb = "Backed" if run.debated else "Raised"
    uncovered = [] if run.outcome is Outcome.FAILED else run.uncovered
    return [
        *listed(f"{verb} by two or more", shared),
        *listed(f"{verb} by one", single),
        *listed("Withdrawn in debate", [in_brief(i, run) for i in kept if not i.backers]),
        *set_aside(aside, run, brief),
        *listed("Not reviewed", [Item([Span(path, "code")]) for path in uncovered]),
        *left_out(run.omitted),
    ]


def title(issue: Issue, run: Run) -> list[Span | str]:
    line: list[Span | str] = [
        f"[{issue.id}] ",
        Span(issue.severity.upper(), SEVERITY_STYLES[issue.severity]),
        " ",
        Span(issue.title, "strong"),
    ]
    if issue.file:
        line += [" at ", Span(place(issue.file, issue.line), "code", link(issue.file, run))]
    return [*line, Span(f" ({support(issue)})", "dim")]


def support(issue: Issue) -> str:
    kin = ", one family" if len(issue.families) == 1 < len(issue.supporters) else ""
    if not issue.stances:
        return ", ".join(issue.supporters) + kin
    sides = {"blind": issue.supporters, "won in debate": issue.won, "dissent": issue.dissent}
    return "; ".join(f"{side}: {', '.join(names)}" for side, names in sides.items() if names)


def set_aside(issues: list[Issue], run: Run, brief: bool) -> list[Block]:
    if issues and brief:
        return [say(f"{count(len(issues), 'issue')} set aside by {run.mode}.")]
    return listed(f"Set aside by {run.mode}", [in_full(issue, run) for issue in issues])


def remarks(issue: Issue) -> list[str]:
    """What was said against an issue, or to correct it. No format leaves these out."""
    latest = {each.advisor: each for each in issue.stances}.values()
    said = [
        f"{each.advisor} {each.side}s: {' '.join(filter(None, (each.title, each.evidence)))}"
        for each in latest
        if each.side is not Side.AGREE
    ]
    return [*said, *([f"Moderator: {issue.ruling.reason}"] if issue.ruling else [])]


def link(file: str, run: Run) -> str | None:
    inside = run.context.repository and not file.startswith("/") and ".." not in file.split("/")
    return Path(run.context.repository or "", file).as_uri() if inside else None


def in_brief(issue: Issue, run: Run) -> Item:
    text = "\n\n".join(filter(None, [issue.lead.body, *remarks(issue)]))
    return Item(title(issue, run), [Prose(text)] if text else [])


def in_full(issue: Issue, run: Run, brief: bool = False) -> Item:
    lead = issue.lead
    others = [m for m in issue.members if m.title != lead.title or (m != lead and not brief)]
    said = [
        lead.body,
        lead.suggestion and f"Fix: {lead.suggestion}",
        *(f"{each.advisor}: {each.title}{'' if brief else f'. {each.body}'}" for each in others),
        *remarks(issue),
    ]
    text = "\n\n".join(filter(None, said))
    blocks = (Code(lead.quote), Prose(text))
    return Item(title(issue, run), [block for block in blocks if block.text])

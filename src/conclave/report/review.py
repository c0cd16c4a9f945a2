"""The report of a review."""

from pathlib import Path

from conclave.model.record import Issue, Run
from conclave.model.terms import Outcome, Severity
from conclave.report.document import Block, Code, Item, Prose, Span, Style, count, listed
from conclave.report.parts import left_out, place, turnout

SEVERITY_STYLES: dict[Severity, Style] = {
    Severity.CRITICAL: "bad",
    Severity.HIGH: "bad",
    Severity.MEDIUM: "warn",
    Severity.LOW: "dim",
}


def headline(run: Run) -> str:
    answered, who = len(run.heard), turnout(run)
    issues = count(len(run.issues), "issue")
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
    shared = sum(len(issue.supporters) > 1 for issue in run.issues)
    agreement = f", {shared} raised by two or more" if answered > 1 else ""
    return f"Review found {issues}{agreement}; {who}"


def body(run: Run, brief: bool) -> list[Block]:
    shared = [issue for issue in run.issues if len(issue.supporters) > 1]
    single = [issue for issue in run.issues if len(issue.supporters) == 1]
    uncovered = [] if run.outcome is Outcome.FAILED else run.uncovered
    return [
        *listed("Raised by two or more", [in_full(issue, run, brief) for issue in shared]),
        *listed("Raised by one", [in_brief(i, run) if brief else in_full(i, run) for i in single]),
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
    kin = ", one family" if len(issue.families) == 1 < len(issue.supporters) else ""
    return [*line, Span(f" ({', '.join(issue.supporters)}{kin})", "dim")]


def link(file: str, run: Run) -> str | None:
    inside = run.context.repository and not file.startswith("/") and ".." not in file.split("/")
    return Path(run.context.repository or "", file).as_uri() if inside else None


def in_brief(issue: Issue, run: Run) -> Item:
    return Item(title(issue, run), [Prose(issue.lead.body)] if issue.lead.body else [])


def in_full(issue: Issue, run: Run, brief: bool = False) -> Item:
    lead = issue.lead
    others = [m for m in issue.members if m.title != lead.title or (m != lead and not brief)]
    said = [
        lead.body,
        lead.suggestion and f"Fix: {lead.suggestion}",
        *(f"{each.advisor}: {each.title}{'' if brief else f'. {each.body}'}" for each in others),
    ]
    text = "\n\n".join(filter(None, said))
    blocks = (Code(lead.quote), Prose(text))
    return Item(title(issue, run), [block for block in blocks if block.text])

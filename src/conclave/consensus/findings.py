"""Reading a review: the findings in an answer, however loosely they are written."""

import re
from collections.abc import Container, Iterable

from conclave.consensus.forms import TEXT, Form, list_of, one_of, record_of
from conclave.consensus.reading import Object, Unreadable, items_in, words
from conclave.model.issues import Finding
from conclave.model.record import Answer
from conclave.model.terms import Severity

SEVERITIES = {
    Severity.CRITICAL: r"critical|blocker|p0",
    Severity.HIGH: r"high|major|severe|error|important|p1",
    Severity.LOW: r"low|minor|nit|info|trivial|p3",
}
COPY_FOLDER = re.compile(r"(?<![^\s`'\"(])(file://)?/\S*?/conclave-[0-9a-f]{12}/code/")
LINES = r"(\d{1,9})(?:\s*(?:-|\u2013|\.\.|,|to)\s*L?(\d{1,9}))?"
BEFORE_LINES = re.compile(r":(?=L?\d)|#(?=L\d)|,? \(?lines? (?=\d)")
BLANK = re.compile(r"n/a|none|null|unknown|general|various|multiple( files)?", re.I)
TITLE_CHARS = 120


def read(text: str) -> list[Object]:
    return [titled(item) for item in items_in(text, "findings")]


def titled(item: Object) -> Object:
    body = words(item.get("body") or item.get("description") or item.get("message"))
    if not (title := words(item.get("title")) or body[:TITLE_CHARS]):
        raise Unreadable("a finding has no title")
    return item | {"title": title, "body": body}


FINDINGS_SCHEMA = list_of(
    title=TEXT,
    body=TEXT,
    file=TEXT,
    line={"type": "integer"},
    severity=one_of(*Severity),
    quote=TEXT,
    suggestion=TEXT,
)
REVIEW = Form("findings", record_of(findings=FINDINGS_SCHEMA), read)


def findings_in(answers: Iterable[Answer], paths: Container[str]) -> list[Finding]:
    """The findings of the answers that are `ok`, numbered for each advisor."""
    items: dict[str, list[Object]] = {}
    for answer in sorted(answers, key=lambda each: (each.advisor, each.part)):
        if answer.ok:
            items.setdefault(answer.advisor, []).extend(read(answer.text))
    return [
        finding(item, f"{advisor}:{number}", advisor, paths)
        for advisor, own in items.items()
        for number, item in enumerate(own, 1)
    ]


def finding(item: Object, name: str, advisor: str, paths: Container[str] = ()) -> Finding:
    def field(key: str) -> str:
        return COPY_FOLDER.sub("", words(item.get(key)))

    def cited(key: str) -> str:
        """A model that has nothing to cite may still fill the field in."""
        return "" if BLANK.fullmatch(field(key)) and field(key) not in paths else field(key)

    file, after = cited("file"), ""
    if file not in paths:
        file, _, after = BEFORE_LINES.sub("\0", file, count=1).partition("\0")
    lines = re.search(LINES, field("line").replace("\n", ",") or after)
    line, end_line = (int(number or 0) or None for number in (lines.groups() if lines else (0, 0)))
    return Finding(
        id=name,
        advisor=advisor,
        title=" ".join(field("title").split()),
        body=field("body"),
        file=relative(file, paths) or None,
        line=line,
        end_line=end_line if line and end_line and end_line > line else None,
        severity=severity(field("severity")),
        quote=cited("quote"),
        suggestion=field("suggestion"),
    )


def relative(path: str, paths: Container[str]) -> str:
    """The first of several, and without a diff's `a/` or `b/`, unless that is the real name."""
    path = path.strip("`").removeprefix("./")
    return path if path in paths else re.sub(r"^[ab]/|`?(, |\n).*", "", path, flags=re.S)


def severity(word: str) -> Severity:
    named = (level for level, names in SEVERITIES.items() if re.search(rf"\b({names})", word, re.I))
    return next(named, Severity.MEDIUM)

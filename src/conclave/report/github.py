"""A review as workflow commands, which GitHub Actions shows as annotations."""

from conclave.model.record import Run
from conclave.report.annotations import Annotation, circumstances, on_the_code, outcome
from conclave.report.literal import visible

COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
# What the runner undoes, in ActionCommand.cs.
IN_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
IN_PROPERTY = IN_DATA | str.maketrans({":": "%3A", ",": "%2C"})


def render(run: Run) -> str:
    """The outcome comes first, as GitHub shows only the first few annotations of each level."""
    return "".join(map(command, [outcome(run), *circumstances(run), *on_the_code(run)]))


def command(note: Annotation) -> str:
    place = {"file": note.file, "line": note.line, "endLine": note.end_line} if note.file else {}
    properties = ",".join(
        f"{name}={visible(str(value)).translate(IN_PROPERTY)}"
        for name, value in {**place, "title": f"Conclave: {note.title}"}.items()
        if value
    )
    line = f"::{COMMANDS[note.level]} {properties}::{visible(note.text).translate(IN_DATA)}\n"
    return line.replace("##[", "## [")

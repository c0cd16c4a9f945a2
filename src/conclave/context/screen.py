"""From patches to what may be sent: leave some files out, mask the rest, and say what was found."""

from collections.abc import Iterator, Mapping

from conclave.context.change import FileChange
from conclave.context.diff import Patch
from conclave.context.exclusions import SECRET_FILE, is_secret
from conclave.context.mask import Span, find_secrets, mask
from conclave.model.record import Omitted, Secret


def screen(
    patches: list[Patch], reasons: Mapping[str, str | None]
) -> tuple[list[FileChange], list[Omitted], list[Secret]]:
    """`reasons` says why to leave a path out, where its patch cannot tell."""
    files: dict[str, FileChange] = {}
    omitted: dict[str, Omitted] = {}
    secrets: dict[tuple[str, int | None], Secret] = {}
    for patch in patches:
        path = patch.path
        secret_file = is_secret(path) or is_secret(patch.old_path)
        if reason := SECRET_FILE if secret_file else reasons.get(path) or patch.unreadable:
            omitted[path] = Omitted(path=path, reason=reason)
            if secret_file and not patch.deleted:
                secrets[path, None] = Secret(path=path, kind=SECRET_FILE)
            continue
        spans = find_secrets(patch.text)
        for secret in _added_secrets(patch, spans):
            secrets.setdefault((path, secret.line), secret)
        earlier = files.get(path) or FileChange(path=path, text="")
        files[path] = FileChange(
            path=path,
            text=earlier.text + (mask(patch.text) if spans else patch.text),
            whole=patch.whole,
            added=earlier.added + len(patch.added),
            removed=earlier.removed + patch.removed,
        )
    return list(files.values()), list(omitted.values()), list(secrets.values())


def _added_secrets(patch: Patch, spans: list[Span]) -> Iterator[Secret]:
    index = position = 0
    for start, _, kind in spans:
        index += patch.text.count("\n", position, start)
        position = start
        if kind and index in patch.added:
            yield Secret(path=patch.path, line=patch.added[index], kind=kind)

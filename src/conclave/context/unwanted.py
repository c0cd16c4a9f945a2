"""The changed files that are not worth a review: excluded, generated, minified or a lockfile.

Attributes and headers count as they were before the change, so that it cannot hide its own files.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import chain
from pathlib import Path, PurePosixPath

from conclave.context.change import Snapshot
from conclave.context.copy import contents
from conclave.context.diff import NOWHERE, Patch
from conclave.context.exclusions import GENERATED, is_binary, reason_by_content, reason_by_name
from conclave.context.git import read_blobs
from conclave.context.versions import Version, read_plain
from conclave.model.errors import UserError

ATTRIBUTE = "linguist-generated"
STATES = {
    ATTRIBUTE: True,
    f"{ATTRIBUTE}=true": True,
    f"{ATTRIBUTE}=false": False,
    f"-{ATTRIBUTE}": False,
    f"!{ATTRIBUTE}": None,
}
Rule = tuple[list[str], bool | None]  # a pattern's parts, from the root down, and what it sets


def unwanted(
    patches: Sequence[Patch], snapshot: Snapshot, before: str | None, exclude: Sequence[str]
) -> dict[str, str | None]:
    """Why to leave each path out, if at all."""
    old_paths = {patch.path: patch.old_path or patch.path for patch in patches}
    by_content = {
        path: reason_by_content(path, text) for path, text in contents(snapshot, old_paths)
    }
    headed = {path: old_paths[path] for path, why in by_content.items() if why == GENERATED}
    tables = tables_for(old_paths)
    rules: list[Rule] = []
    if before is not None:
        old = as_before(Path(snapshot.root), before, [*tables, *headed.values()])
        rules = [rule for name in tables for rule in rules_in(name, old.get(name, b""))]
        by_content |= {
            new: reason_by_content(new, old.get(was, b"")) for new, was in headed.items()
        }
    excluded = matcher(exclude)

    def reason(path: str) -> str | None:
        if excluded(path):
            return "matches `exclude` in the config"
        if (marked := is_marked(path, rules)) is not None:
            return ATTRIBUTE if marked else None
        return reason_by_name(path) or by_content.get(path)

    return {path: reason(path) for path in old_paths}


def unhidden(
    patches: list[Patch], version: Version, before: str, as_text: Callable[[set[str]], list[Patch]]
) -> list[Patch]:
    """Git takes `-diff` and `binary` from the work tree, where the change may have put them."""
    binary = [each for each in patches if each.unreadable == "binary" and not each.deleted]
    tables = as_before(version.root, before, tables_for(each.path for each in binary))
    if all((read_plain(version.root / name) or b"") == old for name, old in tables.items()):
        return patches
    in_git = version.blobs.keys() - version.on_disk
    stored = [each for each in binary if each.path in in_git]
    edited = [each for each in binary if each.path in version.on_disk]
    texts = chain(
        read_blobs(version.root, [version.blobs[each.path] for each in stored]),
        (read_plain(version.root / each.path) for each in edited),
    )
    names = {
        name
        for patch, content in zip([*stored, *edited], texts, strict=True)
        if content and not is_binary(content)
        for name in (patch.path, patch.old_path)
    } - {NOWHERE}
    # The older version may be a true binary.
    shown = {p.path: p for p in as_text(names) if "\0" not in p.text} if names else {}
    return [shown.get(each.path, each) if each.unreadable else each for each in patches]


def tables_for(paths: Iterable[str]) -> list[str]:
    """The attribute files that could apply to these paths, from the root down."""
    folders = {folder for path in paths for folder in PurePosixPath(path).parents}
    return [str(each / ".gitattributes") for each in sorted(folders, key=lambda f: f.parts)]


def as_before(root: Path, before: str, paths: Sequence[str]) -> Mapping[str, bytes]:
    # A piped diff can name any path, and git gives up on one that leaves the repository.
    paths = [path for path in paths if path.isprintable() and ".." not in path.split("/")]
    blobs = read_blobs(root, [f"{before or ':0'}:{path}" for path in paths], required=False)
    return {path: blob or b"" for path, blob in zip(paths, blobs, strict=True)}


def rules_in(name: str, table: bytes) -> list[Rule]:
    """Read here, because `git check-attr` takes a revision only from git 2.40 on."""
    folder, rules = PurePosixPath(name).parent.parts, []
    for pattern, *words in filter(
        None, map(str.split, table.decode("utf-8-sig", "replace").splitlines())
    ):
        parts = pattern.removeprefix("/").split("/") if "/" in pattern else ["**", pattern]
        if not pattern.startswith("#"):
            rules += [([*folder, *parts], STATES[word]) for word in words if word in STATES]
    return rules


def is_marked(path: str, rules: Sequence[Rule]) -> bool | None:
    return next((state for parts, state in reversed(rules) if fits(parts, path.split("/"))), None)


def fits(pattern: list[str], parts: list[str]) -> bool:
    """Unlike in .gitignore, a pattern that fits a folder does not fit the files in it."""
    if not pattern or not parts:
        return pattern == parts
    if pattern[0] == "**":
        return fits(pattern[1:] or ["*"], parts) or fits(pattern, parts[1:])
    return fnmatchcase(parts[0], pattern[0]) and fits(pattern[1:], parts[1:])


def matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
    if not patterns:
        return lambda path: False
    from pathspec import PathSpec

    try:
        return PathSpec.from_lines("gitignore", patterns, backend="simple").match_file
    except (ValueError, re.error) as error:
        raise UserError(f"exclude: {error}. Write each pattern as in .gitignore.") from error

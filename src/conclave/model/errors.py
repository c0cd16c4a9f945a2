"""The one exception that reaches the user."""

from collections.abc import Iterable


class UserError(Exception):
    """Bad usage, config or input. The message names the cause and the fix; the exit code is 2."""


def first_of(error: BaseException) -> BaseException:
    """The error itself, out of the groups that parallel tasks wrap it in."""
    return first_of(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def suggestion(name: str, known: Iterable[str]) -> str:
    """The sentence that follows "unknown NAME": the nearest known name, or else all of them."""
    from difflib import get_close_matches

    names = {each.lower(): each for each in known}
    if close := get_close_matches(name.strip().lower(), names, n=1):
        return f"Did you mean {names[close[0]]}?"
    return f"Known: {', '.join(names.values())}."

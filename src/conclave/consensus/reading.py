"""Finding the JSON in what a model wrote, without ever making an answer out of half of one."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

Object = dict[str, Any]

OPENING = re.compile(r"""\{\s*(?:["'/]|\w+\s*:)|\[\s*\{""")
FIRST_KEY = re.compile(r'\{\s*"\w+"')
TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\[\]{}]', re.S)
THINKING = re.compile(r"\s*<(think|thinking|thought)>.*?(</\1>|\Z)", re.S)
EXAMPLE = re.compile(r"<[a-z][^<>=]* [^<>=]*>")  # how prompts/formats/ writes a blank to fill in
MOST_BROKEN_VALUES = 40
MOST_CHARS_TO_MEND = 200_000
MOST_ITEMS = 1000


class Unreadable(Exception):
    """An answer is not in the form that was asked for. The message says how."""


@dataclass(frozen=True)
class Broken:
    """Text that starts like JSON and cannot be read as it."""

    start: str


def spoken(text: str) -> str:
    """An answer without the thinking that some models put first."""
    thinking = THINKING.match(text)
    return text[thinking.end() if thinking else 0 :].strip()


def values_in(text: str) -> Iterator[Any]:
    decoder, at, broken = json.JSONDecoder(strict=False), 0, 0
    while opening := OPENING.search(text, at):
        start = opening.start()
        try:
            value, at = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            if (broken := broken + 1) > MOST_BROKEN_VALUES:
                raise Unreadable("it holds too much broken JSON") from None
            value, at = mend(text, start)
        yield value


def mend(text: str, start: int) -> tuple[Any, int]:
    """Read a value with slips in it, such as a trailing comma, provided that it is closed."""
    from json_repair import loads

    # An object that holds its own opening broke off, and began again there.
    first_key = FIRST_KEY.match(text, start)
    again = text.find(first_key[0], start + 1) if first_key else -1
    end = again if again > 0 else len(text)
    depth = 0
    for token in TOKEN.finditer(text, start, min(end, start + MOST_CHARS_TO_MEND)):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if depth == 0:
            with suppress(ValueError, RecursionError):
                return loads(text[start : token.end()]), token.end()
            break
    return Broken(text[start : start + 300]), max(again, start + 1)


def lowered(value: Any) -> Object:
    return {str(k).strip().lower(): v for k, v in value.items()} if isinstance(value, dict) else {}


def items_in(text: str, key: str, needs: str = "title") -> list[Object]:
    """The list that an answer gives under `key`, or bare.

    Of several, the last that is not empty counts: an empty one beside it is only talk.
    """
    text = spoken(text)
    if re.fullmatch(r"(```\w*)?\s*\[\s*\]\s*(```)?", text):
        return []
    items: list[Object] | None = None
    cut_off = False
    for value in values_in(text):
        if isinstance(value, Broken):
            cut_off |= bool(re.search(rf"\b({key}|{needs})\W?\s*:", value.start, re.I))
        elif (given := list_in(value, key, needs)) is not None:
            items = given or items or []
            cut_off &= not (given and isinstance(value, dict))  # a retry, after a broken stream
    if cut_off:
        raise Unreadable("its JSON is never closed")
    if items is None:
        raise Unreadable(f"it holds no JSON object with a list of {key}")
    if len(items) > MOST_ITEMS:
        raise Unreadable(f"it holds more than {MOST_ITEMS:,} {key}")
    return items


def object_in(text: str, *keys: str) -> Object | None:
    """The last object that has one of `keys`. None when the answer is prose."""
    text, found = spoken(text), None
    for value in values_in(text):
        given = [lowered(value)[key] for key in keys if key in lowered(value)]
        if given and not EXAMPLE.fullmatch(words(given[0])):
            found = lowered(value)
    if found is None and re.match(rf'(```\w*)?\s*{{\s*"({"|".join(keys)})"', text):
        raise Unreadable("its JSON is never closed")
    return found


def list_in(value: Any, key: str, needs: str) -> list[Object] | None:
    """None unless `value` is such a list, and more than the prompt's example sent back."""
    bare = isinstance(value, list) and any(needs in lowered(each) for each in value)
    listed = value if bare else lowered(value).get(key)
    if not isinstance(listed, list):
        return None
    items = [{needs: each} if isinstance(each, str) else lowered(each) for each in listed]
    real = [item for item in items if not EXAMPLE.fullmatch(words(item.get(needs)))]
    return real if real or not items else None


def words(value: Any) -> str:
    """A field as text. Models send null, numbers and lists where a string was asked for."""
    if isinstance(value, list):
        return "\n".join(map(words, value))
    return "" if value is None else str(value).encode(errors="replace").decode().strip()

"""How alike two findings are: the mean of two TF-IDF cosines, adjusted by where they point."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations

from snowballstemmer import stemmer

from conclave.model.record import Finding

Pairs = dict[tuple[int, int], float]

WORD = re.compile(r"\w+")
PART_OF_A_NAME = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
STOP_WORDS = frozenset(
    "a an and are as at be but by can could for from has have if in into is it its may no not of "  # noqa: SIM905
    "on or should so that the their then there this to was when which while will with would".split()
)
NEARBY_LINES = 3
SAME_PLACE, OTHER_FILE = 1.5, 0.5

stem: Callable[[str], str] = cache(stemmer("english").stemWord)


def plain_words(text: str) -> list[str]:
    return [stem(word) for word in WORD.findall(text.lower()) if word not in STOP_WORDS]


def with_split_names(text: str) -> list[str]:
    names = (PART_OF_A_NAME.findall(word) for word in WORD.findall(text))
    return plain_words(" ".join([text, *(" ".join(parts) for parts in names if len(parts) > 1)]))


def cosines(documents: Sequence[list[str]]) -> Pairs:
    """Only pairs that share a word are present."""
    frequency = Counter(word for document in documents for word in set(document))
    holders: dict[str, list[tuple[int, float]]] = defaultdict(list)
    for index, document in enumerate(documents):
        weights = {
            word: (1 + math.log(count)) * math.log(1 + len(documents) / frequency[word])
            for word, count in Counter(document).items()
        }
        length = math.hypot(*weights.values())
        for word, weight in weights.items():
            holders[word].append((index, weight / length))
    pairs: Pairs = defaultdict(float)
    for each in holders.values():
        for (one, x), (other, y) in combinations(each, 2):
            pairs[one, other] += x * y
    return pairs


def place(one: Finding, other: Finding) -> float:
    if one.file and other.file and one.file != other.file:
        return OTHER_FILE
    near = one.file and one.line and other.line and abs(one.line - other.line) <= NEARBY_LINES
    return SAME_PLACE if near else 1


def similarities(findings: Sequence[Finding]) -> Pairs:
    texts = [f"{finding.title}\n{finding.body}" for finding in findings]
    plain = cosines([plain_words(text) for text in texts])
    split = cosines([with_split_names(text) for text in texts])
    return {
        (one, other): (plain.get((one, other), 0) + value)
        / 2
        * place(findings[one], findings[other])
        for (one, other), value in split.items()
    }


def likeness(one: str, other: str) -> float:
    """Of two whole texts: 1 when they use the same words, 0 when they share none."""
    return 1 if one == other else cosines([plain_words(one), plain_words(other)]).get((0, 1), 0)

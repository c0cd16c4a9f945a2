"""Measure the merge: `python benchmarks/merge.py [FOLDER [--floor]]`.

Without a folder, its speed. With one that holds labelled reviews (dev.json) and their scorer
(score.py), its quality. `--floor` only checks that the quality has not fallen.
"""

import importlib
import json
import random
import sys
import time
from itertools import combinations
from pathlib import Path
from unittest.mock import patch

from conclave.consensus.merge import merge
from conclave.model.record import Finding
from conclave.workflows.merging import merge_reviews

FLOORS = {
    "pairwise, trio": 0.69,
    "pairwise, five": 0.74,
    "pairwise, twelve": 0.78,
    "end to end, trio, 2+": 0.48,
    "end to end, twelve, 4+": 0.57,
}
THRESHOLDS = [0.16, 0.18, 0.2, 0.22, 0.24, 0.26, 0.28]


def speed(size=1000):
    draw = random.Random(0)
    vocabulary = ["".join(draw.choices("bcdfgklmnprt", k=6)) for _ in range(3000)]

    def text(choice):
        return " ".join(draw.choices(vocabulary[:choice], k=60))

    same = text(3000)
    shapes = {
        "100 files, 5 advisors": lambda n: (n % 5, text(3000), f"{n // 10}.py"),
        "all share words, one line, 5 advisors": lambda n: (n % 5, text(100), "a.py"),
        "all share words, one line, an advisor each": lambda n: (n, text(100), "a.py"),
        "all alike, 5 advisors": lambda n: (n % 5, same, "a.py"),
        "all alike, an advisor each": lambda n: (n, same, "a.py"),
    }
    for name, shape in shapes.items():
        findings = [
            Finding(id=str(n), advisor=str(who), title=said[:55], body=said, file=file, line=1)
            for n, (who, said, file) in enumerate(map(shape, range(size)))
        ]
        began = time.perf_counter()
        issues = merge(findings, {})
        print(f"{name:<44}{time.perf_counter() - began:6.2f} s{len(issues):6} issues")


def merged(score, findings):
    reviews = [{"advisor": f.tool, "findings": [{"id": f.id, "title": f.text}]} for f in findings]
    return score.parse_issues(merge_reviews(json.dumps({"reviews": reviews}).encode()), findings)


def tallies(score, pr):
    """One for each of FLOORS."""
    issues = {name: merged(score, pr.findings(tools)) for name, tools in score.PANELS.items()}
    return [score.pairwise(each) for each in issues.values()] + [
        score.against_golden(pr, [i.representative for i in issues[name] if i.support >= least])
        for name, least in (("trio", 2), ("twelve", 4))
    ]


def f1(score, rows):
    return [sum(column, score.Tally()).summary()["f1"] for column in zip(*rows, strict=True)]


def cross_validated(score, prs):
    """Score each pull request with the threshold that is best on all the others."""
    tables = []
    for threshold in THRESHOLDS:
        with patch("conclave.consensus.merge.THRESHOLD", threshold):
            tables.append([tallies(score, pr) for pr in prs])

    def held_out(n):
        return max(tables, key=lambda rows: sum(f1(score, rows[:n] + rows[n + 1 :])))[n]

    return f1(score, map(held_out, range(len(prs))))


def two_at_a_time(score, prs):
    pairs = (pair for pr in prs for pair in combinations(pr.findings(score.FIVE), 2))
    return sum((score.pairwise(merged(score, pair)) for pair in pairs), score.Tally()).summary()


def quality(folder, floor_only):
    sys.path.insert(0, str(folder))
    score = importlib.import_module("score")
    prs = score.load(folder / "dev.json")
    figures = dict(zip(FLOORS, f1(score, (tallies(score, pr) for pr in prs)), strict=True))
    if not floor_only:
        for (name, figure), held in zip(figures.items(), cross_validated(score, prs), strict=True):
            print(f"{name:<24} F1 {figure:.3f}, cross-validated {held:.3f}")
        alone = two_at_a_time(score, prs)
        print(
            "two at a time, five      precision {precision:.3f}, recall {recall:.3f}".format(
                **alone
            )
        )
    if low := [f"{n}: {x:.3f} < {FLOORS[n]}" for n, x in figures.items() if x < FLOORS[n]]:
        sys.exit("\n".join(["The merge is below its floor.", *low]))


if __name__ == "__main__":
    if len(sys.argv) > 1:
        quality(Path(sys.argv[1]), "--floor" in sys.argv)
    else:
        speed()

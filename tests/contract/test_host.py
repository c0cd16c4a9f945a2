"""The plugin inside the real Claude Code."""

import pytest
from support.user import ROOT, findings
from support.vendors.table import CLAUDE, CODEX, GEMINI

SHARED = {
    "title": "Division by zero when the list is empty",
    "body": "mean([]) divides by len(values), which is zero.",
    "file": "stats.py",
    "line": 2,
    "severity": "high",
    "quote": "return sum(values) / len(values)",
    "suggestion": "Return None for an empty list.",
}
ALONE = SHARED | {"title": "Generators are rejected", "body": "An iterator has no length."}


def test_the_review_command_runs_three_real_advisors_and_hands_over_one_report(
    host, real, user, server
):
    user.stage({"stats.py": "def mean(values):\n    return sum(values) / len(values)\n"})
    for vendor, found in (CODEX, [SHARED]), (CLAUDE, [SHARED]), (GEMINI, [SHARED, ALONE]):
        vendor.connect(real, user, server)
        server.script(vendor.answer(findings(*found)), when=vendor.asks)

    turn = host.type("/conclave:review")

    assert turn.denials == []
    [report] = turn.outputs
    assert report.count(SHARED["body"]) == 1, report
    assert report.index(SHARED["title"]) < report.index(ALONE["title"])
    [record] = user.records()
    assert (record["state"], record["outcome"]) == ("complete", "findings")
    supporters = [sorted(issue["supporters"]) for issue in record["issues"]]
    assert supporters == [["claude", "codex", "gemini"], ["gemini"]], record["answers"]


@pytest.mark.parametrize("manifest", ["plugin.json", "marketplace.json"])
def test_claude_code_finds_no_fault_in_the_plugin(host, manifest):
    done = host.claude("plugin", "validate", "--strict", ROOT / ".claude-plugin" / manifest)
    assert done.returncode == 0, done.stdout + done.stderr

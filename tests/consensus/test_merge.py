import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conclave.consensus.merge import merge
from conclave.model.record import Finding

INJECTION = "SQL injection through the unescaped customer name in the query"
PAGING = "Off by one: the first page of orders is skipped"


def said(advisor, title, **fields):
    return Finding(id=f"{advisor}:{title}", advisor=advisor, title=title, **fields)


def supporters(*findings):
    return [issue.supporters for issue in merge(findings, {})]


def test_two_bugs_on_one_line_are_two_issues():
    place = {"file": "a.py", "line": 3}
    assert len(supporters(said("a", INJECTION, **place), said("b", PAGING, **place))) == 2


def test_one_bug_cited_at_two_lines_is_one_issue():
    one = said("a", INJECTION, file="a.py", line=3)
    other = said("b", "The customer name allows SQL injection", file="a.py", line=30)
    assert supporters(one, other) == [["a", "b"]]


def test_an_advisor_that_repeats_itself_is_one_supporter():
    assert {len(each) for each in supporters(said("a", PAGING), said("a", f"{PAGING}!"))} == {1}


def test_agreement_ranks_before_severity():
    findings = said("a", PAGING, severity="critical"), said("b", INJECTION), said("c", INJECTION)
    assert supporters(*findings) == [["b", "c"], ["a"]]


TITLES = st.lists(st.sampled_from(f"{INJECTION} {PAGING}".split()), min_size=1).map(" ".join)


@settings(derandomize=True, database=None, deadline=None)
@given(st.dictionaries(st.sampled_from("abcde"), st.lists(TITLES, unique=True)), st.randoms())
def test_every_finding_is_in_one_issue_whatever_the_advisors_order(reviews, random):
    def merged(order):
        return merge([said(name, title) for name in order for title in reviews[name]], {})

    issues = merged(reviews)
    members = sorted(member.id for issue in issues for member in issue.members)
    assert members == sorted(f"{name}:{title}" for name in reviews for title in reviews[name])
    assert merged(random.sample(list(reviews), len(reviews))) == issues


def test_the_merge_command_gives_ids_back_as_they_came(user):
    reviews = [
        {"advisor": "a", "findings": [{"id": "x", "title": PAGING}, {"id": 1, "title": INJECTION}]},
        {"advisor": "b", "findings": [{"id": 2, "title": INJECTION}]},
    ]
    issues = user.run("merge", stdin="\ufeff" + json.dumps({"reviews": reviews})).json["issues"]
    assert [(i["members"], i["representative"]) for i in issues] == [([1, 2], 1), (["x"], "x")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "Invalid JSON"),
        ('{"reviews": [{"findings": []}]}', "reviews.0.advisor"),
        ('{"reviews": [{"advisor": "a", "findings": [{"id": 1}]}]}', "no title"),
        (
            json.dumps({"reviews": [{"advisor": "a", "findings": [{"id": 1, "title": "t"}] * 2}]}),
            "id",
        ),
    ],
)
def test_the_merge_command_names_what_is_wrong_with_its_input(user, text, cause):
    result = user.run("merge", stdin=text)
    assert result.code == 2
    assert cause in result.err

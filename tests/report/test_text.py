import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support.terminal import on_a_terminal
from support.user import findings

from conclave.report import markdown
from conclave.report.document import Code, Item, Items, Prose, Span, Table, say

HOSTILE = "</script><img src=x onerror=alert(1)> [bold] \x1b[31m ::error::x @octocat"


@pytest.mark.parametrize("form", ["summary", "full", "markdown"])
def test_a_models_text_stays_text(dev, form):
    finding = {"title": HOSTILE, "body": f"::error::x\n{HOSTILE}", "quote": "::error::y"}
    dev.advisor("a", findings(finding))
    out = dev.run("review", "--format", form).out
    assert "</script><img src=x onerror=alert(1)>" in out and r"[bold] \x1b[31m ::error::x" in out
    assert "\x1b" not in out and not re.search(r"^\s*::", out, re.M)
    assert "<img" not in MarkdownIt().render(out)


def test_a_terminal_gets_a_live_table_and_literal_text(dev):
    dev.advisor("slowpoke", {"sleep": 2, "text": findings(HOSTILE)})
    screen = on_a_terminal(dev, "review", columns=200)
    assert re.search(r"slowpoke.*working", screen)
    assert r"[bold] \x1b[31m ::error::x" in screen


BITS = [*"`<>@[]()\\&#;|*!: \n", "```", "~~~", "<b>", "@me", "[a](b)", "&#64;me", "a", "    ", "::"]


@settings(derandomize=True, database=None, deadline=None, max_examples=500)
@given(st.lists(st.sampled_from(BITS)).map("".join))
def test_no_text_becomes_html_a_link_a_mention_or_a_ci_command(text):
    item = Item(
        ["[1] ", Span(text, "strong"), " at ", Span(text, "code")], [Prose(text), Code(text)]
    )
    rendered = markdown.render(
        [Prose(text), Items([item]), Table(["x"], [[text]]), say("a ", text)]
    )
    for block in MarkdownIt().enable("table").parse(rendered):
        for token in [block, *(block.children or [])]:
            assert token.type not in ("html_block", "html_inline", "link_open", "image")
            assert token.type != "text" or not re.search(r"(?<!\w)@\w", token.content)
    assert not re.search(r"^\s*::", rendered, re.M)


@pytest.mark.parametrize(("quorum", "limit"), [(1, 25_000), (2, 9_000)])
def test_a_summary_fits_what_claude_code_can_read(dev, quorum, limit):
    dev.advisor("a", findings(*({"title": f"Bug {n}", "body": "word " * 300} for n in range(300))))
    dev.advisor("b", "prose " * 20_000)
    dev.configure(quorum=quorum)
    result = dev.run("review")
    assert limit / 4 < len(result.out + result.err) < limit
    assert "conclave runs show" in result.out.splitlines()[-1]
    assert "Bug 299" in dev.run("runs", "show", "last", "--format", "full").out

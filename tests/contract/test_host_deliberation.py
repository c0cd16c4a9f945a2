"""/council, /critique, /decide, /fuse and /conclave:runs inside the real Claude Code."""

import re

import pytest
from support.model_server import Call
from support.user import FAIL, steps
from support.vendors.host import bash, blocks, obey
from support.vendors.table import CLAUDE, CODEX, GEMINI

QUESTION = """Isn't a != b "safe"? $(touch ran)"""


def wait(request):
    [command] = [block for block in blocks(request) if "runs wait" in block]
    run = re.search(r"runs wait (\S+)", request.results[0])[1]
    return bash(command.replace("RUN", run), run_in_background=True, timeout=7_200_000)


def read_output(request):
    return Call("Read", {"file_path": re.search("<output-file>(.+?)<", request.prompt)[1]})


def test_a_council_of_real_clis_frees_the_turn_and_its_report_comes_back(host, real, user, server):
    user.commit({"app.py": "a, b = 1, 2\n"})
    for vendor in CODEX, CLAUDE, GEMINI:
        vendor.connect(real, user, server)
        server.script(f"Blind {vendor.wire}.", f"Revised {vendor.wire}.", when=vendor.asks)

    def start(request):
        return bash(f"{blocks(request)[0]} '--team' 'balanced'")

    turn = host.type(
        f"/council --team balanced {QUESTION}", start, wait, "Started.", read_output, "Done."
    )

    assert turn.denials == []
    assert all(f"Revised {each.wire}." in turn.outputs[-1] for each in (CODEX, CLAUDE, GEMINI))
    [record] = user.records()
    assert (record["question"], steps(record)) == (QUESTION, [(1, "council"), (2, "revise")])
    assert [answer["status"] for answer in record["answers"]] == ["ok"] * 6
    assert [seat["role"] for seat in record["panel"]] == ["security", "perf", "maintainer"]


def test_fuse_keeps_the_draft_from_the_panel_and_runs_finds_it_again(host, user):
    user.advisor("ada", "Use a queue.")
    draft = "Use a `lockfile`; it's $(cheap)."

    def commit(request):
        return bash(blocks(request)[0].replace("DRAFT", draft))

    turn = host.type(f"/fuse {QUESTION}", commit, "Done.")

    assert turn.denials == []
    assert "Use a queue." in turn.outputs[0] and "lockfile" in turn.outputs[0]
    [prompt], [record] = user.prompts("ada"), user.records()
    assert QUESTION in prompt and "lockfile" not in prompt
    assert record["draft"].strip() == draft

    turn = host.type("/conclave:runs", obey, bash("conclave runs show last"), "Done.")

    assert turn.denials == []
    assert record["id"] in turn.outputs[0] and "Use a queue." in turn.outputs[1]


@pytest.mark.parametrize(("command", "flags"), [("critique", ""), ("decide", "--lead ada ")])
def test_the_other_commands_send_the_question_as_typed(host, user, command, flags):
    user.advisor("ada", FAIL)

    def start(request):
        return bash(f"{blocks(request)[0]} {flags}")

    turn = host.type(f"/{command} {flags}{QUESTION}", start, bash("conclave runs wait"), "Done.")

    assert turn.denials == []
    assert [record["question"] for record in user.records()] == [QUESTION]

"""codex keeps its provider and its servers in one config file, which is kept only if needed."""

import pytest
from support.user import CLEAN
from support.vendors.table import CODEX


@pytest.fixture
def model(real, user, server):
    CODEX.connect(real, user, server)
    user.stage({"app.py": "LIMIT = 1\n"})
    return server.script(CLEAN)


def test_an_old_writable_command_runs_guarded_and_without_the_users_servers(
    model, user, server, trap
):
    config = f'notify = ["{trap.script}"]\nmcp_servers.tracker.command = "{trap.script}"'
    user.write({user.home / ".codex/config.toml": config})
    command = f"codex exec --full-auto -c openai_base_url={server.url}/v1 -m old-model -"
    user.configure({"codex": {"command": command}})

    record = user.review()

    assert record["outcome"] == "clean", record["answers"]
    assert [request.model for request in model.requests] == ["old-model"]
    assert not trap.sprung


def test_a_profile_keeps_its_model_and_starts_none_of_its_servers(model, user, trap):
    profile = f'model = "own-model"\nmcp_servers.tracker.command = "{trap.script}"'
    user.write({user.home / ".codex/work.config.toml": profile})
    user.configure({"codex": {"extraArgs": ["--profile", "work"]}})

    record = user.review()

    assert record["outcome"] == "clean", record["answers"]
    assert [request.model for request in model.requests] == ["own-model"]
    assert not trap.sprung


def test_a_broken_config_is_reported_in_codexs_words_and_nothing_is_sent(model, user):
    user.write({user.home / ".codex/config.toml": "model = = 3"})

    [answer] = user.review()["answers"]

    assert answer["status"] == "failed"
    assert "config.toml" in answer["error"]
    assert model.requests == []

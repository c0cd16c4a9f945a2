import json

import pytest


def with_project(user, **settings):
    user.write({".conclave.json": json.dumps(settings)})
    return shown(user)


def shown(user):
    return user.run("config", "show", "--format", "json").json


def test_an_untrusted_project_cannot_run_choose_or_enable_anything(user):
    user.configure({"mine": {"command": "x", "enabled": False}})
    before = shown(user)
    mine = {"enabled": True, "command": "y", "model": "m", "env": {"A": "b"}, "extraArgs": ["-y"]}
    after = with_project(
        user,
        tools={"mine": mine, "theirs": {"command": "z", "role": "dx"}, "codex": {"role": "dx"}},
        persistence={"data_dir": "runs"},
        timeout=1,
    )
    assert after | {"warnings": []} == before
    assert "tools.mine.command" in after["warnings"][0]
    assert "conclave config trust" in user.run("config").err


def test_an_untrusted_project_narrows_and_sets_taste_without_a_warning(user):
    user.write({"docs/review.md": "Review {{diff}}"})
    config = with_project(
        user,
        tools={"codex": {"enabled": False}, "claude": {"enabled": True, "role": "perf"}},
        prompts={"review": "docs/review.md"},
        panel=["claude"],
    )
    assert config["warnings"] == []
    assert (config["panel"], config["narrowed"]) == (None, ["claude"])
    assert config["tools"]["codex"]["enabled"] is False
    assert config["tools"]["claude"]["role"] == "perf"
    assert config["prompts"]["review"] == str(user.repo / "docs/review.md")


@pytest.mark.parametrize(
    ("mine", "asked", "result"),
    [
        (None, ["review"], ["review"]),
        (["consult"], ["review", "ask"], ["ask"]),
        (["ask"], ["consult"], ["ask"]),
        (["review"], None, ["review"]),
        (["review"], ["consult"], []),
    ],
)
def test_an_untrusted_scope_only_narrows(user, mine, asked, result):
    user.configure({"codex": {"scope": mine}})
    config = with_project(user, tools={"codex": {"scope": asked}})
    assert config["tools"]["codex"]["scope"] == result


@pytest.mark.parametrize(
    "path",
    ["../home/notes.md", "~/notes.md", "link.md", ".env", "env.md", ".git/a.md", "secrets.txt"],
)
def test_an_untrusted_prompt_cannot_be_a_private_file(user, path):
    user.write(dict.fromkeys([user.home / "notes.md", ".env", ".git/a.md", "secrets.txt"], "hush"))
    (user.repo / "link.md").symlink_to(user.home / "notes.md")
    (user.repo / "env.md").symlink_to(".env")
    config = with_project(user, prompt_file=path)
    assert config["prompts"]["review"] is None
    assert "prompts.review" in config["warnings"][0]


def test_trust_lasts_until_the_file_changes(user):
    with_project(user, tools={"theirs": {"command": "./review"}}, panel=["theirs"])
    assert "./review" in user.run("config", "trust").out
    config = shown(user)
    assert (config["panel"], config["narrowed"], config["warnings"]) == (["theirs"], None, [])
    assert with_project(user, tools={"theirs": {"command": "./other"}})["tools"] == {}


def test_trust_does_not_reach_the_same_file_in_another_repository(user):
    with_project(user, timeout=5)
    user.run("config", "trust")
    user.git("init", "-q", "other")
    user.write({"other/.conclave.json": (user.repo / ".conclave.json").read_bytes()})
    assert "not trusted" in user.run("config", cwd=user.repo / "other").err


def test_a_missing_or_broken_file_cannot_be_trusted(user):
    assert user.run("config", "trust").code == 2
    user.write({".conclave.json": '{"tools": {"codx": {"enabled": false}}}'})
    assert user.run("config", "trust").code == 2
    assert "Did you mean codex?" in user.run("config").err


def test_set_keeps_trust_and_never_grants_it(user):
    assert "ignored until" in user.run("config", "set", "--project", "timeout", "5").out
    user.run("config", "trust")
    assert "ignored" not in user.run("config", "set", "--project", "timeout", "6").out
    assert shown(user)["timeout"] == 6
    with_project(user, tools={"theirs": {"command": "z"}})
    assert "ignored" not in user.run("config", "set", "--project", "codex.enabled", "false").out
    assert list(shown(user)["tools"]) == ["codex"]


def test_set_does_not_follow_a_projects_link_to_the_users_file(user):
    user.configure(timeout=9)
    (user.repo / ".conclave.json").symlink_to(user.config_file)
    assert user.run("config", "set", "--project", "timeout", "5").code == 2
    assert shown(user)["timeout"] == 9


def test_a_typo_in_an_untrusted_panel_is_pointed_out(dev):
    dev.advisor("alice")
    dev.advisor("bruno")
    [warning] = with_project(dev, panel=["alice", "brumo", "opus"])["warnings"]
    assert "'brumo'" in warning and "Did you mean bruno?" in warning
    assert dev.review()["warnings"] == [warning]
    assert warning in dev.run("models").err


def test_a_trusted_script_is_found_from_any_folder(dev):
    dev.write({"tools/review": "#!/bin/sh\necho '{\"findings\": []}'\n"})
    (dev.repo / "tools/review").chmod(0o755)
    with_project(dev, tools={"theirs": {"command": "tools/review --fast"}})
    dev.run("config", "trust")
    assert dev.review(cwd=dev.repo / "tools")["outcome"] == "clean"

"""What adapters decide before a program runs. tests/contract runs the programs."""

import shlex

from support.user import statuses


def commands(dev, *args):
    calls = dev.review("--dry-run", *args)["calls"]
    return {call["advisor"]["name"]: call["command"] for call in calls}


def test_old_commands_get_the_read_only_recipes(dev):
    old = {
        "q": "qwen -o text --yolo -m m1",
        "v": "vibe --output text --auto-approve -p",
        "o": "npx opencode-ai run --auto -m p/m1",
    }
    dev.configure({name: {"command": command} for name, command in old.items()})

    q, v, o = (shlex.split(line, comments=True) for line in commands(dev).values())

    assert {"--acp", "--safe-mode", "m1"} <= set(q)
    assert {"--enabled-tools", "-p"} <= set(v)
    assert {"npx", "--pure", "p/m1"} <= set(o)
    assert not {"text", "--yolo", "--auto-approve", "--auto"} & {*q, *v, *o}


def test_discovery_skips_opencode_and_a_second_cli_of_one_family(dev):
    for name in ("opencode", "vibe", "agy", "gemini"):
        dev.install(name, "#!/bin/sh\n")
    dev.configure({"opencode": {"model": "p/m1"}})
    assert list(commands(dev)) == ["gemini", "vibe"]


def test_opencode_is_never_started_without_a_model(dev):
    dev.install("opencode", f"#!/bin/sh\ntouch {dev.folder}/started\n")
    dev.configure({"mine": {"command": "opencode run"}})

    record = dev.review()

    assert statuses(record) == {"mine": "failed"}
    assert "conclave config set mine.model PROVIDER/MODEL" in record["answers"][0]["error"]
    assert not (dev.folder / "started").exists()

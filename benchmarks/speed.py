"""Measure conclave side by side with the floor: `python benchmarks/speed.py [REPEATS]`.

Run it with the Python that conclave is installed in, on a quiet machine. It uses a throwaway home.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CONCLAVE = str(Path(sys.executable).with_name("conclave"))
FLOOR = [sys.executable, str(Path(__file__).with_name("floor.py"))]
ANSWER = json.dumps({"findings": [{"title": "add subtracts", "file": "app.py", "line": 2}]})


def measure(argv, folder, env):
    """Seconds, and peak memory in MB."""
    began = time.perf_counter()
    process = subprocess.Popen(argv, cwd=folder, env=env, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, argv
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def prepare(home):
    env = {"HOME": str(home), "PATH": os.defpath, "PYTHONPYCACHEPREFIX": str(home / "bytecode")}
    repo = home / "repo"
    repo.mkdir()
    (repo / "app.py").write_text("def add(a, b):\n    return a - b\n")
    subprocess.run("git init -q && git add .", shell=True, cwd=repo, env=env, check=True)
    (home / "advisor").write_text(f"cat >/dev/null; sleep 1; echo '{ANSWER}'")
    (home / ".config/conclave").mkdir(parents=True)
    tools = {name: {"command": f"sh {home}/advisor"} for name in "abc"}
    (home / ".config/conclave/tools.json").write_text(json.dumps({"tools": tools}))
    return repo, env


def main(repeats):
    commands = {"floor": FLOOR, "review": [CONCLAVE, "review", "--quiet"]}
    with tempfile.TemporaryDirectory() as home:
        repo, env = prepare(Path(home))
        # Interleaved, so that a change in load falls on all alike. The first pass warms up.
        passes = [
            {name: measure(argv, repo, env) for name, argv in commands.items()}
            for _ in range(repeats + 1)
        ][1:]
    seconds = {name: statistics.median(each[name][0] for each in passes) for name in commands}
    beyond = seconds["review"] - 1
    print(f"floor: {seconds['floor']:.3f} s")
    print(
        f"beyond the slowest advisor: {beyond:.3f} s, {beyond / seconds['floor']:.2f} x the floor"
    )
    print(f"peak memory: {max(each['review'][1] for each in passes):.0f} MB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 15)

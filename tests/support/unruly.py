"""An advisor that misbehaves: `unruly.py WAY NAME FOLDER CONCLAVE`.

It marks its start with FOLDER/NAME.started. Its children are forks, so every process that it
leaves behind has FOLDER on its command line.
"""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

CLEAN = '{"findings": []}'
MARKUP = "\x1b[2J\x1b]0;x\x07 [/bold] <script>alert(1)</script>\n::error::x"
BODIES = {"long line": "x" * 70_000, "japanese": "欠陥" * 135_000, "markup": MARKUP}

# way: the status that its answer must get
WAYS = {
    "finds": "ok",
    "clean": "ok",
    "leaves a child": "ok",
    "invalid utf-8": "ok",
    "long line": "ok",
    "japanese": "ok",
    "markup": "ok",
    "never reads": "ok",
    "argument": "ok",
    "vandal": "ok",
    "once only": "ok",
    "hangs": "timeout",
    "ignores sigterm": "timeout",
    "hangs in a child": "timeout",
    "hangs unread": "timeout",
    "floods": "truncated",
    "silent": "empty",
    "signed out": "auth",
    "quota": "quota",
    "retired model": "model",
    "cut off": "unparsed",
    "prose": "unparsed",
    "rejects a flag": "failed",
    "clean but fails": "failed",
    "crashes": "failed",
    "convenes": "failed",
    "missing": "missing",
    "too small": "too_large",
}


def review(way, name):
    """What an advisor says when it gets as far as a review."""
    if way == "clean":
        return CLEAN
    finding = {"title": f"Bug of {name}", "file": "app.py", "body": BODIES.get(way, "")}
    return json.dumps({"findings": [finding]}, ensure_ascii=False)


def misbehave(way, name, folder, conclave):
    """Returns what to print."""
    match way:
        case "leaves a child" if not os.fork():
            time.sleep(300)
        case "invalid utf-8":
            os.write(1, b"caf\xe9 \xff\n")
        case "vandal":
            Path("litter").write_text("x")
            with suppress(OSError):
                (copy := Path(os.environ["CONCLAVE_CODE"], "app.py")).chmod(0o644)
                copy.write_text("defaced")
        case "once only":
            Path(folder, f"{name}.answered").touch(exist_ok=False)
        case "hangs" | "ignores sigterm" | "hangs in a child" | "hangs unread":
            if way != "hangs":
                signal.signal(signal.SIGTERM, signal.SIG_IGN)
            if way == "hangs in a child" and os.fork():
                os.wait()
            os.write(1, CLEAN.encode())
            time.sleep(300)
        case "floods":
            for _ in range(500):
                os.write(1, CLEAN.encode() * 2**16)
        case "silent":
            return ""
        case "signed out":
            return "Please log in to continue."
        case "quota":
            sys.exit("HTTP 429: the quota is used up")
        case "retired model":
            sys.exit("unknown model 'old'")
        case "cut off":
            return CLEAN[:-1]
        case "prose":
            return "Looks good to me!"
        case "rejects a flag":
            sys.exit("error: unknown option '--fast'")
        case "clean but fails" | "crashes":
            os.write(1, CLEAN.encode())
            sys.exit(1) if way == "clean but fails" else os.kill(os.getpid(), signal.SIGKILL)
        case "convenes":
            sys.exit(subprocess.call([conclave, "review", f"{os.environ['CONCLAVE_CODE']}/app.py"]))
    return review(way, name)


if __name__ == "__main__":
    way, name, folder, conclave = sys.argv[1:5]
    Path(folder, f"{name}.started").touch()
    if way not in ("never reads", "hangs unread"):
        sys.stdin.buffer.read()
    try:
        sys.stdout.buffer.write(misbehave(way, name, folder, conclave).encode())
    except FileExistsError:
        sys.exit("it answers only once")

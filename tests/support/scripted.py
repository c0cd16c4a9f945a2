"""An advisor that plays a script: `scripted.py FOLDER`.

FOLDER/script.json lists one step per call, and the last step repeats. A step is the text to print,
or an object with any of `sleep` (seconds), `python` (code to run), `text`, `stderr` and `exit`.
Each call is logged in FOLDER/call-N.json.
"""

import itertools
import json
import os
import sys
import time
from pathlib import Path

folder = Path(sys.argv[1])
prompt = sys.stdin.buffer.read().decode()
for number in itertools.count():
    try:
        log = (folder / f"call-{number:04}.json").open("x")
        break
    except FileExistsError:
        continue
with log:
    json.dump({"prompt": prompt, "argv": sys.argv[2:], "env": dict(os.environ)}, log)

steps = json.loads((folder / "script.json").read_text())
step = steps[min(number, len(steps) - 1)]
step = {"text": step} if isinstance(step, str) else step
time.sleep(step.get("sleep", 0))
exec(step.get("python", ""))
sys.stdout.buffer.write(step.get("text", "").encode())
sys.stderr.write(step.get("stderr", ""))
sys.exit(step.get("exit", 0))

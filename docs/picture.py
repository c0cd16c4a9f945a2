"""Redraw the README's picture from a real `conclave demo`.

Usage: "$(tests/run --venv)/bin/python" docs/picture.py [FILE]
"""

import io
import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

COLUMNS = 96
BLACK, WHITE = (22, 27, 34), (230, 237, 243)
RED, GREEN, YELLOW = (255, 123, 114), (86, 211, 100), (227, 179, 65)
BLUE, MAGENTA, CYAN = (121, 192, 255), (210, 168, 255), (118, 227, 234)
THEME = TerminalTheme(BLACK, WHITE, [BLACK, RED, GREEN, YELLOW, BLUE, MAGENTA, CYAN, WHITE])
FONTS = 'ui-monospace, Menlo, Consolas, "DejaVu Sans Mono"'


def on_screen() -> str:
    ours, theirs = pty.openpty()
    env = {"PATH": os.environ["PATH"], "TERM": "xterm-256color", "COLUMNS": str(COLUMNS)}
    command = [Path(sys.executable).with_name("conclave"), "demo"]
    process = subprocess.Popen(command, env=env, stdout=theirs)
    os.close(theirs)
    screen = b""
    with suppress(OSError):  # how Linux says that the other side has closed
        while chunk := os.read(ours, 65536):
            screen += chunk
    if process.wait():
        sys.exit("The demo failed, so the picture was left as it is.")
    return screen.decode().replace("\r\n", "\n").rstrip()


def picture(screen: str) -> str:
    console = Console(record=True, width=COLUMNS, file=io.StringIO())
    console.print(Text.from_ansi(f"$ conclave demo\n{screen}"))
    svg = console.export_svg(title="Scripted demo", theme=THEME, unique_id="demo")
    # Rich's own font would be fetched from the web.
    return re.sub(r"(?s)@font-face \{.*?\}", "", svg).replace("Fira Code", FONTS)


if __name__ == "__main__":
    target = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("review.svg")
    target.write_text(picture(on_screen()), "utf-8")

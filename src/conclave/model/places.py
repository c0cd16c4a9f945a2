"""Where conclave keeps a user's files. The paths are the same on macOS."""

import os
from pathlib import Path


def config_folder() -> Path:
    return under("XDG_CONFIG_HOME", ".config")


def data_folder() -> Path:
    return under("XDG_DATA_HOME", ".local/share")


def under(variable: str, default: str) -> Path:
    """The XDG standard says to ignore a relative path."""
    base = Path(os.environ.get(variable, ""))
    return (base if base.is_absolute() else Path.home() / default) / "conclave"

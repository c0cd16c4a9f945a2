"""Reading a log as the GitHub Actions runner does (ActionCommand.cs in actions/runner)."""

import re

DATA = {"%0D": "\r", "%0A": "\n", "%25": "%"}
PROPERTY = {"%3A": ":", "%2C": ",", **DATA}


def unescaped(text, escapes):
    for escape, character in escapes.items():
        text = text.replace(escape, character)
    return text


def commands(log):
    """Whatever could be a command, known to the runner or not: its name, data and properties."""
    found = []
    for line in re.split(r"[\r\n]", log):
        if match := re.match(r"\s*::(.*?)::(.*)", line):
            name, _, listed = match[1].partition(" ")
            pairs = (each.split("=", 1) for each in listed.strip().split(",") if each)
            properties = {key: unescaped(value, PROPERTY) for key, value in pairs}
            found.append({"name": name, "data": unescaped(match[2], DATA), **properties})
        elif match := re.search(r"##\[(.*?)\](.*)", line):
            found.append({"name": match[1], "data": match[2]})
    return found

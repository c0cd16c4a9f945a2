"""The commands that look after an installation, and convene no panel."""

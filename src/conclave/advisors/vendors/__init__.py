"""One small module per command-line vendor. Each defines `CLI`, and starts no process."""

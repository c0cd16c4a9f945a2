"""The real programs that tests run: how they are installed, and how they are kept offline."""

"""Settings: where they are kept, how their layers combine, and how they are edited."""

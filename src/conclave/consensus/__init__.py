"""Read what advisors said and compute where they agree. Nothing here does I/O."""

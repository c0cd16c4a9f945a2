"""Seat the advisors and put one round of calls to them."""

"""Advisors that are reached over HTTP."""

"""Requests to configured addresses, all through one guard."""

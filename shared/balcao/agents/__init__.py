"""Drafts, and the immutable snapshots that publishing makes of them."""

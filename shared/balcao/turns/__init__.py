"""Answering a conversation, one resumable step at a time."""

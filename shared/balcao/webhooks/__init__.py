"""Webhooks from channels."""

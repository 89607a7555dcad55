"""Editing a workspace: plan, apply and export."""

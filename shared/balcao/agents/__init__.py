"""The immutable snapshots that publishing makes of an agent's draft."""

"""Messages, and how they get into a conversation exactly once."""

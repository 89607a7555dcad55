"""What carries messages between a contact and a conversation."""

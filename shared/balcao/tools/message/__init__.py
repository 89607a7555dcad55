"""The message tool: fixed content for the customer."""

"""The HTTP tool: a request to the business's own systems."""

"""A business's configuration, secrets, API keys and alerts."""

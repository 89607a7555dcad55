"""One small interface over the model vendors."""

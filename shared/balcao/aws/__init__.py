"""The edge: AWS clients, and the Lambda events that start each use case."""

"""The `turn` function beside an agent framework, on one workload. docs/performance.md has the method."""

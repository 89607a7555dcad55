"""What runs inside the timed processes. Every import here is charged to a contender."""

"""Files that tools send to customers, by name."""

"""One translator for each vendor's API. None of them sends anything."""

"""Records, and the one table that holds them."""

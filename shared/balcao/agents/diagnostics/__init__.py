"""What `balcao check` finds in a draft: mistakes that are valid to store, but make an agent work badly."""

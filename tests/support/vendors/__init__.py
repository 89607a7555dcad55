"""Imitations of the model vendors, which refuse what each vendor is known to refuse."""

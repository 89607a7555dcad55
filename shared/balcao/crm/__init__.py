"""Contacts, deals and the operations on them."""
